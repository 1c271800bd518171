"""`--run`: starts a job so that nothing that happens to us can reach it.

The job's parent is a keeper: a fork of ours in a session of its own, which only waits for the job
and then writes its exit status to the log.
"""

import errno
import os
import shutil
import signal
import stat
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn, TextIO

from runwatch.core.errors import UsageError
from runwatch.core.exits import START_LINE, Exit, may_be_oom_kill
from runwatch.sources.discovery.settings_files import is_settings_name
from runwatch.sources.host.cgroup import cgroup_of
from runwatch.sources.store_names import may_be_store

# Text added to one of these would ruin it.
_NEVER_LOGS = (".gz", ".py", ".sh", ".ipynb", ".yaml", ".yml", ".toml")
_POLL_SECONDS = 0.5


class Launch:
    """Must be made before any thread is started."""

    def __init__(self, command: Sequence[str], log: str) -> None:
        self.log = log
        self.status: int | None = None  # also None at the end, if the keeper was killed
        self._has_ended = threading.Event()
        if shutil.which(command[0]) is None:
            why = "it is no program" if os.path.exists(command[0]) else "no such command"
            raise UsageError(f"cannot start {command[0]}: {why}")
        is_new, output = not os.path.lexists(log), _open(log)
        ours, keepers = os.pipe()
        self._keeper = os.fork()
        if not self._keeper:
            _keep(command, log, output, keepers)
        os.close(output)
        os.close(keepers)
        news = os.fdopen(ours)
        first = news.readline().strip()
        if not first.isdigit():
            news.close()
            os.waitpid(self._keeper, 0)
            if is_new:
                os.unlink(log)
            raise UsageError(f"cannot start {command[0]}: {first or 'it was interrupted'}")
        self.pid = int(first)
        threading.Thread(target=self._listen, args=[news], name="job", daemon=True).start()

    @property
    def has_ended(self) -> bool:
        return self._has_ended.is_set()

    def wait(self) -> None:
        self._has_ended.wait()

    def pass_on(self, number: int) -> None:
        """To its whole group, as a terminal would."""
        if not self.has_ended:
            with suppress(OSError):
                os.killpg(self.pid, number)

    def _listen(self, news: TextIO) -> None:
        with news, suppress(ValueError):
            self.status = int(news.readline())
        if self.status is None:
            _outlast(self.pid)
        self._has_ended.set()
        with suppress(ChildProcessError):
            os.waitpid(self._keeper, 0)


def _outlast(pid: int) -> None:
    import psutil

    from runwatch.sources.host.processes import status_of

    with suppress(psutil.Error):
        process = psutil.Process(pid)
        while status_of(process):
            time.sleep(_POLL_SECONDS)


def _open(log: str) -> int:
    if log.endswith(_NEVER_LOGS) or is_settings_name(log) or may_be_store(log):
        raise UsageError(f"{log}: --run would add the job's output to this file; name a log")
    try:
        # Opening a pipe with no reader would hang.
        output = os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK, 0o666)
    except OSError as error:
        why = "not a regular file" if error.errno == errno.ENXIO else error.strerror
        raise UsageError(f"cannot write {log}: {why}") from None
    if not stat.S_ISREG(os.fstat(output).st_mode):
        os.close(output)
        raise UsageError(f"cannot write {log}: not a regular file")
    os.set_blocking(output, True)
    return output


def _keep(command: Sequence[str], log: str, output: int, news: int) -> NoReturn:
    def tell(text: object) -> None:
        with suppress(OSError):  # we may have quit long ago
            os.write(news, f"{text}\n".encode())

    try:
        os.setsid()
        # Unlike ignoring them, a handler is not handed down to the job.
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM):
            signal.signal(number, lambda *_: None)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        _let_go_of_all_but(output, news)
        if os.fstat(output).st_size:
            _add_line(log, output, START_LINE)
        cgroup = cgroup_of(os.getpid())
        oom_kills = cgroup.oom_kills() if cgroup else None
        try:
            job = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env={**os.environ, "PYTHONUNBUFFERED": "1"},
                start_new_session=True,
            )
        except OSError as error:
            if os.fstat(output).st_size:  # as a shell would have it
                _add_line(log, output, Exit(os.getpid(), 126).line)
            is_script = error.errno in (errno.ENOENT, errno.ENOEXEC)
            tell("its first line names no interpreter that exists" if is_script else error.strerror)
        else:
            tell(job.pid)
            status = job.wait()
            has_killed = cgroup and oom_kills is not None and (cgroup.oom_kills() or 0) > oom_kills
            is_oom_kill = bool(has_killed) and may_be_oom_kill(status)
            _add_line(log, output, Exit(job.pid, status, is_oom_kill).line)
            tell(status)
    finally:
        os._exit(0)


def _let_go_of_all_but(*kept: int) -> None:
    """Or a pipe that reads us, or an ssh session, would wait for the job's end."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in {0, 1, 2} - set(kept):
        os.dup2(nowhere, descriptor)
    for descriptor in set(map(int, os.listdir("/dev/fd"))) - {0, 1, 2, *kept}:
        with suppress(OSError):
            os.close(descriptor)


def _add_line(log: str, output: int, line: str) -> None:
    """A progress bar leaves its last line open."""
    last, size = b"", os.fstat(output).st_size
    with suppress(OSError), open(log, "rb") as file:
        last = os.pread(file.fileno(), 1, size - 1) if size else b"\n"
    with suppress(OSError):  # a full disk
        os.write(output, (b"" if last == b"\n" else b"\n") + line.encode() + b"\n")
