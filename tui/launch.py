"""Runs the app on the terminal."""

import time

from textual.app import App, ComposeResult
from textual.widgets import Static

from runwatch.core.watching import Watcher
from runwatch.wording.clauses import sentence
from runwatch.wording.verdict import verdict


def show(watcher: Watcher, *, theme: str | None = None, ascii_only: bool = False) -> int:
    """Show each run's verdict until the user leaves, and return the exit code."""

    class Verdicts(App[None]):
        def compose(self) -> ComposeResult:
            yield Static(markup=False)

        def on_mount(self) -> None:
            self.bind("q", "quit")
            self.set_interval(0.5, self.redraw)

        def redraw(self) -> None:
            runs, now = watcher.snapshots(), time.time()
            lines = (
                f"{run.name} {run.progress.position} {sentence(verdict(run, now))}" for run in runs
            )
            self.query_one(Static).update("\n".join(lines))

    watcher.start(lambda: None)
    app = Verdicts()
    app.run()
    return app.return_code or 0
