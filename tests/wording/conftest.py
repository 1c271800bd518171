import time

import pytest


@pytest.fixture(autouse=True)
def zone():
    """Times of day are in UTC, unless the test calls this with another zone."""
    with pytest.MonkeyPatch.context() as patch:

        def set_zone(name):
            patch.setenv("TZ", name)
            time.tzset()

        set_zone("UTC0")
        yield set_zone
    time.tzset()
