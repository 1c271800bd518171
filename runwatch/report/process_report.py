"""The `process` field of the JSON report."""

from runwatch.core.exits import shell_status
from runwatch.core.process import Process


def process_report(process: Process) -> dict[str, object]:
    use, status = process.memory, process.exit_status
    return {
        "pid": process.pid,
        "state": process.state.value,
        "cpu_share": None if process.cpu_share is None else round(process.cpu_share, 2),
        "memory_bytes": round(use.used_bytes) if use else None,
        "memory_limit_bytes": round(use.limit.size_bytes) if use and use.limit else None,
        "exit_status": None if status is None else shell_status(status),
    }
