"""What looking at processes costs on a crowded machine: `python benchmarks/processes.py [COUNT]`.

The crowd belongs to the user, which is the dearest case: other users' processes cannot be read.
"""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

import psutil

from runwatch.core.debug import set_up_logging
from runwatch.engine.build import Request, assemble
from runwatch.engine.options import Preferences
from runwatch.sources.host.descriptors import Descriptors

SETTLE_SECONDS, SECONDS = 10, 150
JOB = """
import itertools, sys, time
held = b"x" * 2**28
for step in itertools.count(1):
    with open(sys.argv[1], "a") as unseen:
        for log in (sys.stdout, unseen):
            print(f"step {step} loss {1 / step}", file=log, flush=True)
    time.sleep(1)
"""


def share_of_a_core(request: Request) -> float:
    """Of the threads that look at processes."""

    def follow(seconds: float) -> float:
        ends_at = time.monotonic() + seconds
        while time.monotonic() < ends_at:
            engine.wait(engine.step(time.time()))
        ids = {t.native_id for t in threading.enumerate() if t.name in ("processes", "mine")}
        return sum(t.user_time + t.system_time for t in psutil.Process().threads() if t.id in ids)

    with closing(assemble(request).engine) as engine:
        before = follow(SETTLE_SECONDS)
        return (follow(SECONDS) - before) / SECONDS


def main(count: int, folder: Path) -> None:
    seen, unseen = folder / "seen.log", folder / "unseen.log"
    # The crowd has a shell of its own, so that it is no part of the job's tree.
    script = f'(for _ in $(seq {count}); do sleep 3600 & done); exec "$@" >{seen}'
    words = ["sh", "-c", script, "sh", sys.executable, "-c", JOB, unseen]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(words, start_new_session=True, **quiet) as job:
        try:
            while not unseen.exists():
                time.sleep(0.1)
            before = time.process_time()
            Descriptors().refresh()
            print(f"one scan of {len(psutil.pids()):,}: {time.process_time() - before:.2f} s")
            preferences = Preferences({}, time.time())
            for name, request in {
                "a job, and a log with no writer in sight": Request(
                    [str(seen), str(unseen)], preferences, follows=True
                ),
                "--mine": Request([], preferences, follows=True, mine=True),
            }.items():
                print(f"{name}: {share_of_a_core(request):.2%} of a core", flush=True)
        finally:
            os.killpg(job.pid, signal.SIGKILL)


if __name__ == "__main__":
    set_up_logging()
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 3000, Path(scratch))
