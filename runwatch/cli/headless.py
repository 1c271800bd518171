"""`--on-event` with no terminal, as under `nohup`: a line for each alert, until it is stopped."""

import threading
import time

from runwatch.cli.following import follow
from runwatch.cli.output import EXIT_USAGE, complain, silence_stdout
from runwatch.core.snapshot import State
from runwatch.engine.build import Request
from runwatch.engine.thread import LiveWatcher


def follow_without_screen(request: Request) -> int:
    return follow(request, _attend)


def _attend(watcher: LiveWatcher) -> int:
    has_news = threading.Event()
    watcher.start(has_news.set)
    told: set[str] = set()
    is_over = has_greeted = False
    while not is_over:
        has_news.wait()
        has_news.clear()
        is_over = watcher.has_ended or watcher.failure is not None
        runs = watcher.snapshots()
        if not has_greeted and runs and all(run.loading is None for run in runs):
            has_greeted = True
            _say("watching " + ", ".join(f"{run.name} ({run.state})" for run in runs))
        for alert in watcher.take_alerts():
            _say(f"{alert.run_name}: {alert.kind}: {alert.message}")
        if is_over:
            watcher.finish_commands()
        troubles = [*watcher.notices()]
        for run in runs:
            lost = [run.reason] if run.state is State.DISCONNECTED else []
            troubles += [f"{run.name}: {trouble}" for trouble in (*lost, *run.mistakes)]
        for trouble in troubles:
            if trouble not in told:
                complain(trouble)
        told = set(troubles)
    return EXIT_USAGE if watcher.failure else 0


def _say(line: str) -> None:
    try:
        print(time.strftime("%Y-%m-%d %H:%M:%S"), line, flush=True)
    except OSError:  # the commands matter more than this record of them
        silence_stdout()
