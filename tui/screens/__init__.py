"""One class for each screen: what its keys do, and where its views go."""
