"""What a run's numbers mean: pace, finish time, memory, loss and state."""
