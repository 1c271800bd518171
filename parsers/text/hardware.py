"""What a line of text says of the GPU and its size."""

import re

from runwatch.core.units import BYTES
from runwatch.parsers.config_lines import CAPACITY_BYTES, GPU_MENTION
from runwatch.parsers.values.numbers import sifted_pattern

_GPU = sifted_pattern(r"(?i)nvidia|tesla|geforce|radeon|instinct|\b(?:gpu|device|cuda)s?\b")
_GPU_MODEL = re.compile(r"(?<![\w/])(?:G?[ABHLTV]|MI|RTX ?A?)\d{1,4}[A-Z]?(?![\w/])")
_AMOUNT = r"(\d{1,9}(?:\.\d{1,9})?) ?([MG]i?B)"
_CAPACITY = sifted_pattern(
    rf"total capaci?ty of {_AMOUNT}|{_AMOUNT} total capaci?ty|total[ _]memory ?[=:] ?{_AMOUNT}"
    rf"|capacity: .{{1,60}} with {_AMOUNT}|CUDA:\d \(.{{1,60}}, {_AMOUNT}\)"
)
HARDWARE_BITS = _GPU.bits | _CAPACITY.bits


def hardware_in(text: str, met: int) -> list[tuple[str, str]]:
    facts = []
    if met & _CAPACITY.bits and (found := _CAPACITY.pattern.search(text)):
        amount, unit = filter(None, found.groups())
        facts.append((CAPACITY_BYTES, str(float(amount) * BYTES[unit.lower()])))
    if (model := _GPU_MODEL.search(text)) and _GPU.pattern.search(text):
        facts.append((GPU_MENTION, text[max(0, model.start() - 30) : model.end() + 40]))
    # A comment in a printed configuration file describes somebody else's machine.
    return [] if facts and text.lstrip().startswith("#") else facts
