"""Tracks that run side by side: which of them leads, and what the others add to it."""
