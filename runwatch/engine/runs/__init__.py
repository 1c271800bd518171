"""Each followed run with its sources, and the list of them."""
