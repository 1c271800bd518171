"""The one queue between the threads that wait on I/O and the engine."""

import threading
from collections import deque
from collections.abc import Callable

# Short, so that a new line never waits long behind another run's history.
MAX_WAITING_BYTES = 2**19
# A single reading awaits no new line, so its queue is longer. As each change of thread is dear,
# it is filled again only when it has fallen to the length above.
BURST_BYTES = 2**21
# A reader that waited for all of a slow burst would be taken to hang.
LOOK_FOR_ROOM_SECONDS = 1.0

Task = Callable[[float], None]  # is given the time


class Inbox:
    def __init__(self, follows: bool) -> None:
        self._most_bytes = MAX_WAITING_BYTES if follows else BURST_BYTES
        self._tasks: deque[tuple[Task, int]] = deque()
        self._waiting_bytes = 0
        self._has_room = threading.Condition()
        self._bell = threading.Event()
        self._is_closed = False

    def put(self, task: Task, size: int = 0) -> None:
        """Blocks while the queue is full, unless the task carries no bytes."""
        with self._has_room:
            while size and self._waiting_bytes >= self._most_bytes and not self._is_closed:
                self._has_room.wait(LOOK_FOR_ROOM_SECONDS)
            if not self._is_closed:
                self._tasks.append((task, size))
                self._waiting_bytes += size
        self._bell.set()

    def take(self) -> Task | None:
        with self._has_room:
            if not self._tasks:
                return None
            task, size = self._tasks.popleft()
            if size:
                self._waiting_bytes -= size
                if self._waiting_bytes < MAX_WAITING_BYTES:
                    self._has_room.notify_all()
            return task

    def wait(self, seconds: float) -> None:
        """Return when there is a task, or after this long."""
        self._bell.clear()
        if not self._tasks and not self._is_closed:
            self._bell.wait(seconds)

    def close(self) -> None:
        with self._has_room:
            self._is_closed = True
            self._tasks.clear()
            self._has_room.notify_all()
        self._bell.set()
