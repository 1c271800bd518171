"""What was read, before anything is decided about it."""
