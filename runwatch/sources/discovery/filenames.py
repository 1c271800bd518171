"""What a log's path says about its place in a run."""

import posixpath
import re
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

_ROTATED = re.compile(r"(.+?)(?:\.(\d{1,3})|[-.](\d{4}-?\d\d-?\d\d))(?:\.gz)?")
_RANK = re.compile(
    r"[-_.]?(?<![a-z])(?<!lora.)(?:(?:local|global)_?)?(?:rank|workerlog|worker|node)[-_.=]?(\d+)"
)
_TORCHRUN_RANK_FOLDER = re.compile(r"(?:^|(?<=/))attempt_\d+/(\d+)$")
_EXTENSIONS = re.compile(r"(?:\.(?:log|txt|jsonl?|ndjson|[ct]sv|gz))+$")
_TABLE_EXTENSION = re.compile(r"\.(?:jsonl?|ndjson|[ct]sv)(?:\.gz)?$")
_STREAM = re.compile(
    r"(?:^|[-_.])(?:std)?(?P<last>out|output|err|error)$|^(?:std)?(?P<first>out|err|error)[-_.]"
    r"|\.(?P<pbs>[oe])(?=\d{3,}$)"
)
_BLAND_WORDS = frozenset(
    {"", "console", "events", "history", "job", "log", "logging", "logs", "loss", "main"}
    | {"metrics", "nohup", "progress", "results", "run", "scalars", "state", "stats", "summary"}
    | {"train", "trainer", "training"}
)
_CONTAINER_FOLDERS = frozenset(
    {"events", "log", "logs", "summaries", "tb", "tb_logs", "tensorboard", "vis_data"}
)

# Lightning gives each logger a folder, which is named after the logger or else the experiment.
_LOGGER_FOLDER = re.compile(r"(?:tb|tensorboard|csv|lightning)(?:[-_]?log(?:s|ger)?)?|logs?")
_VERSION_FOLDER = re.compile(r"version_(\d{1,9})")
# What PyTorch's writer and the Trainer call the folder of one launch.
_LAUNCH_FOLDER = re.compile(r"[A-Z][a-z]{2}\d\d_\d\d-\d\d-\d\d_.+")
_EVENT_WRITER = re.compile(r"tfevents\.\d+\.(.+?\.\d+)\.\d+(?:\.v2)?$")


class Content(IntEnum):
    """In the order in which a run's files are read: the first is its main one."""

    TEXT = 0
    TABLE = 1
    EVENTS = 2
    STDERR = 3


@dataclass(frozen=True)
class LogName:
    folder: str  # without a rank's own subfolder
    stem: str  # without extension, rank and stream
    content: Content
    rank: int | None

    @property
    def is_bland(self) -> bool:
        """Whether the name says nothing about which run this is."""
        return _BLAND_WORDS.issuperset(re.split(r"[-_. ]", self.stem))

    @property
    def home(self) -> str:
        """The folder that stands for the run: `exp7` for `exp7/logs/train.log`."""
        folder = self.folder
        while posixpath.basename(folder).lower() in _CONTAINER_FOLDERS:
            folder = posixpath.dirname(folder)
        return folder


@lru_cache(maxsize=2**14)
def read_name(path: str, has_ranks: bool = True) -> LogName:
    folder, name = posixpath.split(path)
    if "tfevents" in name:
        return LogName(folder, "events", Content.EVENTS, None)
    name, rank = name.lower(), None
    if has_ranks:
        folder, name, rank = _without_rank(folder, name)
    content = Content.TABLE if _TABLE_EXTENSION.search(name) else Content.TEXT
    stem = _EXTENSIONS.sub("", name)
    if content is Content.TEXT and (stream := _STREAM.search(stem)):
        stem = _EXTENSIONS.sub("", stem[: stream.start()] + stem[stream.end() :])
        if stream[stream.lastgroup or 0].startswith("e"):
            content = Content.STDERR
    return LogName(folder, stem.strip("-_."), content, rank)


def _without_rank(folder: str, name: str) -> tuple[str, str, int | None]:
    if rank := _RANK.search(name):
        return folder, name[: rank.start()] + name[rank.end() :], int(rank[1])
    parent, last = posixpath.split(folder)
    if rank := _RANK.fullmatch(last.lower()) or _TORCHRUN_RANK_FOLDER.search(folder):
        return parent, name, int(rank[1])
    return folder, name, None


def version_of(folder: str) -> tuple[str, int] | None:
    """The experiment, whichever logger wrote it, and the number of a `version_N` folder."""
    parent, last = posixpath.split(folder)
    if not (version := _VERSION_FOLDER.fullmatch(last)):
        return None
    names = (name for name in parent.split("/") if not _LOGGER_FOLDER.fullmatch(name.lower()))
    return "/".join(names), int(version[1])


def is_of_a_logger(folder: str) -> bool:
    name = posixpath.basename(folder).lower()
    return bool(_LOGGER_FOLDER.fullmatch(name) or _VERSION_FOLDER.fullmatch(name))


def is_of_a_launch(folder: str) -> bool:
    return bool(_LAUNCH_FOLDER.fullmatch(posixpath.basename(folder)))


def writer_of(path: str) -> str | None:
    """The host and the process in the name of an event file."""
    writer = _EVENT_WRITER.search(posixpath.basename(path))
    return writer and writer[1]


def rotation_of(path: str) -> tuple[str, int] | None:
    """The file that this may be an earlier version of, and a number that is lower when older."""
    rotated = _ROTATED.fullmatch(path)
    if not rotated:
        return None
    return rotated[1], -int(rotated[2]) if rotated[2] else int(rotated[3].replace("-", ""))


def stderr_twin(path: str) -> str | None:
    """Where the job that writes this file would most likely send its stderr."""
    base, extension = posixpath.splitext(path)
    twin = {".out": ".err", ".log": ".err", ".stdout": ".stderr"}.get(extension)
    return twin and base + twin


def natural_order(text: str) -> list[tuple[str, int]]:
    """A sort key by which `run9` comes before `run10`."""
    return [(word, int(number or -1)) for word, number in re.findall(r"(\D*)(\d{0,30})", text)]
