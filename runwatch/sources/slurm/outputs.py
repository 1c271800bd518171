"""The files to which a job's stdout and stderr go. This may block on the file system."""

import glob
import os
import re
from collections import defaultdict
from contextlib import suppress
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


def expanded(pattern: str, job: Job, node: str) -> str:
    """A file name pattern, as `sbatch` expands it for the batch script."""
    if "\\" in pattern:
        return pattern.replace("\\", "")
    array_id, _, task = job.id.partition("_")
    numbers = {"A": array_id, "a": task or _NO_TASK, "j": job.raw_id, "J": job.raw_id}
    numbers |= {"n": "0", "t": "0"}
    if task.isdigit():
        numbers["b"] = task[-1]
    words = {"%": "%", "N": node, "s": "batch", "u": job.user, "x": job.name}

    def replacement(found: re.Match[str]) -> str:
        if found[2] in numbers:
            return numbers[found[2]].zfill(min(int(found[1] or 0), _WIDEST_PADDING))
        return words.get(found[2], found[0])

    return _PLACEHOLDER.sub(replacement, pattern)


def _path(pattern: str, job: Job) -> str:
    def with_node(node: str) -> str:
        return os.path.join(job.folder, expanded(pattern, job, node))

    path = with_node(job.node or "")
    if "%N" in pattern and not os.path.exists(path):  # a host's name need not be its node's
        candidates = glob.glob(glob.escape(with_node("\0")).replace("\0", "*"))
        return candidates[0] if len(candidates) == 1 else path
    return path


def _was_written_by(job: Job, path: str) -> bool:
    try:
        modified_at = os.stat(path).st_mtime
    except OSError:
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
