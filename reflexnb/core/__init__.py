"""Records, events, memory and the loop. Nothing here does I/O."""
