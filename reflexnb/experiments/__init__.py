"""Runs several strategies (arms) on many tasks, and tests whether their results differ."""
