"""From what the user asked for to an engine."""

import os
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial

from runwatch.core.errors import UsageError
from runwatch.engine.engine import Engine
from runwatch.engine.options import Preferences
from runwatch.sources.discovery.address import host_and_path
from runwatch.sources.discovery.joining import JoiningFinder
from runwatch.sources.discovery.paths import PathFinder, PipeFinder
from runwatch.sources.files.context import SourceContext
from runwatch.sources.files.disk import Disk
from runwatch.sources.files.local import LocalDisk
from runwatch.sources.files.pipe import PipeSource
from runwatch.sources.found import Finder
from runwatch.sources.mine.named import PidFinder
from runwatch.sources.mine.suggestion import SuggestingFinder

STDIN_NAMES = ("-", "/dev/stdin")


@dataclass(frozen=True)
class Request:
    sources: Sequence[str]
    preferences: Preferences
    slurm_jobs: Sequence[str] | None = None  # empty for all of the user's
    join: bool = False
    follows: bool = False
    has_screen: bool = False
    mine: bool = False
    pid: int | None = None  # of the one source's job; with no source, its log is looked for
    is_bare: bool = False  # the user named nothing, and the working folder stands in
    quotes_lines: bool = False  # as a page does


@dataclass(frozen=True)
class Assembly:
    engine: Engine
    stdin: PipeSource | None
    stdin_descriptor: int | None


def assemble(request: Request) -> Assembly:
    """Logs in to each host first, while ssh still has the terminal to ask for a password."""
    context = SourceContext(request.follows, request.has_screen, request.quotes_lines)
    by_host: defaultdict[str | None, dict[int, str]] = defaultdict(dict)
    finders: list[Finder] = []
    stdin = descriptor = None
    for position, source in enumerate(request.sources):
        if source not in STDIN_NAMES:
            host, path = host_and_path(source)
            by_host[host][position] = path
        elif stdin is None:
            descriptor = _take_stdin()
            stdin = PipeSource("stdin", partial(os.dup, descriptor), context)
            finders.append(PipeFinder("stdin", stdin, f"/dev/fd/{descriptor}", position))
    with ExitStack() as stack:
        local = LocalDisk()
        stack.callback(local.close)
        for host, arguments in by_host.items():
            disk = local if host is None else _connect(host, context, stack)
            finders.append(PathFinder(disk, arguments, context))
        if request.slurm_jobs is not None:
            from runwatch.sources.slurm.finder import SlurmFinder, job_ids

            interval = request.preferences.get("slurm_interval")
            ids, position = job_ids(request.slurm_jobs), len(request.sources)
            finders.append(SlurmFinder(ids, local, context, interval, position))
        finders = _with_processes(finders, request, local, context)
        if request.join:
            finders = [JoiningFinder(finders)]
        engine = Engine(finders, context, request.preferences, time.time(), stack.pop_all().close)
    return Assembly(engine, stdin, descriptor)


def _with_processes(
    finders: list[Finder], request: Request, disk: LocalDisk, context: SourceContext
) -> list[Finder]:
    def mine(context: SourceContext) -> Finder:
        from runwatch.sources.mine.finder import MineFinder

        interval = request.preferences.get("slurm_interval")
        return MineFinder(disk, context, interval, len(request.sources))

    if request.mine:
        return [*finders, mine(context)]
    if request.is_bare:
        make_mine = partial(mine, replace(context, follows=False))
        return [SuggestingFinder(finders[0], make_mine, request.follows)]
    if request.pid is None:
        return finders
    if finders:
        return [PidFinder(finders[0], request.pid)]
    from runwatch.sources.mine.local import LocalFinder

    return [LocalFinder(disk, context, 0, request.pid)]


def _take_stdin() -> int:
    if os.isatty(0):
        raise UsageError("- reads a pipe, but standard input is a terminal")
    try:
        return os.dup(0)
    except OSError:
        raise UsageError("- reads a pipe, but standard input is closed") from None


def _connect(host: str, context: SourceContext, stack: ExitStack) -> Disk:
    from runwatch.sources.ssh.remote import RemoteDisk

    try:
        disk = RemoteDisk(host, context.ahead_bytes)
    except ConnectionError as error:
        raise UsageError(str(error)) from None
    stack.callback(disk.close)
    return disk
