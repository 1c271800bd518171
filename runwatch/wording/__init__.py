"""Snapshots in words, shared by the screen and the reports so that they agree."""
