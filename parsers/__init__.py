"""Bytes in, batches of columns out. Parsers do no I/O and only run forward."""
