"""What a chart shows, whatever it is drawn on: the part in view, its scales and its columns."""
