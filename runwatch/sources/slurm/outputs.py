"""The files to which a job's stdout and stderr go. This may block on the file system."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from runwatch.sources.discovery.filenames import natural_order, read_name
from runwatch.sources.is_log import Guess, judge_name
from runwatch.sources.slurm.job import Job

# For the clocks of the controller and the file server, and for an epilogue's last lines.
SLACK_SECONDS = 600
MAX_FILES_LISTED = 100_000

_PLACEHOLDER = re.compile(r"%(\d*)(.)", re.DOTALL)
_NO_TASK = str(2**32 - 2)  # what Slurm writes for %a outside an array
_WIDEST_PADDING = 10


class Outputs:
    """For one round of queries: it lists each folder only once."""

    def __init__(self) -> None:
        self._by_number: dict[str, dict[str, list[str]]] = {}

    def of(self, job: Job) -> tuple[str, ...]:
        """Stdout first. Those of a running job need not exist yet."""
        if not job.has_run:
            return ()
        if job.stdout is None:
            paths = self._named_after(job)
        else:
            paths = [_path(each, job) for each in (job.stdout, job.stderr or job.stdout)]
        paths = [path for path in dict.fromkeys(paths) if not path.startswith("/dev/null")]
        return tuple(path for path in paths if not job.has_ended or _was_written_by(job, path))

    def _named_after(self, job: Job) -> list[str]:
        if job.folder not in self._by_number:
            self._by_number[job.folder] = _logs_by_number(job.folder)
        logs = self._by_number[job.folder]
        paths = logs.get(job.id) or logs.get(job.raw_id, [])
        return sorted(paths, key=lambda path: (read_name(path).content, natural_order(path)))


def earlier_attempts(job: Job) -> tuple[str, ...]:
    """The stdout files that a requeued job left behind, where `%r` gives each its own name."""
    if not (job.stdout and job.restarts and "r" in _letters(job.stdout)):
        return ()
    paths = (_path(job.stdout, replace(job, restarts=count)) for count in range(job.restarts))
    current = _path(job.stdout, job)
    return tuple(path for path in paths if path != current and os.path.exists(path))


def _values(job: Job) -> dict[str, str | int]:
    """What `sbatch` puts for each letter of a file name pattern, as far as we know it."""
    task = job.id.partition("_")[2]
    values: dict[str, str | int] = {"%": "%", "s": "batch", "u": job.user, "x": job.name}
    values |= {"n": 0, "t": 0, "N": job.node or ""}
    numbers = {"A": job.family_id, "a": task or _NO_TASK, "j": job.raw_id, "J": job.raw_id}
    numbers |= {"b": task[-1:], "r": str(job.restarts)}
    return values | {letter: int(text) for letter, text in numbers.items() if text.isdecimal()}


def _letters(pattern: str) -> set[str]:
    return {letter for _, letter in _PLACEHOLDER.findall(pattern)}


def _expanded(pattern: str, values: Mapping[str, str | int]) -> str:
    """A letter with no value stays, as it does where Slurm does not know it."""
    if "\\" in pattern:
        return pattern.replace("\\", "")

    def replacement(found: re.Match[str]) -> str:
        value = values.get(found[2], found[0])
        width = min(int(found[1] or 0), _WIDEST_PADDING)
        return str(value).zfill(width) if isinstance(value, int) else value

    return _PLACEHOLDER.sub(replacement, pattern)


def _path(pattern: str, job: Job) -> str:
    def filled(values: Mapping[str, str | int]) -> str:
        return os.path.join(job.folder, _expanded(pattern, values))

    values, letters = _values(job), _letters(pattern)
    expected = filled(values)
    # Before 25.11, `%r` stays in the name.
    for path in (expected, filled({key: values[key] for key in values if key != "r"})):
        if os.path.exists(path):
            return path
    # A host's name need not be its node's, and newer versions have more letters.
    unsure = {letter for letter in letters if letter == "N" or letter not in values}
    if not unsure:
        return expected
    marked = filled(values | dict.fromkeys(unsure, "\0"))
    matches = glob.iglob(re.sub("\0+", "*", glob.escape(marked)))
    candidates = [path for path in matches if _was_written_by(job, path)]
    # Without the job's id in their names, all but one would be the files of other jobs.
    is_own = bool(letters & {"j", "J"}) or letters >= {"A", "a"}
    if len(candidates) == 1 or (candidates and is_own):
        return max(candidates, key=lambda path: _modified_at(path) or 0)
    return expected


def _modified_at(path: str) -> float | None:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return None


def _was_written_by(job: Job, path: str) -> bool:
    modified_at = _modified_at(path)
    if modified_at is None:
        return False
    is_older = job.started_at is not None and modified_at < job.started_at - SLACK_SECONDS
    is_newer = job.ends_at is not None and modified_at > job.ends_at + SLACK_SECONDS
    return not (is_older or is_newer)


def _logs_by_number(folder: str) -> dict[str, list[str]]:
    """The logs in a folder and its subfolders, by the job ids that their names may hold."""
    logs = defaultdict(list)
    with suppress(OSError):
        for depth in ("*", "*/*"):
            for path in islice(glob.iglob(depth, root_dir=folder), MAX_FILES_LISTED):
                name = os.path.basename(path)
                if judge_name(name) is Guess.LOG:
                    for number in _job_ids_in(name):
                        logs[number].append(os.path.join(folder, path))
    return logs


def _job_ids_in(name: str) -> set[str]:
    """`12-3` may be job 3 or task 3 of array 12, but `12_3` is never job 12."""
    tasks = re.findall(r"(\d++)(?=[-_.](\d+))", name)
    jobs = re.findall(r"(?<!\d)\d++(?!_\d)", name)
    return {f"{int(array)}_{int(task)}" for array, task in tasks} | {str(int(job)) for job in jobs}
