"""`--mine` and `--pid`: from processes to their logs."""
