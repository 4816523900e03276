"""One model for a whole class: the server of `reflexnb serve`."""
