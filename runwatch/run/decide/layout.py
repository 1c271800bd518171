"""The one place where keys get their roles, from their names and from how their values behave."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from runwatch.core.names.made_up_keys import BAR
from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.quantities import Quantity
from runwatch.core.options import Options
from runwatch.core.roles import Role, RoleKey
from runwatch.core.units import SECONDS, Unit
from runwatch.parsers.formats import all_formats, format_named, format_of_keys
from runwatch.parsers.framework import Format
from runwatch.run.decide.clock import ClockKind, Timing, choose_timing
from runwatch.run.decide.closing import closing_row, final_keys
from runwatch.run.decide.counter import Counting, Mode, choose_counting
from runwatch.run.decide.roles import given_roles, value_roles
from runwatch.run.store.table import Table


@dataclass(frozen=True)
class Layout:
    """While two layouts are equal, the records that were placed by one stay where they are."""

    counting: Counting
    timing: Timing | None
    tokens: str | None
    memory: str | None
    closing_row: int | None  # records from here on follow the end of the training
    final_keys: frozenset[str]  # results that came only after it
    roles: Mapping[Role, RoleKey] = field(compare=False)
    framework: Format | None = field(compare=False)

    def key(self, role: Role) -> str | None:
        return self.roles[role].key if role in self.roles else None


def lay_out(table: Table, options: Options) -> Layout:
    framework = format_named(options.format) or _framework(table)
    given = given_roles(table, options.role_keys, framework)
    closed_at = closing_row(table)
    final = final_keys(table, closed_at) - {role.key for role in given.values()}
    roles = value_roles(table, given, framework, final)
    counting = choose_counting(table, roles, framework)
    timing = choose_timing(table, counting, given.get(Role.CLOCK), framework)
    if counting.step:
        roles.setdefault(Role.STEP, RoleKey(counting.step, _step_reason(counting)))
    if counting.epoch:
        roles.setdefault(Role.EPOCH, RoleKey(counting.epoch, "by its name"))
    clock = roles.pop(Role.CLOCK, None)
    if timing and timing.kind is not ClockKind.ARRIVAL:
        reason = clock.reason if clock and clock.key == timing.key else timing.kind.value
        unit = next((name for name, size in SECONDS.items() if size == timing.scale), None)
        unit = None if timing.kind is ClockKind.RATE else unit
        roles[Role.CLOCK] = RoleKey(timing.key, reason, unit, timing.scale)
    tokens, memory = (roles[r].key if r in roles else None for r in (Role.TOKENS, Role.MEMORY))
    return Layout(counting, timing, tokens, memory, closed_at, final, roles, framework)


def _framework(table: Table) -> Format | None:
    seen = (each for each in all_formats() if each.name in table.formats)
    by_lines = max(seen, key=lambda each: table.formats[each.name], default=None)
    # One line can look like any framework's by chance.
    is_common = by_lines and table.formats[by_lines.name] * 1000 > len(table)
    return by_lines if is_common else format_of_keys(table.columns)


def _step_reason(counting: Counting) -> str:
    assert counting.step
    reason = "the count of the progress bar" if counting.step == BAR else "by its name"
    if counting.mode is Mode.STEPS_IN_EPOCHS:
        guessed = "" if counting.epoch_length_is_stated else "~"
        return (
            f"{reason}; it starts again each epoch, of {guessed}{counting.epoch_length:,.0f} steps"
        )
    if counting.unit is not Unit.STEP and meaning_of(counting.step).quantity is Quantity.STEP:
        return f"{reason}; it counts {counting.unit}s"
    return reason
