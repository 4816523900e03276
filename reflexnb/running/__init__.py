"""Carries out one run: finds what is stored, replays it, and goes on live."""
