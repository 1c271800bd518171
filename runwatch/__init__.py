"""A terminal dashboard for machine-learning jobs."""
