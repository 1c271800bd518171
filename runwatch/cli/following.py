"""What the dashboard and the mode with no terminal share: the watcher, and care for stdin."""

import os
import signal
import subprocess
from collections.abc import Callable
from contextlib import suppress

from runwatch.cli.output import as_json, complain
from runwatch.core.snapshot import Severity
from runwatch.engine.alerts import Incident
from runwatch.engine.build import Assembly, Request, assemble
from runwatch.engine.once import take_first_look
from runwatch.engine.thread import LiveWatcher


def follow(request: Request, attend: Callable[[LiveWatcher], int]) -> int:
    """Returns what `attend` does. However that ends, a job that writes to our stdin lives on."""
    assembly = assemble(request)
    command = request.preferences.get("on_event")
    watcher = LiveWatcher(assembly.engine, command, payload, waits=not request.has_screen)
    try:
        take_first_look(assembly.engine)
    except BaseException:
        watcher.stop()
        raise
    status = None
    try:
        status = attend(watcher)
        return status
    finally:
        watcher.stop()
        _outlast_the_job(assembly, may_stay=status not in (None, 128 + signal.SIGTERM))


def payload(incident: Incident) -> bytes:
    """The event as `--json` reports it, with the run's name and state."""
    from runwatch.report.json_report import event_report

    alert, run = incident.alert, incident.snapshot
    if alert.event:
        event = event_report(alert.event)
    else:
        severity = Severity.INFO if alert.is_good_news else Severity.CRITICAL
        step = run.progress.step
        event = {
            "id": alert.kind,
            "kind": alert.kind,
            "severity": severity.value,
            "step": int(step) if step is not None and float(step).is_integer() else step,
            "source": run.sources[0].name if run.sources else None,
            "line": None,
            "message": alert.message,
        }
    return as_json({**event, "run": alert.run_name, "state": run.state.value}).encode() + b"\n"


def _outlast_the_job(assembly: Assembly, may_stay: bool) -> None:
    if assembly.stdin is None or assembly.stdin.has_ended:
        return
    if may_stay:
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        complain("passing the job's output through until it ends")
        with suppress(KeyboardInterrupt, SystemExit):
            assembly.stdin.pass_through(_write_if_possible)
            return
    # We have to go, so the pipe gets another reader.
    with suppress(OSError):
        subprocess.Popen(
            ["sh", "-c", "cat; exec cat >/dev/null"],
            stdin=assembly.stdin_descriptor,
            stdout=None if os.isatty(1) else subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )


def _write_if_possible(content: bytes) -> None:
    with suppress(OSError):  # the terminal may be gone
        while content:
            content = content[os.write(1, content) :]
