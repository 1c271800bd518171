"""Real processes that stand for training jobs."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil

from support.logs import write
from support.waiting import wait_until

MIB = 2**20
# It holds memory, forks workers, logs 30 of 1,000 steps, and then does what `then` says.
TRAINER = """
import os, sys, time
held_mib, workers, then = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
held = b"x" * (held_mib << 20)
for _ in range(workers):
    if not os.fork():
        time.sleep(600)
        os._exit(0)
def log(first, last):
    for step in range(first, last + 1):
        print(f"step {step}/1000 loss {1 + 9 / step:.4f}", flush=True)
def await_file(name):
    while not os.path.exists(name):
        time.sleep(0.02)
log(1, 30)
exec(then)
"""


def trainer(folder, held_mib=0, workers=0, then="time.sleep(600)"):
    """The words of its command."""
    script = write(folder / "train.py", TRAINER)
    return [sys.executable, str(script), str(held_mib), str(workers), then]


@contextmanager
def session(words, **options):
    """A process in a session of its own, all of which ends with the block."""
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen(words, start_new_session=True, **quiet | options) as process:
        try:
            yield psutil.Process(process.pid)
        finally:
            with suppress(
                psutil.NoSuchProcess, ProcessLookupError
            ):  # `timeout` makes a group of its own
                for child in psutil.Process(process.pid).children():
                    if os.getpgid(child.pid) == child.pid:
                        os.killpg(child.pid, signal.SIGKILL)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def training(log, shell='exec "$@" >>"$0" 2>&1', **how):
    """The trainer's process, once it has logged. In `shell`, $0 is the log and $@ the trainer."""
    words = trainer(log.parent, **how)
    before = log.read_text().count("step 30/") if log.exists() else 0
    with session(["sh", "-c", shell, log, *words], cwd=log.parent) as top:
        wait_until(lambda: log.exists() and log.read_text().count("step 30/") > before, "its steps")
        yield next(p for p in (top, *top.children(recursive=True)) if p.cmdline() == words)
