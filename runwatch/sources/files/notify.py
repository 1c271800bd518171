"""The kernel's word that a file changed. Only a hint: polling decides, so any failure is fine."""

import logging
import os
import threading
from collections.abc import Callable

# Events are gathered for this long. Shorter costs wake-ups at rest, and longer shows as delay.
GATHER_MILLISECONDS = 30
# Lets a batch of new files share one restart, and keeps the import away from the first frame.
RESTART_DELAY_SECONDS = 0.4


class Waker:
    def __init__(self) -> None:
        self._wakes: dict[str, list[Callable[[], None]]] = {}
        self._folders: set[str] = set()
        self._lock = threading.Lock()
        self._is_outdated = threading.Event()
        self._is_closed = threading.Event()
        self._thread: threading.Thread | None = None

    def watch(self, real_path: str, wake: Callable[[], None]) -> Callable[[], None]:
        with self._lock:
            self._wakes.setdefault(real_path, []).append(wake)
            if os.path.dirname(real_path) not in self._folders:
                self._is_outdated.set()
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="waker", daemon=True)
                self._thread.start()

        def forget() -> None:
            with self._lock:
                self._wakes[real_path].remove(wake)
                if not self._wakes[real_path]:
                    del self._wakes[real_path]

        return forget

    def close(self) -> None:
        self._is_closed.set()
        self._is_outdated.set()
        if self._thread:  # native code must not outlive the interpreter
            self._thread.join(1)

    def _run(self) -> None:
        while self._is_outdated.wait() and not self._is_closed.wait(RESTART_DELAY_SECONDS):
            with self._lock:
                self._is_outdated.clear()
                # A watch on the file itself would die when it is rotated.
                self._folders = {os.path.dirname(path) for path in self._wakes}
            if self._is_closed.is_set():
                return
            try:
                self._listen()
            except Exception:
                logging.getLogger(__name__).exception("watching folders failed; polling goes on")

    def _listen(self) -> None:
        import watchfiles

        for changes in watchfiles.watch(
            *filter(os.path.isdir, self._folders),
            watch_filter=None,
            debounce=GATHER_MILLISECONDS // 2,
            step=GATHER_MILLISECONDS,
            stop_event=self._is_outdated,
            rust_timeout=0,
            recursive=False,
            force_polling=False,
            ignore_permission_denied=True,
        ):
            with self._lock:
                wakes = [wake for _, path in changes for wake in self._wakes.get(path, ())]
            for wake in wakes:
                wake()
