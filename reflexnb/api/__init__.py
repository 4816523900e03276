"""Options, reading a task, and wiring the roles into a run."""
