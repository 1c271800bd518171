"""From series to a chart: what part is in view, its reduction to dots, and its frame."""
