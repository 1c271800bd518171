"""Whether a run fits on its accelerator."""
