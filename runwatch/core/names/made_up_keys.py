"""Keys that parsers make up for values to which a log gives no name."""

BAR = "bar"
BAR_ELAPSED = "bar elapsed"
BAR_REMAINING = "bar remaining"
TIMESTAMP = "timestamp"
TIME_OF_DAY = "time of day"
RANK = "rank"
INDEX = "index"
LAST_EPOCH = "last_epoch"  # counted from 0
ARRIVAL = "\0arrival"  # when we read the record
FLAG = "flag"  # the unit of true and false
OF = " (of)"


def total_key(key: str) -> str:
    """Where the N of `key n/N` is kept."""
    return key + OF


def share_key(key: str) -> str:
    """Where the percentage of `key 61GiB(77%)` is kept."""
    return key + " (%)"


def is_bookkeeping(key: str) -> bool:
    """Whether a key only helps to place or to time other values, and is no metric."""
    return key in (ARRIVAL, TIMESTAMP, TIME_OF_DAY, RANK) or key.endswith(OF)
