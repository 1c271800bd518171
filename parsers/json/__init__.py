"""JSON, as lines, arrays or one document."""
