"""The `reflexnb` command."""
