"""Whether the loss is healthy."""
