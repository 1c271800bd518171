"""Which of the files that a search turns up are trackers' stores, and which runs they hold."""

from contextlib import closing, suppress
from typing import NamedTuple

from runwatch.sources.files.disk import Disk, OnError, Wishes, bad_content, head_of, start_of
from runwatch.sources.store_names import (
    Store,
    StoredRun,
    is_named_as_a_trackers,
    sole_run,
    store_of,
)

_META_BYTES = 4096
_DELETED = b"\nlifecycle_stage: deleted"


class _Listed(NamedTuple):
    version: object
    runs: tuple[StoredRun, ...] | None


class Stores:
    """This blocks on the disk."""

    def __init__(self, disk: Disk, on_error: OnError) -> None:
        self._disk = disk
        self._on_error = on_error
        self._listed: dict[str, _Listed] = {}
        self._deleted: dict[str, bool] = {}

    def runs_in(self, path: str, is_named: bool) -> tuple[StoredRun, ...] | None:
        """None for what is no store. Any program may keep a database, and that is no fault."""
        name = self._disk.full_name(path)
        if (store := store_of(name)) is not Store.DATABASE:
            is_deleted = store is Store.MLFLOW_FILES and not is_named and self._is_deleted(path)
            return (sole_run(name),) if store and not is_deleted else None
        is_expected = is_named or is_named_as_a_trackers(name)
        try:
            return self._list(path, is_expected)
        except OSError as error:
            known = self._listed.get(path, _Listed(None, None)).runs
            if is_named and known is None:
                raise
            if is_expected and known is None:
                self._on_error(path, error)
            return known

    def wishes(self, path: str) -> Wishes:
        """What `runs_in` will read of a store that was not named."""
        is_mlflows = store_of(self._disk.full_name(path)) is Store.MLFLOW_FILES
        return [(path, start_of(_META_BYTES))] if is_mlflows and path not in self._deleted else []

    def _is_deleted(self, meta_path: str) -> bool:
        """MLflow leaves such a run in its place. It is asked once."""
        if meta_path not in self._deleted:
            self._deleted[meta_path] = False
            with suppress(OSError), closing(self._disk.open(meta_path)) as file:
                self._deleted[meta_path] = _DELETED in head_of(file, _META_BYTES)
        return self._deleted[meta_path]

    def _list(self, path: str, is_expected: bool) -> tuple[StoredRun, ...] | None:
        from runwatch.sources.trackers.database import Database
        from runwatch.sources.trackers.stores import runs_in

        if (local_path := self._disk.local_path(path)) is None:
            raise bad_content("a database is not read over ssh; run runwatch on its host")
        database = Database(local_path)
        version = database.version()
        if path not in self._listed or self._listed[path].version != version:
            self._listed[path] = _Listed(version, database.read(runs_in))
        if self._listed[path].runs is None and is_expected:
            raise bad_content("not a log: it is a database, and neither MLflow's nor trackio's")
        return self._listed[path].runs
