"""Small made-up logs, and the simulated jobs behind `--demo`."""
