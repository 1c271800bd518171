"""Asks `squeue`, `sacct` and `sstat`, each once for all jobs."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence

from runwatch.core.formatting import duration
from runwatch.sources.slurm.job import Job

PATIENCE_SECONDS = 60.0
# `sstat` asks each node of each step, and one that is down keeps it waiting.
USAGE_PATIENCE_SECONDS = 10.0

# Job names may hold any of the usual separators, and even newlines.
_SEPARATOR = "\x1f"
_QUEUE_FIELDS = (
    *("JobArrayID", "JobID", "ArrayJobID", "ArrayTaskID", "Name", "UserName", "State", "Reason"),
    *("TimeLimit", "StartTime", "EndTime", "RestartCnt", "exit_code", "BatchHost", "BatchFlag"),
    *("WorkDir", "STDOUT", "STDERR", "tres-alloc"),
)
_ACCOUNT_FIELDS = (
    *("JobID", "JobIDRaw", "JobName", "User", "State", "Start", "End", "ExitCode", "NodeList"),
    "WorkDir",
)
_NEWER_ACCOUNT_FIELDS = ("StdOut", "StdErr")  # from Slurm 24.05 on

Row = dict[str, str]


class SlurmError(Exception):
    """One line, in Slurm's own words where it gave any."""


class NotInstalledError(SlurmError):
    pass


def queued_jobs(ids: Sequence[str]) -> list[Job]:
    """What the controller knows, which includes jobs that ended in the last minutes."""
    fields = ",".join(f"{field}:{_SEPARATOR}" for field in _QUEUE_FIELDS)
    # `--all` adds hidden partitions, and the copies of federated jobs that run elsewhere.
    flags = ("--noheader", "--all", "--states=all", _selection(ids), f"--Format={fields}")
    try:
        text = _run("squeue", *flags)
    except SlurmError as error:
        if "Invalid job id" in str(error):
            return []
        raise
    return [_queued_job(row) for row in _rows(text, _QUEUE_FIELDS) if row["State"] != "REVOKED"]


def accounted_jobs(ids: Sequence[str]) -> list[Job]:
    """These jobs, or else the user's of the last day. Empty where there is no accounting.

    A `SlurmError` means that there is, but that it cannot answer now.
    """
    command = ["sacct", "--noheader", "--allocations", "--parsable", f"--delimiter={_SEPARATOR}"]
    command += [_selection(ids), *(() if ids else ("--starttime=now-1days",))]
    for fields in (_ACCOUNT_FIELDS + _NEWER_ACCOUNT_FIELDS, _ACCOUNT_FIELDS):
        try:
            text = _run(*command, f"--format={','.join(fields)}")
        except SlurmError as error:
            if isinstance(error, NotInstalledError) or "storage is disabled" in str(error):
                break
            if "Invalid field" not in str(error) or fields == _ACCOUNT_FIELDS:
                raise
        else:
            return list(map(_accounted_job, _rows(text, fields)))
    return []


def used_memory(ids: Sequence[str]) -> dict[str, float]:
    """The bytes that running jobs hold now, over all their steps, where Slurm gathers that."""
    flags = ("--allsteps", "--noheader", "--parsable2", "--noconvert", f"--jobs={','.join(ids)}")
    text = _run("sstat", *flags, "--format=JobID,TRESUsageInTot", patience=USAGE_PATIENCE_SECONDS)
    # The number of an array's last task also stands for the whole array, so steps may repeat.
    steps = dict(line.split("|", 1) for line in text.splitlines() if "|" in line)
    used: dict[str, float] = {}
    for step, resources in steps.items():
        if size := _amount(resources, "mem"):
            job = step.partition(".")[0]
            used[job] = used.get(job, 0.0) + size
    return used


def _amount(resources: str, name: str) -> float | None:
    """From a list such as `cpu=4,mem=1.50G,node=1`."""
    found = re.search(rf"(?:^|,){name}=(\d+(?:\.\d+)?)([KMGTP]?)(?:,|$)", resources.strip())
    return float(found[1]) * 1024.0 ** " KMGTP".index(found[2] or " ") if found else None


def _selection(ids: Sequence[str]) -> str:
    return f"--jobs={','.join(ids)}" if ids else f"--user={os.getuid()}"


def _run(program: str, *flags: str, patience: float | None = None) -> str:
    patience = patience or PATIENCE_SECONDS
    # The user's own defaults for these commands would filter or reshape the answer.
    environment = {
        name: text
        for name, text in os.environ.items()
        if not name.startswith(("SQUEUE_", "SACCT_"))
    }
    try:
        done = subprocess.run(
            [program, *flags],
            env={**environment, "SLURM_TIME_FORMAT": "%s"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=patience,
        )
    except subprocess.TimeoutExpired:
        raise SlurmError(f"{program} gave no answer for {duration(patience)}") from None
    except FileNotFoundError:
        raise NotInstalledError(f"--slurm needs {program}, which is not on the PATH") from None
    except OSError as error:
        raise SlurmError(f"cannot run {program}: {error.strerror}") from None
    if done.returncode:
        words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        reason = re.split(r"(?:error|fatal): ", words)[-1] or f"status {done.returncode}"
        raise SlurmError(f"{program} failed: {reason}")
    return os.fsdecode(done.stdout)


def _rows(text: str, fields: Sequence[str]) -> Iterator[Row]:
    for line in re.sub(r"(?m)^CLUSTER: \S+\n", "", text).split(_SEPARATOR + "\n"):
        values = line.split(_SEPARATOR)
        if len(values) == len(fields):
            yield dict(zip(fields, values, strict=True))


def _queued_job(row: Row) -> Job:
    exit_code, exit_signal = _exit(row["exit_code"])
    has_limit = row["State"] != "RUNNING" or row["TimeLimit"][:1].isdigit()
    stdout, stderr = (_queued_output(row, stream) for stream in ("STDOUT", "STDERR"))
    tasks = row["ArrayTaskID"]
    is_task_list = tasks[:1].isdigit() and not tasks.isdigit()
    return Job(
        id=f"{row['ArrayJobID']}_[{tasks}]" if is_task_list else row["JobArrayID"],
        raw_id=row["JobID"],
        name=row["Name"],
        user=row["UserName"],
        state=row["State"],
        folder=row["WorkDir"],
        node=_known(row["BatchHost"]),
        reason=_known(row["Reason"]),
        started_at=_number(row["StartTime"]),
        ends_at=_number(row["EndTime"]) if has_limit else None,
        restarts=_number(row["RestartCnt"]) or 0,
        nodes=int(_amount(row["tres-alloc"], "node") or 1),
        memory_bytes=_amount(row["tres-alloc"], "mem") or None,
        exit_code=exit_code,
        exit_signal=exit_signal,
        stdout=stdout,
        stderr=stderr,
    )


def _queued_output(row: Row, stream: str) -> str:
    if row["BatchFlag"] == "0":  # `srun` and `salloc` write to their terminal
        return os.devnull
    pattern = _known(row[stream]) or _known(row["STDOUT"])
    # For a job that names no file, squeue makes one up, and gets it wrong for an array.
    if pattern in (None, f"{row['WorkDir']}/slurm-{row['JobID']}.out"):
        return "slurm-%A_%a.out" if row["ArrayTaskID"].isdigit() else "slurm-%j.out"
    return pattern or os.devnull


def _accounted_job(row: Row) -> Job:
    exit_code, exit_signal = _exit(row["ExitCode"])
    stdout = _known(row.get("StdOut", ""))
    return Job(
        id=row["JobID"],
        raw_id=row["JobIDRaw"],
        name=row["JobName"],
        user=row["User"],
        state=row["State"].partition(" ")[0],  # "CANCELLED by 1000"
        folder=row["WorkDir"],
        node=_known(row["NodeList"]),
        started_at=_number(row["Start"]),
        ends_at=_number(row["End"]),
        exit_code=exit_code,
        exit_signal=exit_signal,
        stdout=stdout,
        stderr=_known(row.get("StdErr", "")) or stdout,
    )


def _exit(text: str) -> tuple[int, int]:
    """From `code:signal`, or from the status of `wait`, which `squeue` prints before 23.02."""
    code, colon, exit_signal = text.partition(":")
    if colon:
        return _number(code) or 0, _number(exit_signal) or 0
    status = _number(text) or 0
    return status >> 8 & 0xFF, status & 0x7F


def _known(text: str) -> str | None:
    return None if text in ("", "None", "None assigned", "n/a", "N/A", "(null)") else text


def _number(text: str) -> int | None:
    return int(text) if text.isascii() and text.isdigit() else None
