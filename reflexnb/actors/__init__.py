"""Actors, each beside its prompt."""
