"""Static views of a run: HTML, text and charts. They only read its events."""
