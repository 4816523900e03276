"""The actors, which make each attempt. An actor's prompt is in the same file as the actor."""
