"""What the stored records mean: their roles, their counter, their clock and their totals."""
