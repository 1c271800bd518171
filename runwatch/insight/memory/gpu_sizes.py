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
    "H20": (97871,),
    "GH200 480GB": (97871,),  # the size in its name is the CPU's
    "H200": (143771,),
    "B200": (183359,),
    "RTX 3090": (24576,),
    "RTX 4090": (24564,),
    "RTX 5090": (32607,),
    "MI250X": (65520,),  # one die
    "MI300X": (196592,),
}
# Makers round: "80GB" is 81,559 MiB on an H100, and "48GB" is 46,068 MiB on an A40.
SIZE_TOLERANCE = 0.08

_SEPARATOR = "[ _-]?"
_NAMES = "|".join(
    name.replace(" ", _SEPARATOR) for name in sorted(CAPACITIES_MIB, key=len, reverse=True)
)
_GPU = re.compile(
    rf"(?:(?<![a-z0-9])|(?<=\dx))(?P<name>{_NAMES})(?![a-z0-9])"
    r"(?P<laptop>[ _-]laptop)?"
    r"(?:[ _-](?:sxm\d?|pcie|nvl))?"
    r"(?:[ _(-]{1,2}(?P<gigabytes>\d{2,3}) ?g(?:i?b)?(?![a-z0-9]))?"
    r"(?:.{0,12}?mig \dg\.(?P<slice>\d{1,3})gb)?",
    re.IGNORECASE,
)


def _plain(name: str) -> str:
    return re.sub(_SEPARATOR, "", name.upper())


_BY_PLAIN_NAME = {_plain(name): sizes for name, sizes in CAPACITIES_MIB.items()}


def capacity_of(name: str) -> float | None:
    """The bytes of the first GPU that the text names; None where that leaves the size open."""
    found = _GPU.search(name)
    if found is None or found["laptop"]:
        return None
    if found["slice"]:
        return int(found["slice"]) * 1024.0 * MIB
    sizes = _BY_PLAIN_NAME[_plain(found["name"])]
    if not found["gigabytes"]:
        return float(sizes[0] * MIB) if len(sizes) == 1 else None
    stated = int(found["gigabytes"]) * 1024
    known = (size for size in sizes if abs(size - stated) <= SIZE_TOLERANCE * stated)
    return float(next(known, stated) * MIB)
