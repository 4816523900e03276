"""The public face: `solve`, `Run`, and the listings that the magic prints."""
