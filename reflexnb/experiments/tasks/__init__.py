"""Where an experiment's tasks come from."""
