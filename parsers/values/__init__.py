"""Numbers, units, durations and dates, wherever in a line they stand."""
