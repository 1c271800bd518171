"""Another machine's files, through the system's `ssh` and a POSIX shell at the far end."""
