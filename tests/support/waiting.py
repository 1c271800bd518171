"""Waiting for something that another thread or process does."""

import time

# Only a failing test waits this long, so it can be generous to a busy machine.
PATIENCE_SECONDS = 60


def wait_until(is_so, what="the condition"):
    """Returns the first true value of `is_so`."""
    give_up = time.monotonic() + PATIENCE_SECONDS
    while not (answer := is_so()):
        assert time.monotonic() < give_up, f"gave up waiting for {what}"
        time.sleep(0.02)
    return answer
