"""What a comment says to hide checks from models, or to show them again, in any language."""

SAYS_HIDDEN = r".*(?<!not )\bhidden\b(?![ -](layer|size|state|unit|dim|markov|file|folder|dir))"
SAYS_VISIBLE = r"\s*(visible|not hidden)\b"
