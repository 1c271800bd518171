"""Whether a run is alive, and how it ended."""
