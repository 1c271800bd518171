"""How much memory a GPU has, by its name."""

import re

MIB = 2**20
# In MiB, as nvidia-smi shows it. A name with several sizes needs its size beside it.
CAPACITIES_MIB: dict[str, tuple[int, ...]] = {
    "T4": (15360,),
    "V100": (16384, 32768),
    "V100S": (32768,),
    "A10": (23028,),
    "A10G": (23028,),
    "L4": (23034,),
    "A40": (46068,),
    "L40": (46068,),
    "L40S": (46068,),
    "RTX A6000": (49140,),
    "A100": (40960, 81920),
    "A800": (81920,),
    "H100": (81559,),
    "H800": (81559,),
    "H100 NVL": (95830,),
    "H800 NVL": (95830,),
    "H20": (97871,),
    "H20 3e": (143771,),
    "GH200 480GB": (97871,),  # the size in its name is the CPU's
    "H200": (143771,),
    "H200 NVL": (143771,),
    "B200": (183359,),
    "RTX 3090": (24576,),
    "RTX 3090 Ti": (24564,),
    "RTX 4090": (24564,),
    "RTX 4090 D": (24564,),
    "RTX 5090": (32607,),
    "RTX 5090 D": (32607,),
    "RTX 5090 D v2": (24455,),
    "MI250X": (65520,),  # one die
    "MI300X": (196592,),
}
# Makers round: "80GB" is 81,559 MiB on an H100, and "48GB" is 46,068 MiB on an A40.
SIZE_TOLERANCE = 0.08
# A MIG slice has less than the gigabytes in its name. Where cards or drivers differ, the least.
SLICES_MIB = {
    5: 4864,
    10: 9728,
    12: 10880,
    18: 16384,
    20: 19968,
    24: 22016,
    35: 33280,
    47: 47232,
    94: 94848,
}
# Of the name, for any other slice. Too large a guess would hide thin headroom.
OTHER_SLICES_SHARE = 0.95

_SEPARATOR = "[ _-]?"
_NAMES = "|".join(
    name.replace(" ", _SEPARATOR) for name in sorted(CAPACITIES_MIB, key=len, reverse=True)
)
_GPU = re.compile(
    rf"(?:(?<![a-z0-9])|(?<=\dx))(?P<name>{_NAMES})(?![a-z0-9])"
    r"(?:[ _-](?:sxm\d?|pcie|hbm\de?)(?![a-z0-9]))*"
    r"(?:[ _(-]{1,2}(?P<gigabytes>\d{2,3}) ?g(?:i?b)?(?![a-z0-9]))?"
    r"(?:.{0,12}?mig[ _-](?:\dc\.)?\dg\.(?P<slice>\d{1,3})gb)?",
    re.IGNORECASE,
)
# A virtual GPU, as in A10-4Q and A100-2-10C: the last number is its size in GiB.
_VIRTUAL = re.compile(r"-(?:\d-)?([1-9]\d{0,2})[ABCQ](?![A-Za-z0-9])")
# What makes it another model. After a space, most words only go on with the sentence.
_SUFFIX = re.compile(
    r"[_-][a-z0-9]| (?:laptop|mobile|max-q|ti|super|ada|nvl|cnx|d|v\d)\b", re.IGNORECASE
)


def _plain(name: str) -> str:
    return re.sub(_SEPARATOR, "", name.upper())


_BY_PLAIN_NAME = {_plain(name): sizes for name, sizes in CAPACITIES_MIB.items()}


def capacity_of(name: str) -> float | None:
    """The bytes of the first GPU that the text names; None where that leaves the size open."""
    found = _GPU.search(name)
    if found is None:
        return None
    if found["slice"]:
        gigabytes = int(found["slice"])
        return float(SLICES_MIB.get(gigabytes, round(gigabytes * 1024 * OTHER_SLICES_SHARE)) * MIB)
    if virtual := _VIRTUAL.match(name, found.end()):
        return int(virtual[1]) * 1024.0 * MIB
    sizes = _BY_PLAIN_NAME[_plain(found["name"])]
    if not found["gigabytes"]:
        is_certain = len(sizes) == 1 and not _SUFFIX.match(name, found.end())
        return float(sizes[0] * MIB) if is_certain else None
    stated = int(found["gigabytes"]) * 1024
    known = (size for size in sizes if abs(size - stated) <= SIZE_TOLERANCE * stated)
    return float(next(known, stated) * MIB)
