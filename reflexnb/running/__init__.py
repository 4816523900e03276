"""Executes one run: finds a stored run, replays it, and continues live."""
