"""Keys that parsers make up for values to which a log gives no name."""

BAR = "bar"
BAR_ELAPSED = "bar elapsed"
BAR_REMAINING = "bar remaining"
TIMESTAMP = "timestamp"
TIME_OF_DAY = "time of day"
RANK = "rank"
INDEX = "index"
BARE_COUNT = "step"  # an `n/N` with no name, unless it turns out to count epochs
LAST_EPOCH = "last_epoch"  # counted from 0
ARRIVAL = "\0arrival"  # when we read the record
EPOCHS_DONE = "epochs done"  # the count of a bar over the epochs
KIND = "\0kind"  # the code of the line's kind
UNNAMED_RESULT = "value"  # what `train 0.5 val 0.6` measures
FLAG = "flag"  # the unit of true and false
OF = " (of)"


def total_key(key: str) -> str:
    """Where the N of `key n/N` is kept."""
    return key + OF


def spare_key(slot: int) -> str:
    """Where each kind of line keeps one of the numbers that are no part of a record."""
    return f"{KIND} {slot}"


def is_of_a_kind(key: str) -> bool:
    return key.startswith(KIND)


def nameless_key(label: str, number: int) -> str:
    """For a line's first, second, ... number, where the log gives it no name."""
    return f"{label} #{number}".strip()


def is_nameless(key: str) -> bool:
    head, sign, number = key.rpartition("#")
    return bool(sign) and number.isdigit() and head[-1:] in ("", " ")


def share_key(key: str) -> str:
    """Where the percentage of `key 61GiB(77%)` is kept."""
    return key + " (%)"


def is_bookkeeping(key: str) -> bool:
    """Whether a key only helps to place or to time other values, and is no metric."""
    return key in (ARRIVAL, TIMESTAMP, TIME_OF_DAY, RANK) or key.endswith(OF) or is_of_a_kind(key)
