"""Looks into the files that a search turns up, as few and as seldom as it can."""

import posixpath
import zlib
from collections import Counter
from contextlib import closing

from runwatch.sources.files.disk import Disk, Span, Status
from runwatch.sources.is_log import SAMPLE_BYTES, Guess, judge_name, looks_like_log

# A log may open with a long configuration, so a file smaller than this may yet become one.
UNDECIDED_BELOW_BYTES = 2**20
# A folder with this many files of one extension, none of them a log, holds a data set.
# Only those are looked at again, in case they were jobs that had all just started.
DATA_SET_FILES = 100
MAX_REJECTED = 5_000


class Sniffer:
    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._rejected: dict[str, Status] = {}
        self._rejections: Counter[tuple[str, str]] = Counter()  # by folder and extension
        self._fruitful: set[tuple[str, str]] = set()

    @property
    def has_given_up(self) -> bool:
        """From then on, a file that was not seen before counts only by its name."""
        return len(self._rejected) >= MAX_REJECTED

    def is_log(self, path: str) -> bool:
        folder, name = posixpath.split(path)
        guess = judge_name(name)
        if guess is not Guess.DEPENDS_ON_CONTENT:
            return guess is Guess.LOG
        kin, rejected = (folder, posixpath.splitext(name)[1]), self._rejected.get(path)
        is_data_set = self._rejections[kin] >= DATA_SET_FILES and kin not in self._fruitful
        if rejected is None and (is_data_set or self.has_given_up):
            return False
        if rejected and rejected.size >= UNDECIDED_BELOW_BYTES:
            return False
        try:
            return self._has_log_content(path, kin)
        except ConnectionError:
            raise
        except (OSError, zlib.error):
            return False

    def _has_log_content(self, path: str, kin: tuple[str, str]) -> bool:
        with closing(self._disk.open(path)) as file:
            if self._rejected.get(path) == file.status:
                return False
            rest = max(SAMPLE_BYTES, file.status.size - SAMPLE_BYTES)
            head, tail = file.read(Span(0, SAMPLE_BYTES), Span(rest, SAMPLE_BYTES))
        if path.endswith(".gz"):
            head, tail = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(head, SAMPLE_BYTES), b""
        if looks_like_log(head, tail):
            self._fruitful.add(kin)
            return True
        self._rejections[kin] += path not in self._rejected
        self._rejected[path] = file.status
        return False
