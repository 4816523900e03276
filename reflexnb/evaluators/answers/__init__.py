"""Compares an answer with the expected one. `compare.py` chooses among the other modules."""
