"""Named cells: delimited tables and boxes."""
