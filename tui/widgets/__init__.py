"""The Textual widgets, which show lines that were drawn elsewhere."""
