"""Settings, in the syntaxes in which jobs print and save them."""
