"""Providers, the built-in model, retries and prices."""
