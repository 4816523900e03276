"""One module for each kind of task. `registry` lists them, and `parts` has what they share."""
