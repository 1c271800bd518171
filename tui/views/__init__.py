"""The parts of the screens, each a function from snapshots to lines."""
