"""The `process` field of the JSON report."""

from runwatch.core.process import Process


def process_report(process: Process) -> dict[str, object]:
    return {"pid": process.pid}
