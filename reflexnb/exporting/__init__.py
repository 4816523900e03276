"""Writes a run to a file that needs no reflexnb."""
