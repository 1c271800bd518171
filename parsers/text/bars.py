"""Progress bars: tqdm's and Keras's."""

import re
from dataclasses import dataclass

from runwatch.core.names.made_up_keys import BAR, BAR_ELAPSED, BAR_REMAINING, total_key
from runwatch.parsers.values.formula import Field, Formula
from runwatch.parsers.values.numbers import sifted_pattern
from runwatch.parsers.values.value import value_at

_TQDM = sifted_pattern(
    r"(?:(?:(?:#%)?\|[^|]{0,300}\||#% ) *(?P<done>#)(?P<size>[kMG]?)/(?:(?P<total>#)[kMG]?|\?)"
    r"|(?P<count>#)(?:it|step|batch))"
    r" \[(?P<elapsed>#:#(?::#)?)(?:<(?:(?P<remaining>#:#(?::#)?)|\?))?"
    r"(?:, *(?:#|\?) ?(?P<rate>[\w ]{1,20}/\w+))?"
)
# Rich's bar in Lightning, and Ultralytics's own.
_RULED = sifted_pattern(
    r"(?:#% )?[━╸╺─]{4}[━╸╺─ ]{0,200}(?P<done>#)/(?P<total>#)"
    r"(?: +#(?:it/s|s/it))?(?: +(?P<elapsed>#:#(?::#)?|#s))?"
    r"(?:(?: • |<)(?:(?P<remaining>#:#(?::#)?|#s)|-:--:--))?(?: +#it/s)?"
)
_KERAS = sifted_pattern(r"(?<=#/#) (?:\[[=>.]{3,200}\]|━{3,200})")
BAR_BITS = _TQDM.bits | _RULED.bits | _KERAS.bits
_NO_UNITS = ("", "s", "it", "step", "steps", "batch", "batches")
_BYTES_PER_SECOND = re.compile(r"[kMGT]?i?B/s")


@dataclass(frozen=True)
class Bar:
    label: str
    fields: tuple[Field, ...]
    postfix: str
    counts_bytes: bool
    unit_name: str | None  # what it counts, where it says so


def split_bar(text: str) -> Bar | None:
    found = _TQDM.search(text) or _RULED.search(text)
    if not found:
        return None
    parts = found.groupdict()
    fields = [Field(BAR, Formula.of(parts["done"] or parts["count"]))]
    if parts["total"]:
        fields.append(Field(total_key(BAR), Formula.of(parts["total"])))
    for key, group in ((BAR_ELAPSED, "elapsed"), (BAR_REMAINING, "remaining")):
        if parts[group] and (time := value_at(parts[group], 0, key)):
            fields += time.fields(key)
    counts_bytes = bool(parts.get("size") or _BYTES_PER_SECOND.fullmatch(parts.get("rate") or ""))
    units = (word.strip() for word in (parts.get("rate") or "").split("/"))
    name = next((word.removesuffix("s") for word in units if word not in _NO_UNITS), None)
    return Bar(text[: found.start()], tuple(fields), text[found.end() :], counts_bytes, name)


def without_keras_bar(text: str) -> str:
    """Keras's counter stands before the bar, where the general reader finds it."""
    return _KERAS.sub(" |", text)
