"""Many tasks, several arms, and whether the difference between them is more than noise."""
