"""Runs whose names say nothing are called by the settings that tell them apart."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile

from runwatch.core.names.words import last_part
from runwatch.core.snapshot import RunSnapshot
from runwatch.core.text import shortened
from runwatch.insight.compare.settings import Config, comparable, differing_settings, is_repeat

_MOST_SETTINGS = 3
_LONGEST_VALUE = 24
_MADE_UP = re.compile(
    r"(?<![a-z\d])(?=[a-f]*\d)[\da-f]{6,}(?![a-z\d])|run-\d{8}_\d{6}-\w+|[a-z]{3}\d\d_[\d-]{8}_[^/]*"
    r"|^[a-z]{3,}-[a-z]{3,}-\d+$"  # as trackers name a run: `sunny-wave-7`
)
_BLAND_WORDS = frozenset(
    {"run", "runs", "exp", "experiment", "version", "v", "trial", "job", "task", "slurm", "sweep"}
    | {"train", "training", "log", "logs", "out", "output", "outputs", "o", "txt", "metrics"}
    | {"csv", "json", "jsonl", "results", "multirun", "lightning", "tb", "offline", "t", "db"}
    | {"mlflow", "mlruns", "wandb", "main", "stdout"}
)


@lru_cache(maxsize=4096)
def says_nothing(name: str) -> bool:
    """As `0`, `version_3` and `b0c11fde` do."""
    return _BLAND_WORDS.issuperset(re.findall(r"[^\W\d_]+", _MADE_UP.sub(" ", name.lower())))


def telling_settings(configs: Sequence[Config], names: Sequence[str]) -> list[str]:
    """Those of `names` that tell apart some runs which the ones before them do not."""
    known: list[tuple[object, ...]] = [()] * len(configs)
    telling, count = [], 1
    for name in names:
        more = [
            (*before, comparable(config.get(name)))
            for before, config in zip(known, configs, strict=True)
        ]
        if len(set(more)) > count:
            telling.append(name)
            known, count = more, len(set(more))
    return telling


def short_names(names: Sequence[str]) -> list[str]:
    """Without their sections, where that leaves them clear."""
    counts = Counter(map(last_part, names))
    vague = ("name", "type", "_target_", "value", "size")
    return [
        n if counts[own := last_part(n)] > 1 or own in vague or own.isdigit() else own
        for n in names
    ]


def spelt(config: Config, names: Sequence[str]) -> str:
    """`lr=0.01 seed=2`."""
    pairs = zip(names, short_names(names), strict=True)
    return " ".join(f"{short}={short_value(config[n])}" for n, short in pairs if n in config)


def short_value(text: str) -> str:
    """Paths differ at their ends."""
    if len(text) > _LONGEST_VALUE and "/" in text:
        return "…" + text[1 - _LONGEST_VALUE :]
    return shortened(text, _LONGEST_VALUE)


def short_values(texts: Sequence[str]) -> list[str]:
    """Those that would look alike are shown from just before where they part."""
    alike: dict[str, set[str]] = {}
    for text in texts:
        alike.setdefault(short_value(text), set()).add(text)
    shown = {}
    for short, own in alike.items():
        shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*own, strict=False))
        start = max(0, len([*shared]) - _LONGEST_VALUE // 2)
        for text in own:
            apart = shortened("…" * (start > 0) + text[start:], _LONGEST_VALUE)
            shown[text] = apart if len(own) > 1 else short
    return [shown[text] for text in texts]


def labels(runs: Sequence[RunSnapshot]) -> list[str]:
    """A name is added to a label that would not be the only one of its kind."""
    nameless = [run for run in runs if says_nothing(run.name)]
    if len(runs) < 2 or not nameless:
        return [run.name for run in runs]
    configs = [run.config for run in (nameless if len(nameless) > 1 else runs)]
    differing = differing_settings(configs)
    names = telling_settings(configs, [name for name in differing if not is_repeat(name)])
    seeds = telling_settings(configs, [name for name in differing if is_repeat(name)])
    shown = [*names[:_MOST_SETTINGS], *seeds[:2]]
    texts = [spelt(run.config, shown) if says_nothing(run.name) else "" for run in runs]
    counts = Counter(texts)
    return [
        run.name if not text else text if counts[text] == 1 else f"{text} ({run.name})"
        for run, text in zip(runs, texts, strict=True)
    ]
