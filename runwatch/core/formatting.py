"""How a quantity is written for people."""

GIB = 2**30


def duration(seconds: float) -> str:
    """Two units at most: `42s`, `3m 05s`, `1h 05m`, `2d 4h`."""
    if 0 < seconds < 9.95:
        return f"{seconds:.1f}".removesuffix(".0") + "s"
    whole = round(seconds)
    if whole < 60:
        return f"{whole}s"
    if whole < 600:
        return f"{whole // 60}m {whole % 60:02}s"
    minutes = round(whole / 60)
    if minutes < 60:
        return f"{minutes}m"
    if minutes < 24 * 60:
        return f"{minutes // 60}h {minutes % 60:02}m"
    hours = round(minutes / 60)
    return f"{hours // 24:,}d {hours % 24}h"


def gibibytes(size_bytes: float) -> str:
    return f"{size_bytes / GIB:,.{1 if abs(size_bytes) >= GIB else 2}f} GiB"


def count(number: float) -> str:
    """A step or another counter: in full while it is short enough to read."""
    for limit, size, suffix in ((1e12, 1e12, "T"), (1e9, 1e9, "B"), (1e8, 1e6, "M")):
        if 1e15 > abs(number) >= limit:
            return f"{number / size:.4g}{suffix}"
    if abs(number) < 1e15 and (abs(number) >= 1000 or float(number).is_integer()):
        return f"{number:,.0f}"
    return f"{number:.4g}"


def value(number: float) -> str:
    """A metric, to four significant digits."""
    if 1000 <= abs(number) < 1e15:
        return count(number)
    if number and not 1e-3 <= abs(number) < 1000:
        mantissa, _, exponent = f"{number:.2e}".partition("e")
        return f"{mantissa.rstrip('0').rstrip('.')}e{int(exponent)}" if exponent else mantissa
    return f"{number:.4g}"


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
