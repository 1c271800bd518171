"""Which logs an argument stands for, and which of them make one run."""
