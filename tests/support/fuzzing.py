"""Damaged copies of the example logs."""

import random

from support.samples import EXAMPLES

SCRAPS = (
    *(b"nan", b"-inf", b"1e999", b"-1", b"0", b"9" * 400, b"1e308", b"-1e308", b"0/0", b"1e-320"),
    *(b"\0", b"\r", b"\n", b"\x08", b"\x1b[", b"\x1b]0;", b"\xff", b"\xf3\xb0\x80\x80", b"\\ud800"),
    *(b"{", b"}", b"[", b"]", b'"', b",", b":", b"|", b"=", b"%", b"/", b"(", b"null", b'{"a":'),
    *(b"\nRuntimeError: x\n", b"\nResuming from step 3\n", b"\nTraining complete\n", b" epoch 0 "),
)
_NAMES = sorted(EXAMPLES)


def damaged(seed):
    rng = random.Random(seed)
    data = bytearray(EXAMPLES[rng.choice(_NAMES)][: rng.choice([300, 1500, 6000])])
    for _ in range(rng.choice([1, 3, 10, 40])):
        at = rng.randrange(len(data) + 1)
        match rng.randrange(5):
            case 0:
                del data[at : at + rng.choice([1, 5, 200])]
            case 1:
                other = EXAMPLES[rng.choice(_NAMES)]
                start = rng.randrange(len(other))
                data[at:at] = other[start : start + rng.choice([20, 400])]
            case 2:
                data[at:at] = data[rng.randrange(at + 1) : at][:500]
            case 3:
                data[at:at] = rng.choice(SCRAPS)
            case _:
                _replace_number(data, at, rng.choice(SCRAPS[:10]))
    return bytes(data)


def _replace_number(data, at, scrap):
    start = next((index for index in range(at, len(data)) if data[index] in b"0123456789"), at)
    stop = next((i for i in range(start, len(data)) if data[i] not in b"0123456789."), len(data))
    data[start:stop] = scrap
