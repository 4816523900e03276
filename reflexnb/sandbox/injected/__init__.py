"""Modules that the Python of a test command loads. This folder is put on its path."""
