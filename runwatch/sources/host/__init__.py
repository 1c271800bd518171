"""What this machine knows of a job: its processes and its GPU."""
