"""Snapshots as text, JSON and files."""
