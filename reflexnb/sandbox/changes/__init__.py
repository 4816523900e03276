"""What `--update` needs to know about data: whether it has changed, and how."""
