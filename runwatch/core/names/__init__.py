"""What names mean: the quantities, their spellings, and the shared lists of words."""
