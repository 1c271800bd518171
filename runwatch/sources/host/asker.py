"""A thread that keeps asking about runs, and costs nothing until there is one."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Generic, TypeVar

_Question = TypeVar("_Question")


class Asker(ABC, Generic[_Question]):
    def __init__(self, thread_name: str, repeats: bool) -> None:
        self._repeats = repeats
        self._wanted: Mapping[str, _Question] = {}  # by the key of a run
        self._is_closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name=thread_name, daemon=True)

    def ask_about(self, wanted: Mapping[str, _Question]) -> None:
        self._wanted = wanted
        if wanted and self._thread.ident is None:
            self._thread.start()

    def close(self) -> None:
        self._is_closed.set()

    def _goes_on_after(self, seconds: float) -> bool:
        """Waits for the next round, if there is to be one."""
        return self._repeats and not self._is_closed.wait(seconds)

    @abstractmethod
    def _run(self) -> None: ...
