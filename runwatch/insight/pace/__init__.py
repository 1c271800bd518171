"""How fast a run goes, and what slows it."""
