"""What the kinds of task are built from."""
