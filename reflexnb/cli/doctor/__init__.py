"""`reflexnb doctor`. Its modules import only what a half-made installation is sure to have."""
