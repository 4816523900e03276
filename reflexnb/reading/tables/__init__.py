"""Describes tables, arrays, databases and data files, briefly enough for a small model."""
