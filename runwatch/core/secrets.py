"""What looks like a key, a token or a password, and so is never shown or written."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import cache, lru_cache

from runwatch.core.names.words import words_of

MASK = "[hidden]"

_KEY_OR_TOKEN = (
    r"\b(?:(?:api|access|private|licen[cs]e|subscription|account|wandb|ssh) ?keys?(?: id)?"
    r"|(?:api|access|auth|hf|hub|bot|bearer|refresh) ?token)"
)
_SURE_NAME = re.compile(
    r"pass(?:word|wd|phrase|code)|secret(?!ar)|credential|authorization|webhook|\bcookies?$"
    rf"|{_KEY_OR_TOKEN}$|\b(?:db|smtp|user) (?:pass|pwd?)$"
)
# As in `api_keys.openai` and `api_key_2`, but also in `api_token_count`.
_QUALIFIED_NAME = re.compile(rf"{_KEY_OR_TOKEN}(?![a-z])|\btoken (?:hf|api)$")
# These also name a tokenizer's tokens and a dictionary's keys, so the value must be opaque too.
_DOUBTFUL_NAME = re.compile(r"(?:token|key|signature|\b(?:auth|pass|pwd?|sig|dsn|pat|jwt|bearer))$")
_HARMLESS_NAME = re.compile(
    r"\b(?:pad|eos|bos|unk|sep|cls|mask|stop|start|end|image|special|per|metric|input|label|text"
    r"|target|output|sort|monitor|prompt|response|answer|column|model|data|loss|reward|score"
    r"|obs|observation|action|group) \w+$"
)
# Each name that the patterns above take for a secret's has one of these in it.
_NAME_PARTS = (
    *("key", "token", "pass", "pw", "secret", "credential", "auth", "hook", "cookie", "sig"),
    *("dsn", "jwt", "bearer"),
)
_NAME_CLUES = (*_NAME_PARTS, "pat")
_NAME_CLUE = re.compile("|".join(_NAME_CLUES))
_SHORTEST_OPAQUE = 8
_NO_VALUE = frozenset({"", "none", "null", "true", "false"})
# Most lines hold none of these, and cost no more than this search.
_CLUES = (
    *_NAME_PARTS,
    *("_pat", "://", "hf_", "sk-", "gh", "glpat", "akia", "xox", "eyj", "aiza", "wandb_v"),
    " login ",
)


def is_secret(name: str, value: str) -> bool:
    """Of a setting."""
    # W&B saves each setting as a section with a `value`.
    return _names_one(name.removesuffix(".value"), value) or _holds_one(value)


def without_secrets(settings: Mapping[str, str]) -> dict[str, str]:
    """A value may have been masked as it was read."""
    names, values = _holding(_NAME_CLUES, settings), _holding((*_CLUES, MASK), {*settings.values()})
    return {
        name: value
        for name, value in settings.items()
        if not ((name in names or value in values) and is_secret(name, value))
    }


def _holding(clues: Iterable[str], texts: Collection[str]) -> set[str]:
    """Most clues are in none of the texts, which one search of them all shows."""
    lowered = list(map(str.lower, texts))
    whole, pairs = "\n".join(lowered), list(zip(texts, lowered, strict=True))
    return {text for clue in clues if clue in whole for text, each in pairs if clue in each}


@lru_cache(maxsize=1024)
def _holds_one(value: str) -> bool:
    return MASK in masked(value)


def masked(text: str) -> str:
    """A line of a log, with each secret in it replaced."""
    if not _has_clue(text.lower()):
        return text
    known, names, value = _patterns()
    text = known.sub(MASK, text)
    parts, done = [], 0
    for name in names.finditer(text):
        own = name[1] or name[2]
        is_sure = _is_sure(own)
        # What follows in a table may be the next heading, so there the name must be a sure one.
        if name.start() < done or is_sure is None or (name[3] and not is_sure):
            continue
        # Only now, as on a line with no spaces each value reaches to its end.
        found = value.match(text, name.end())
        if found and _names_one(own, found[0].strip("'\"\\")):
            parts += [text[done : found.start()], MASK]
            done = found.end()
    return "".join([*parts, text[done:]])


def _has_clue(lowered: str) -> bool:
    if lowered.isascii() and not lowered.islower():  # it has no letter, as most values have none
        return "://" in lowered
    for clue in _CLUES:  # noqa: SIM110 - twice as fast as `any`
        if clue in lowered:
            return True
    return False


def _names_one(name: str, value: str) -> bool:
    is_sure = _is_sure(name)
    if is_sure is None or value.lower() in _NO_VALUE:
        return False
    is_opaque = len(value) >= _SHORTEST_OPAQUE and not re.fullmatch(r"[-+.\de]+|<.*>", value)
    return is_sure or is_opaque


@lru_cache(maxsize=4096)
def _is_sure(name: str) -> bool | None:
    """None for a name that is surely no secret's."""
    if not _NAME_CLUE.search(name.lower()):
        return None
    spaced = " ".join(words_of(name))
    if _SURE_NAME.search(spaced):
        return True
    is_doubtful = _DOUBTFUL_NAME.search(spaced) and not _HARMLESS_NAME.search(spaced)
    return False if is_doubtful or _QUALIFIED_NAME.search(spaced) else None


@cache
def _patterns() -> tuple[re.Pattern[str], ...]:
    """Secrets that show by their form, a name before its value, and that value."""
    known = (
        r"(?<![\w-])(?:hf_[A-Za-z0-9]{20,}|(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AIza"
        r"|wandb_v\d_)[\w-]{20,}|AKIA[A-Z0-9]{16}|eyJ[\w-]{10,}\.[\w.-]{10,})"
        r"|(?<=://)(?:[^\s/@:]{0,200}:[^\s/]{1,400}|[\w-]{16,400})(?=@)"
        r"|(?<=[Bb]earer )[\w.~+/=-]{8,}|(?<=wandb login )(?:--\w+ ){0,3}[\w-]{16,}"
        r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----.*"
        r"|(?<=hooks\.slack\.com/)[\w/]+|(?<=/api/webhooks/)[\w/-]+"
    )
    names = (
        r"(?<![\w.-])(?:--([A-Za-z][\w.-]{0,80}+)(?:=|['\"]?,? ++(?!['\"]?--))"
        r"|([A-Za-z_][\w.-]{0,80}+)(?:\\?['\"])?"
        r"(?: *+(?:[:=]|\.{3,}+)|(?<=['\"]), ['\"]value['\"]:"
        r"|( *+[|│]|  |(?<=['\"]),(?= ['\"][^'\"]*+['\"][\])]))) *+)"
    )
    value = r"""'[^']*'?|\\?"[^"]*"?|\{[^}]*\}?|\[[^\]]*\]?|(?:Basic |Token )?[^\s,;&)}\]]+"""
    return re.compile(known), re.compile(names), re.compile(value)
