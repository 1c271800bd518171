"""Following with no screen: `--on-event` as under `nohup`, and `--wait`."""

import argparse
import threading
import time
from collections.abc import Callable
from functools import partial

from runwatch.cli.following import follow
from runwatch.cli.once import report
from runwatch.cli.output import EXIT_USAGE, complain, silence_stdout
from runwatch.core.snapshot import State
from runwatch.engine.build import Request
from runwatch.engine.thread import LiveWatcher

# `until` may come true with no news from the watcher.
_LOOK_SECONDS = 1.0

Until = Callable[[LiveWatcher], bool]


def follow_without_screen(request: Request, until: Until | None = None) -> int:
    """With no `until`, it prints a line for each alert, and goes on until it is stopped."""
    return follow(request, partial(_attend, until))


def wait_and_report(request: Request, arguments: argparse.Namespace) -> int:
    def attend(watcher: LiveWatcher) -> int:
        if status := _attend(lambda watcher: watcher.is_settled, watcher):
            return status
        return report(watcher.outcome(), arguments, is_check=True)

    return follow(request, attend)


def _attend(until: Until | None, watcher: LiveWatcher) -> int:
    has_news = threading.Event()
    watcher.start(has_news.set)
    told: set[str] = set()
    is_over = has_greeted = False
    while not is_over:
        has_news.wait(_LOOK_SECONDS if until else None)
        has_news.clear()
        is_over = (until(watcher) if until else watcher.has_ended) or watcher.failure is not None
        runs, alerts = watcher.snapshots(), watcher.take_alerts()
        troubles = [*watcher.notices()]
        for run in runs:
            lost = [run.reason] if run.state is State.DISCONNECTED else []
            troubles += [f"{run.name}: {trouble}" for trouble in (*lost, *run.mistakes)]
        if until is None:
            if not has_greeted and runs and all(run.loading is None for run in runs):
                has_greeted = True
                _say("watching " + ", ".join(f"{run.name} ({run.state})" for run in runs))
            for alert in alerts:
                _say(f"{alert.run_name}: {alert.kind}: {alert.message}")
        if is_over:
            watcher.finish_commands()
            troubles += watcher.notices()
        for trouble in dict.fromkeys(troubles):
            if trouble not in told:
                complain(trouble)
        told = set(troubles)
    return EXIT_USAGE if watcher.failure else 0


def _say(line: str) -> None:
    try:
        print(time.strftime("%Y-%m-%d %H:%M:%S"), line, flush=True)
    except OSError:  # the commands matter more than this record of them
        silence_stdout()
