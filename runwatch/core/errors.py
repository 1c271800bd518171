"""The one error that users are meant to see."""


class UsageError(Exception):
    """A wrong call or an unreadable source. The message is one line that names the cause."""
