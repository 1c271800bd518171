"""Loading the libraries quickly, and with no cost to the others on a shared machine."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# Parsers make and drop millions of small containers and no cycles, so the collector can idle.
YOUNG_COLLECTION_THRESHOLD = 50_000
# With no screen to keep waiting, it may let more gather, and most readings end before it runs.
ONE_READING_THRESHOLD = 1_000_000
_LARGEST_KEPT_BLOCK_BYTES = 2**22


@contextmanager
def loading_modules() -> Iterator[None]:
    """What imports create lives for ever, so the collector is kept from ever looking at it."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(YOUNG_COLLECTION_THRESHOLD)
        gc.enable()
        atexit.register(_leave_objects_be)


def _leave_objects_be() -> None:
    """Python would take apart, one by one, what the end of the process frees at once.

    It empties each module, and so each cache, but never frees what a frozen cycle holds.
    """
    ours = (each for name, each in list(sys.modules.items()) if name.startswith("runwatch."))
    cycle: list[object] = [list(vars(module).values()) for module in ours]
    cycle.append(cycle)
    gc.freeze()


def keep_working_memory() -> None:
    """glibc gives back what a chunk of a log has used, and the next must fault it in again.

    It keeps up to twice the largest block that was ever freed. This one is never touched.
    """
    bytes(_LARGEST_KEPT_BLOCK_BYTES)


def import_numpy_without_threads() -> None:
    """OpenBLAS would start a thread for each core of a login node, and we use none of them."""
    name = "OPENBLAS_NUM_THREADS"
    before = os.environ.get(name)
    os.environ[name] = "1"
    try:
        import numpy  # noqa: F401
    finally:
        if before is None:
            del os.environ[name]
        else:
            os.environ[name] = before
