"""`reflexnb collect`: what a class did, read from its saved notebooks without running them."""
