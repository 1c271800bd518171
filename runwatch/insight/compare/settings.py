"""The settings in which runs differ by choice, and those that only number a repeat."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from runwatch.core.names.patterns import meaning_of, without_best
from runwatch.core.names.quantities import MEASURES, RESULTS
from runwatch.core.names.words import last_part, words_of
from runwatch.core.settings import typed

Config = Mapping[str, str]

_REPEAT = re.compile(
    r"(?!(?:n|num|number of) )"
    r"(?:.* )?(?:seeds?|random state|rng)(?: (?:value|val|everything|id|to))?"
    r"|(?:(?:cv|k|val|valid|test|current|cur) )?(?:fold|repeat|repetition|rep|replicate)"
    r"(?: (?:id|idx|index|no|num|number))?"
)
_PLACE = r"(?:dir|directory|folder|path|file|filename|root|prefix|uri|url|location|name|to|at)"
_OWN = (
    r"(?:out|output|outputs|save|saving|saved|log|logs|logging|ckpt|checkpoints?|work|working|run"
    r"|exp|experiment|job|results?|cache|tmp|temp|tb|tensorboard|wandb|dump|snapshot|trial|task id)"
)
# By the last part of a name.
_BY_NATURE = re.compile(
    rf"(?:.* )?{_OWN} ?{_PLACE}s?|{_OWN}|(?:model|default root|base) dir|dir|save|cwd|pwd"
    r"|(?:.* )?(?:date|datetime|timestamp|pid|uuid|uid|host|hostname|port|addr|address|commit|sha"
    r"|hash|nodelist|command|cmd|argv|comment|notes?|description|tags?|(?:local|global|node) rank)"
    r"|(?:.* )?(?:run|job|exp|experiment|trial|wandb|array|process|sweep|gpu|device) ?ids?"
    r"|(?:(?:start|end|current|launch|creation|created|started) )?(?:time|at)|started|created"
    r"|id|node|gpu|device|cuda|(?:cuda )?visible devices|dist url|init method|resume.*|version"
    r"|slurm .*|(?:run|trial|job)(?: (?:num|number|idx|index))?|took|duration|.*elapsed.*"
)
_STAMP = re.compile(
    r"\d{4}[-/]\d\d[-/]\d\d|(?<!\d)\d\d:\d\d:\d\d|20\d{6}[-_T]?\d{4}|\d\d-\d\d-\d\d_"
    r"|0x[0-9a-f]{6}|^1\d{9}(?:\.\d+)?$|^(?=.*\d)(?=.*[a-df])[0-9a-f-]{12,}$"
)
_INPUT = re.compile(r"data|model|pretrain|config|cfg|tokenizer|teacher|weights|init|train|vocab")
_PATH = re.compile(r"^[.~]{0,2}/|/.*/|\\")

# The last answer, which a frame asks for again. Its question is kept so that no id is used twice.
_last: tuple[Sequence[Config], list[str]] = ((), [])


@lru_cache(maxsize=4096)
def is_repeat(name: str) -> bool:
    """Whether it is a seed or a fold."""
    return bool(_REPEAT.fullmatch(" ".join(words_of(last_part(name)))))


@lru_cache(maxsize=4096)
def comparable(text: str | None) -> str | None:
    """The same for `1e-3` and `0.001`."""
    if text is None:
        return None
    value = typed(text)
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def differing_settings(configs: Sequence[Config]) -> list[str]:
    """The most widely stated first, and seeds last. Paths, times and ids are left out."""
    global _last
    known, names = _last
    if len(known) != len(configs) or any(a is not b for a, b in zip(known, configs, strict=True)):
        names = _differing(configs)
        _last = tuple(configs), names
    return names


def shared_settings(configs: Sequence[Config]) -> dict[str, str]:
    """Those that are the same wherever anything is stated, if that is in two places at least."""
    first, *others = [config for config in configs if config] or [{}]
    same = (name for name in first if all(each.get(name) == first[name] for each in others))
    return {name: first[name] for name in same} if others else {}


def varying(
    names: Sequence[str], configs: Sequence[Config], counts_absence: bool = True
) -> tuple[str, ...]:
    """Those that have several values here. A run that states nothing has no say."""
    wanted, having = frozenset(names), sum(map(bool, configs))
    stated: dict[str, list[str | None]] = {}
    for config in configs:
        for name in wanted.intersection(config):
            stated.setdefault(name, []).append(comparable(config[name]))
    return tuple(
        name
        for name in filter(stated.__contains__, names)
        if len(set(stated[name])) > 1 or (counts_absence and len(stated[name]) < having)
    )


def _differing(configs: Sequence[Config]) -> list[str]:
    stated: dict[str, list[str]] = {}
    for config in configs:
        for name, text in config.items():
            stated.setdefault(name, []).append(text)
    differing = [
        name
        for name in varying(list(stated), configs)
        if is_repeat(name) or not _differs_by_nature(name, stated[name])
    ]
    seeds = [name for name in differing if is_repeat(name)]
    spelt = (name for name in differing if name not in seeds and len(set(stated[name])) > 1)
    labels = {name for name in spelt if _spells(name, seeds, configs)}
    chosen = [name for name in differing if name not in labels]
    # One that some runs merely do not state says less than one with several values.
    valued = set(varying(chosen, configs, counts_absence=False))
    return sorted(chosen, key=lambda name: (name in seeds, name not in valued, -len(stated[name])))


def _differs_by_nature(name: str, texts: Sequence[str]) -> bool:
    own = last_part(name)
    spaced, values = " ".join(words_of(own)), list(map(typed, texts))
    if _BY_NATURE.fullmatch(spaced) or name == "name" or name.startswith(("hydra.", "wandb.")):
        return True
    is_unique = len(set(texts)) == len(texts)
    if all(_STAMP.search(text) for text in texts) and is_unique:
        return True
    if all(_PATH.search(text) for text in texts):
        return is_unique and not _INPUT.search(name.lower())
    is_measured = meaning_of(without_best(own) or own).quantity in RESULTS | MEASURES
    return is_measured and is_unique and all(map(_has_many_digits, values))


def _has_many_digits(value: object) -> bool:
    """People choose round numbers."""
    return isinstance(value, float) and float(f"{value:.2g}") != value


def _spells(name: str, seeds: Sequence[str], configs: Sequence[Config]) -> bool:
    """Whether it is a word that holds each run's seed, such as `baseline_s3`."""
    having = [config for config in configs if name in config] if seeds else []
    if len(having) < 2 or not all(isinstance(typed(c[name]), str) for c in having):
        return False
    return any(
        all(seed in c and c[seed] in re.findall(r"\d+", c[name]) for c in having)
        and len({c[seed] for c in having}) > 1
        for seed in seeds
    )
