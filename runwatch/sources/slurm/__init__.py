"""The user's Slurm jobs: which there are, where they write, and how they ended."""
