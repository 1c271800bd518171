"""Moves bytes from sources into runs, and publishes their snapshots."""
