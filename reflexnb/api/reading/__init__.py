"""From a cell's text to its task, checks, inputs and targets."""
