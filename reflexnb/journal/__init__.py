"""What is kept on disk: runs and memory files, and how runs replay."""
