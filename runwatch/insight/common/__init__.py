"""Statistics and bookkeeping that all detectors share."""
