"""Text worlds in which an actor takes one action at a time."""
