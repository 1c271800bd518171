"""Following one file or pipe as it changes."""
