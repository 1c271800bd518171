"""One run: records become columns, columns get roles, and all becomes a snapshot."""
