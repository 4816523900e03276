"""Reflectors, each beside its prompt."""
