"""Runs untrusted Python against checks. Knows nothing of Reflexion."""
