"""What a path says of a tracker's store: which kind it may be, and what else is the tracker's."""

import posixpath
import re
from enum import Enum, auto
from typing import NamedTuple

from runwatch.core.transcript import Tracker

_WANDB_FOLDER = "wandb"
IN_A_WANDB_RUN = f"*/{_WANDB_FOLDER}/*run-*/*"  # for a remote `find`
_DATABASES = (".db", ".sqlite", ".sqlite3")
_MLFLOW_META = re.compile(r"/\d+/[0-9a-f]{32}/meta\.yaml$")
_MLFLOW_INNARDS = re.compile(r"(?:^|/)[0-9a-f]{32}/(?:metrics|params|tags)/")


class Store(Enum):
    WANDB = auto()
    MLFLOW_FILES = auto()  # a run's `meta.yaml` stands for its folder
    DATABASE = auto()  # perhaps a tracker's


class StoredRun(NamedTuple):
    tracker: Tracker
    id: str
    name: str = ""
    logs: tuple[str, ...] = ()  # the full names of those that are shown to be the same job's
    strangers: tuple[str, ...] = ()  # and of those that are shown to be another's


def may_be_store(path: str) -> bool:
    return path.endswith((".wandb", "meta.yaml", *_DATABASES))


def store_of(path: str) -> Store | None:
    """Of a full name."""
    if path.endswith(".wandb"):
        return Store.WANDB
    if path.endswith(_DATABASES):
        return Store.DATABASE
    return Store.MLFLOW_FILES if _MLFLOW_META.search(path) else None


def sole_run(path: str) -> StoredRun:
    """Of a store that is no database."""
    folder, name = posixpath.split(path)
    if store_of(path) is Store.WANDB:
        return StoredRun(Tracker.WANDB, name.removeprefix("run-").removesuffix(".wandb"))
    return StoredRun(Tracker.MLFLOW, posixpath.basename(folder))


def is_named_as_a_trackers(database: str) -> bool:
    folder, name = posixpath.split(database)
    return name.startswith(("mlflow", "mlruns")) or posixpath.basename(folder) == "trackio"


def is_wandb_run(folder: str) -> bool:
    """Its subfolders may hold any number of pictures, and no store."""
    above, name = posixpath.split(folder)
    return posixpath.basename(above) == _WANDB_FOLDER and "run-" in name


def is_a_trackers_own(path: str, searched: str) -> bool:
    """A second copy of the job's output, the tracker's chatter, or a part of its store."""
    below = "/" + path.removeprefix(searched.removeprefix("./").rstrip("/") + "/")
    return f"/{_WANDB_FOLDER}/" in below or bool(_MLFLOW_INNARDS.search(path))


def home_of(path: str) -> str:
    """The folder in which the job most likely ran."""
    folder = posixpath.dirname(path)
    if store_of(path) is Store.DATABASE:
        is_own = posixpath.basename(folder) in ("trackio", "mlruns")
        return posixpath.dirname(folder) if is_own else folder
    above = posixpath.dirname(folder)
    if store_of(path) is Store.MLFLOW_FILES:
        return posixpath.dirname(posixpath.dirname(above))
    if not is_wandb_run(folder):
        return folder
    while posixpath.basename(above) == _WANDB_FOLDER:  # twice, where it was told to use `wandb/`
        above = posixpath.dirname(above)
    return above
