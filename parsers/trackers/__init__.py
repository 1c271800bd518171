"""The files that experiment trackers write."""
