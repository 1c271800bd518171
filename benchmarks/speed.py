"""What it costs to read a large log: runwatch beside pandas, polars, lnav and toolong.

python benchmarks/speed.py [--lines N] [--runs N] [KIND...]
"""

import argparse
import json
import os
import pty
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import psutil
from speed_logs import KINDS, Kind, write_log

RUNWATCH = (sys.executable, "-m", "runwatch", "--json")
# A program on a terminal is taken to have read the file once it uses less than this for a second.
IDLE_CORES = 0.15
PATIENCE_SECONDS = 45
LARGE_FACTOR = 10


class Cost(NamedTuple):
    cpu_seconds: float
    peak_megabytes: float


def cost_of(command: Sequence[str], home: Path) -> Cost | None:
    """None if it failed, as it does when it runs out of memory."""
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=_environment(home))
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = status
    return None if status else Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def cost_on_terminal(command: Sequence[str], home: Path) -> Cost | None:
    ours, theirs = pty.openpty()
    child = subprocess.Popen(
        command, stdin=theirs, stdout=theirs, stderr=theirs, env=_environment(home)
    )
    process = psutil.Process(child.pid)
    process.cpu_percent()
    gives_up_at = time.monotonic() + PATIENCE_SECONDS
    while (is_busy := process.cpu_percent(1) > 100 * IDLE_CORES) and time.monotonic() < gives_up_at:
        while select.select([ours], [], [], 0)[0]:
            os.read(ours, 2**16)
    os.kill(child.pid, signal.SIGKILL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = status
    os.close(ours)
    os.close(theirs)
    is_done = os.WIFSIGNALED(status) and not is_busy
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024) if is_done else None


def _environment(home: Path) -> dict[str, str]:
    return {**os.environ, "HOME": str(home), "XDG_CONFIG_HOME": str(home), "TERM": "xterm"}


def contenders(kind: Kind, log: Path) -> dict[str, Callable[[], Cost | None]]:
    """Those that are installed."""
    found = {"runwatch": partial(cost_of, [*RUNWATCH, str(log)], log.parent)}
    for library, load in (("pandas", kind.pandas), ("polars", kind.polars)):
        if find_spec(library):
            script = f"import {library}; path = {str(log)!r}; {load}"
            found[library] = partial(cost_of, [sys.executable, "-c", script], log.parent)
    if shutil.which("lnav"):
        found["lnav"] = partial(cost_of, ["lnav", "-n", "-q", str(log)], log.parent)
    if shutil.which("tl"):
        found["toolong"] = partial(cost_on_terminal, ["tl", str(log)], log.parent)
    return found


def check_points(log: Path, expected: int) -> None:
    report = json.loads(
        subprocess.run([*RUNWATCH, str(log)], capture_output=True, check=True).stdout
    )
    points = report["metrics"][report["roles"]["loss"]]["points"]
    if points != expected:
        sys.exit(f"{log.name}: runwatch read {points:,} of {expected:,} points")


def compare(name: str, lines: int, runs: int) -> None:
    kind = KINDS[name]
    lines //= kind.smaller_by
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / f"{name}.log"
        write_log(log, kind, lines)
        check_points(log, lines // kind.lines_per_point)
        print(f"\n{name}: {lines:,} steps, {log.stat().st_size / 1e6:,.0f} MB", flush=True)
        ours = None
        for tool, measure in contenders(kind, log).items():
            cost = min(filter(None, (measure() for _ in range(runs))), default=None)
            ours = ours or cost
            if cost is None or ours is None:
                print(f"  {tool:9} failed, or was still busy after {PATIENCE_SECONDS} s")
                continue
            seconds, megabytes = cost
            print(
                f"  {tool:9} {seconds:6.1f} CPU s {seconds / ours.cpu_seconds:5.2f}x"
                f" {megabytes:7,.0f} MB {megabytes / ours.peak_megabytes:5.1f}x",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=", ".join(KINDS))
    parser.add_argument("--lines", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=2, help="of which the cheapest counts")
    options = parser.parse_args()
    if unknown := set(options.kinds) - set(KINDS):
        parser.error(f"no such kind: {', '.join(sorted(unknown))}")
    for name in options.kinds or KINDS:
        compare(name, options.lines, options.runs)
    if not options.kinds:
        compare("jsonl", LARGE_FACTOR * options.lines, 1)


if __name__ == "__main__":
    main()
