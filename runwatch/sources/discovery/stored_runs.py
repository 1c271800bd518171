"""The runs in trackers' stores, each on its own or added to the run of the same job's logs."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from runwatch.core.axes import MAIN_TRACK, STORE_TRACK
from runwatch.core.transcript import Tracker
from runwatch.sources.discovery.search import Hit, Via
from runwatch.sources.files.context import SourceContext
from runwatch.sources.files.disk import Disk
from runwatch.sources.files.file import FileSource
from runwatch.sources.found import FoundRun, Part, Source
from runwatch.sources.messages import Send
from runwatch.sources.store_names import Store, StoredRun, home_of, store_of
from runwatch.sources.trackers.stores import follower

_WANDB_CHATTER = re.compile(r"/wandb/debug[^/]*$")
_ID_SHOWN = 8  # of MLflow's and trackio's 32 digits, in a name


class _Stored(NamedTuple):
    found: FoundRun
    run: StoredRun
    home: str | None  # None unless it was found by searching a folder


def without_copies(logs: Mapping[str, Hit], stores: Collection[str]) -> dict[str, Hit]:
    """A search that begins inside W&B's folder meets its debug logs and its copy of the output."""
    folders = {posixpath.dirname(name) for name in stores if store_of(name) is Store.WANDB}

    def is_copy(name: str) -> bool:
        above, last = posixpath.split(posixpath.dirname(name))
        return bool(_WANDB_CHATTER.search(name)) or (above in folders and last in ("files", "logs"))

    found_in_folders = (name for name, hit in logs.items() if hit.via is Via.FOLDER)
    copies = set(filter(is_copy, found_in_folders if folders else ()))
    return {name: hit for name, hit in logs.items() if name not in copies}


def with_stored_runs(
    runs: Sequence[FoundRun],
    files: Sequence[Collection[str]],
    stores: Mapping[str, tuple[int, Hit]],
    disk: Disk,
    context: SourceContext,
) -> list[FoundRun]:
    """`files` has the full names of each run's files, if a search of a folder has found them."""
    stored = list(_stored_runs(stores, disk, context))
    owner_of = {name: index for index, names in enumerate(files) for name in names}
    claims: defaultdict[tuple[int, Tracker], list[_Stored]] = defaultdict(list)
    for each in stored:
        owners = {owner_of[log] for log in each.run.logs if log in owner_of}
        if len(owners := owners or _neighbours(each, stored, runs, files)) == 1:
            claims[owners.pop(), each.run.tracker].append(each)
    runs, merged = list(runs), set()
    # A log that tells of several runs, as of folds, is the job of none of them.
    for (index, _), (each, *rivals) in claims.items():
        if not rivals:
            track = f"{STORE_TRACK}.{each.run.tracker}"
            parts = (replace(part, track=track) for part in each.found.parts)
            runs[index] = replace(runs[index], parts=(*runs[index].parts, *parts))
            merged.add(each.found.key)
    return [*runs, *(each.found for each in stored if each.found.key not in merged)]


def _neighbours(
    ours: _Stored,
    stored: Sequence[_Stored],
    runs: Sequence[FoundRun],
    files: Sequence[Collection[str]],
) -> set[int]:
    """With nothing else to go by: the only job in the folder of the only stored run."""
    alike = (each for each in stored if each is not ours and each.run.tracker is ours.run.tracker)
    if ours.home is None or any(each.home == ours.home for each in alike):
        return set()
    prefix = posixpath.join(ours.home, "")
    near = {
        index for index, run in enumerate(runs) if files[index] and run.label.startswith(prefix)
    }
    is_another = any(name in ours.run.strangers for index in near for name in files[index])
    return set() if is_another else near


def _stored_runs(
    stores: Mapping[str, tuple[int, Hit]], disk: Disk, context: SourceContext
) -> Iterator[_Stored]:
    """W&B starts a new folder, named by its time, each time that a run is resumed."""
    by_id: dict[tuple[str, str], _Stored] = {}
    for full_name, (position, hit) in sorted(stores.items()):
        is_shared = store_of(full_name) is Store.DATABASE
        for run in hit.stored or ():
            suffix = f"#{run.id}" * is_shared
            start = partial(_start, disk, hit.path, run, context)
            name = disk.name(hit.path) + suffix
            part = Part(name, MAIN_TRACK, start, is_named=hit.via is Via.NAME)
            identity = full_name if is_shared else home_of(full_name), run.id
            if earlier := by_id.get(identity):
                found = replace(earlier.found, parts=(*earlier.found.parts, part))
                by_id[identity] = earlier._replace(found=found, run=run)
                continue
            label = (full_name + suffix).removesuffix("/meta.yaml")
            label = label.replace(run.id, run.id[:_ID_SHOWN]) if len(run.id) == 32 else label
            found = FoundRun(full_name + suffix, label, (part,), position, config=hit.config)
            home = home_of(full_name) if hit.via is Via.FOLDER else None
            by_id[identity] = _Stored(found, run, home)
    return iter(by_id.values())


def _start(disk: Disk, path: str, run: StoredRun, context: SourceContext, send: Send) -> Source:
    return FileSource(disk, path, context, True, send, follower(disk, path, run))
