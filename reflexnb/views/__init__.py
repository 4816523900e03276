"""Static pictures of a run. They only read its events."""
