"""Patterns for the comments that hide checks from models, or show them again."""

SAYS_HIDDEN = r".*(?<!not )\bhidden\b(?![ -](layer|size|state|unit|dim|markov|file|folder|dir))"
SAYS_VISIBLE = r"\s*(visible|not hidden)\b"
