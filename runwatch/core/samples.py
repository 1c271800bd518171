"""What a model's samples look like. In a log that has them, only what recurs is the job's word."""

import re

# A log with this many different sentences between its records prints samples.
FEWEST_SENTENCES = 12
_SENTENCE = re.compile(
    r"(?!(?:Error|Exception):)[A-Z][a-z]*[,:]?"
    r"(?>(?: [^\s_/|\[\]]{1,40}){4,400})(?<=[.?!…])(?<!\.\.)"
)


def is_sentence(text: str) -> bool:
    """Plain words from a capital to a full stop, with no logger's prefix, path or identifier."""
    return bool(_SENTENCE.fullmatch(text.strip()))
