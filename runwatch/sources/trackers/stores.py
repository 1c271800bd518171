"""The way in to each kind of store: which runs it holds, and how one of them is followed."""

from functools import partial

from runwatch.core.transcript import Tracker
from runwatch.sources.files.disk import Disk
from runwatch.sources.files.file import Follower
from runwatch.sources.store_names import Store, StoredRun, store_of
from runwatch.sources.trackers.database import Connection
from runwatch.sources.trackers.mlflow_database import MlflowRows, mlflow_runs
from runwatch.sources.trackers.mlflow_files import MlflowFiles
from runwatch.sources.trackers.polled import PolledTail
from runwatch.sources.trackers.trackio import TrackioRows, trackio_runs
from runwatch.sources.trackers.wandb import WandbTail


def runs_in(connection: Connection) -> tuple[StoredRun, ...] | None:
    """The oldest first. None for a database that is no tracker's."""
    for tracker, listed in ((Tracker.MLFLOW, mlflow_runs), (Tracker.TRACKIO, trackio_runs)):
        if (rows := listed(connection)) is not None:
            return tuple(
                StoredRun(tracker, key, str(name)) for key, name in rows if isinstance(key, str)
            )
    return None


def follower(disk: Disk, path: str, run: StoredRun) -> Follower:
    if run.tracker is Tracker.WANDB:
        return WandbTail(disk, path)
    if store_of(disk.full_name(path)) is Store.MLFLOW_FILES:
        return PolledTail(partial(MlflowFiles, disk, path))
    rows = MlflowRows if run.tracker is Tracker.MLFLOW else TrackioRows
    return PolledTail(partial(rows, disk.local_path(path) or path, run.id))
