"""Charts in characters: the curves, and the axes and marks around them."""
