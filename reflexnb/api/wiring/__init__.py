"""From options to the models and roles of one run."""
