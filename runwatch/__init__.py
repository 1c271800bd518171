"""A terminal dashboard for machine-learning jobs. `read` gives a log's figures to Python."""

from importlib import import_module
from typing import TYPE_CHECKING

from runwatch.core.version import VERSION

if TYPE_CHECKING:
    from runwatch.api import read, read_all
    from runwatch.core.axes import Axis
    from runwatch.core.errors import UsageError
    from runwatch.core.roles import Role
    from runwatch.core.series import Series
    from runwatch.core.snapshot import RunSnapshot, Stage, State

__all__ = [
    "Axis",
    "Role",
    "RunSnapshot",
    "Series",
    "Stage",
    "State",
    "UsageError",
    "read",
    "read_all",
]
__version__ = VERSION

# Imported on first use, so that the command decides how numpy is loaded.
_HOMES = {
    "Axis": "core.axes",
    "Role": "core.roles",
    "RunSnapshot": "core.snapshot",
    "Series": "core.series",
    "Stage": "core.snapshot",
    "State": "core.snapshot",
    "UsageError": "core.errors",
    "read": "api",
    "read_all": "api",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'runwatch' has no attribute {name!r}")
        return getattr(import_module(f"runwatch.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
