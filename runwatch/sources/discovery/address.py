"""Whether an argument names a path on this machine or `HOST:PATH`."""

import os
import re
from glob import iglob

from runwatch.core.errors import UsageError

_REMOTE = re.compile(r"((?:\w[\w.@-]*@)?(?:\w[\w.-]*|\[[\w:.%]+\])):(.*)", re.DOTALL)


def host_and_path(source: str) -> tuple[str | None, str]:
    """As `scp` reads it, except that a local file of that very name comes first."""
    if not source or "\0" in source:
        raise UsageError(f"{source!r} is no path")
    remote = _REMOTE.fullmatch(source)
    if not remote or os.path.lexists(source) or any(iglob(source)):
        return None, os.path.expanduser(source)
    host, path = remote.groups()
    if path.startswith("//"):
        raise UsageError(f"{source}: URLs are not read; for a remote file write HOST:PATH")
    return host, "." if path in ("", "~", "~/") else path.removeprefix("~/")
