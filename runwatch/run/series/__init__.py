"""Records placed along the axes, and handed on as series."""
