"""`RUNWATCH_DEBUG=FILE`: where the tracebacks go that the user is spared."""

import logging
import os

from runwatch.core.errors import UsageError

VARIABLE = "RUNWATCH_DEBUG"
_FORMAT = "%(asctime)s [%(process)d %(threadName)s] %(name)s: %(message)s"


class _DebugFile(logging.FileHandler):
    def handleError(self, record: logging.LogRecord) -> None:  # noqa: N802
        """By default a full disk is reported on stderr, which is over the dashboard."""


def set_up_logging() -> None:
    """Our loggers write to that file or nowhere, whatever the process has set up for its own."""
    logger = logging.getLogger("runwatch")
    logger.propagate = False
    logger.setLevel(logging.DEBUG)
    earlier = logger.handlers
    logger.handlers = [logging.NullHandler()]  # with none, `logging` falls back on stderr
    for handler in earlier:
        handler.close()
    if path := os.environ.get(VARIABLE):
        try:
            file = _DebugFile(path, encoding="utf-8", errors="backslashreplace")
        except OSError as error:
            raise UsageError(f"{VARIABLE}: cannot write {path}: {error.strerror}") from None
        file.setFormatter(logging.Formatter(_FORMAT))
        logger.addHandler(file)
