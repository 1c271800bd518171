"""Which keys are the loss, the score, the learning rate and the memory."""

import re
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import replace

import numpy as np

from runwatch.core.arrays import differences
from runwatch.core.names.made_up_keys import UNNAMED_RESULT
from runwatch.core.names.patterns import (
    counts_episodes,
    is_marked_training,
    meaning_of,
    without_best,
)
from runwatch.core.names.quantities import COUNTERS, Quantity, Variant
from runwatch.core.names.words import EVALUATION_WORDS, WHOLE_WORDS, words_of
from runwatch.core.roles import Role, RoleKey
from runwatch.core.units import BYTES, memory_unit_in
from runwatch.parsers.config_lines import DECIMAL_MEMORY
from runwatch.parsers.framework import Format
from runwatch.run.store.column import SAMPLE
from runwatch.run.store.table import Table

# A key with the better name still loses to one that is this many times as common.
_RARE = 50
_ESTABLISHED = 20
_MANY_PARTS = 3
_MANY_BATCHES = 4
_MOST_UNKNOWN = 32
_VAGUE_NAMES = ((UNNAMED_RESULT,), ("total",))
_GPU_WORDS = frozenset(
    {"gpu", "gpumem", "vram", "cuda", "peak", "max", "reserved", "allocated", "alloc"}
)
_V_SCORE = re.compile(r"(?i)v[ _]?(?:acc|f1|auc)")
_MOST_GIB, _MOST_MIB = 300, 300_000


def given_roles(
    table: Table, wanted: Mapping[Role, str], framework: Format | None
) -> dict[Role, RoleKey]:
    """The roles that the user or the framework has settled, as far as the log has the keys."""
    given = {
        role: RoleKey(key, f"as {framework.name} logs it")
        for role, key in (framework.roles.items() if framework else ())
        if framework and key in table.columns
    }
    for role, name in wanted.items():
        if key := key_spelt(table, name):
            given[role] = RoleKey(key, "set by --map", is_given=True)
    return given


def key_spelt(table: Table, name: str) -> str | None:
    """The key of this name, in whatever case and spacing."""
    if name in table.columns:
        return name
    return next((key for key in table.columns if words_of(key) == words_of(name)), None)


def value_roles(
    table: Table, given: Mapping[Role, RoleKey], framework: Format | None, final: Set[str]
) -> dict[Role, RoleKey]:
    """`final` holds the keys of test results, which play no role."""
    taken = {role_key.key for role_key in given.values()} | final
    losses = [key for key in table.keys(Quantity.LOSS) if key not in taken]
    held_out = [key for key in losses if _is_evaluation(table, key)]
    trained = [key for key in _current(table, losses) if key not in held_out]
    loss = best_of(table, _without_sums(table, trained))
    rates = table.keys(Quantity.LR)
    if loss and len(rates) > 1:
        rows = table.columns[loss].sampled_rows()
        rates = [key for key in rates if table.columns[key].covers(rows)] or rates
    unnamed = _unknown_results(table, has_fallen=True)
    if loss and words_of(unnamed[1] or "")[1:] != (UNNAMED_RESULT,):
        unnamed = None, None
    held_out = _once_each_time(table, [*held_out, *filter(None, unnamed[1:])])
    chosen = {
        Role.LOSS: loss or unnamed[0],
        Role.EVAL_LOSS: best_of(table, [k for k in held_out if k != unnamed[1]]) or unnamed[1],
        Role.LR: best_of(table, rates),
        Role.GRAD_NORM: best_of(table, table.keys(Quantity.GRAD_NORM)),
        Role.TOKENS: best_of(table, (k for k in table.keys(Quantity.TOKENS) if adds_up(table, k))),
        Role.MEMORY: best_of(table, table.keys(Quantity.MEMORY), may_be_rare=True),
    }
    roles = {role: RoleKey(key, _reason(table, key)) for role, key in chosen.items() if key}
    roles |= given
    if score := given.get(Role.SCORE) or _score(table, roles.get(Role.EVAL_LOSS), final):
        roles[Role.SCORE] = score
    if (memory := roles.pop(Role.MEMORY, None)) and (memory := in_bytes(table, memory, framework)):
        roles[Role.MEMORY] = memory
    return roles


def _unknown_pairs(table: Table) -> Iterator[tuple[str, str | None]]:
    """Keys of no known meaning that the training has, each with its twin on held-out data."""
    keys = table.keys(Quantity.OTHER)[:_MOST_UNKNOWN]
    keys = [key for key in keys if _may_be_paired(key)]
    keys = [key for key in keys if not table.columns[key].is_whole_numbers()]  # sizes of the data
    held_out = {words_of(k)[1:]: k for k in reversed(keys) if meaning_of(k).evaluation}
    for key in keys:
        words = words_of(key)
        name = words[1:] if is_marked_training(key) else words
        if name in _VAGUE_NAMES or (name != words and name in held_out):
            yield key, held_out.get(name)


def _may_be_paired(key: str) -> bool:
    is_of_a_phase = meaning_of(key).evaluation or is_marked_training(key)
    return bool(is_of_a_phase) or words_of(key) in _VAGUE_NAMES


def _unknown_results(table: Table, has_fallen: bool) -> tuple[str | None, str | None]:
    """`train 2.6 val 2.7` is a loss if it has fallen, which no score does, and else a score."""
    for trained, held_out in _unknown_pairs(table):
        column = table.columns[trained]
        change = column.values[-1] - column.values[0]
        has_risen = change > 0 and words_of(trained)[1:] == (UNNAMED_RESULT,)
        if change < 0 if has_fallen else has_risen:
            return trained, held_out
    return None, None


def _current(table: Table, keys: list[str]) -> list[str]:
    """Without those that had ceased before another began, as when a later launch renames them."""
    columns = [table.columns[key] for key in keys]
    began = max((each.rows[0] for each in columns if len(each) >= _ESTABLISHED), default=0)
    return [key for key, column in zip(keys, columns, strict=True) if column.rows[-1] >= began]


def _without_sums(table: Table, keys: list[str]) -> list[str]:
    """A `total loss` that comes once for many of a plain loss adds up the batches of an epoch."""
    main = (table.columns[key] for key in keys if meaning_of(key).variant is Variant.MAIN)
    most = max(map(len, main), default=0)
    return [
        key
        for key in keys
        if "total" not in words_of(key) or _MANY_BATCHES * len(table.columns[key]) > most
    ]


def best_of(table: Table, keys: Iterable[str], may_be_rare: bool = False) -> str | None:
    """The best named of the keys that are not rare; of those, the most common and the first."""
    if len(keys := list(keys)) < 2:
        return keys[0] if keys else None
    counts = {key: len(table.columns[key]) for key in keys}
    most = max(counts.values())
    plain_names = set(map(words_of, counts))

    def merit(key: str) -> tuple[bool, int, bool, int, int, bool]:
        quantity, preference, _, evaluation = meaning_of(key)
        phase = EVALUATION_WORDS.index(evaluation) if evaluation else -1
        if evaluation:  # the figure of the whole set, rather than that of one batch
            preference += "step" in words_of(key)
            preference -= 2 * (_without_average(key) in plain_names)
        is_stuck = most > 2 and not table.columns[key].varies and not may_be_rare
        # Keys that are logged together differ by one while a line is on its way.
        is_rare = counts[key] * _RARE < most and not may_be_rare
        is_of_a_class = quantity is Quantity.SCORE and WHOLE_WORDS.isdisjoint(words_of(key))
        return is_rare, preference, is_stuck, phase, -((counts[key] + 1) * 2 > most), is_of_a_class

    return min(counts, key=merit)


def _without_average(key: str) -> tuple[str, ...] | None:
    words = words_of(key)
    return words[:-1] if words[-1:] in (("avg",), ("average",)) else None


def adds_up(table: Table, key: str) -> bool:
    """Whether a key is a running total, rather than the amount in one step."""
    values = table.columns[key].recent()
    changes = differences(values)
    rises, falls = int(np.count_nonzero(changes > 0)), int(np.count_nonzero(changes < 0))
    if len(values) < 6:
        return rises > 0 == falls and values[-1] >= 1.5 * values[0]
    return rises > 0 and falls <= rises / 8


def in_bytes(table: Table, role_key: RoleKey, framework: Format | None) -> RoleKey | None:
    """With its unit; None where nothing tells what the unit is."""
    key, column = role_key.key, table.columns[role_key.key]
    unit = column.unit or memory_unit_in(key) or (framework.units.get(key) if framework else None)
    values, reason = column.recent(), role_key.reason
    largest = float(values.max(initial=0))
    if unit is None:
        reason += "; its unit is guessed from its size"
        if largest > 100 * _MOST_MIB:
            unit = "bytes"
        elif _MOST_GIB < largest < _MOST_MIB:
            unit = "MiB"
        elif largest < _MOST_GIB and (role_key.is_given or _GPU_WORDS & {*words_of(key)}):
            unit = "GiB"
    if unit is None or unit.lower() not in BYTES:
        return None
    scale = BYTES[unit.lower()]
    decimal = 1e9 if scale > 2**20 else 1e6
    if unit.lower() == "g" and DECIMAL_MEMORY in table.stated.traits:
        reason += "; this version counts in powers of ten"
        return replace(role_key, reason=reason, unit="GB", scale=decimal)
    if unit.lower() in ("gb", "mb") and _is_decimal(values, decimal, scale):
        reason += "; its digits show powers of ten"
        return replace(role_key, reason=reason, unit=unit.upper(), scale=decimal)
    names = {1.0: "bytes", 2.0**10: "KiB", 2.0**20: "MiB", 2.0**30: "GiB", 1e9: "GB"}
    return replace(role_key, reason=reason, unit=names.get(scale, unit), scale=scale)


def _is_decimal(values: np.ndarray, decimal: float, binary: float) -> bool:
    """An allocator counts in blocks of 512 bytes, which an unrounded figure gives away."""

    def fits(scale: float) -> bool:
        blocks = values * scale / 512
        return bool((np.abs(blocks - np.round(blocks)) < 1e-4).all())

    is_unrounded = (np.abs(values * 1e4 - np.round(values * 1e4)) > 1e-6).any()
    return bool(is_unrounded) and fits(decimal) and not fits(binary)


def _is_evaluation(table: Table, key: str) -> bool:
    """`v_loss` is a validation loss where other keys come in such pairs, else a value loss."""
    if meaning_of(key).evaluation:
        return True
    if words_of(key)[:1] != ("v",):
        return False
    twins = sum(k.startswith("v_") and k[2:] in table.columns for k in table.columns)
    return twins > 1 or any(_V_SCORE.match(k) for k in table.keys(Quantity.SCORE))


def rewards(table: Table) -> list[str]:
    """Without the one `return 1` of a script that prints its own source."""
    most = max((len(table.columns[key]) for key in table.keys(Quantity.LOSS)), default=0)
    keys = table.keys(Quantity.REWARD)
    return [
        key
        for key in keys
        if table.columns[key].varies or most < _RARE or len(table.columns[key]) > 2
    ]


def _score(table: Table, eval_loss: RoleKey | None, final: Set[str]) -> RoleKey | None:
    """By names alone, on held-out data where the log has any."""
    gains, scores, errors = (
        [key for key in keys if key not in final]
        for keys in (rewards(table), table.keys(Quantity.SCORE), table.keys(Quantity.ERROR))
    )
    # Among the many parts of a detector's loss, a bare `acc` is that of one of its heads.
    if sum(meaning_of(k).variant is Variant.PART for k in table.keys(Quantity.LOSS)) >= _MANY_PARTS:
        scores = [k for k in scores if meaning_of(k).evaluation or words_of(k)[-1] != "acc"]
    gains = _episodes_sums(table, gains) or [k for k in gains if _is_counted(table, k)] or gains
    unmarked = [key for key in scores if not is_marked_training(key)]
    unmarked = [key for key in unmarked if not _is_the_trainings(table, key)] or unmarked
    main = [key for key in unmarked if meaning_of(key).variant is Variant.MAIN]
    held_out = _once_each_time(table, _held_out(scores))
    plain_gains = [key for key in gains if meaning_of(key).preference == 0]
    if eval_loss:  # then other rewards are those of a model of preferences
        gains = plain_gains
    elif any(map(counts_episodes, table.keys(Quantity.STEP))):
        gains = plain_gains or [key for key in scores if words_of(key)[-1] == "score"] or gains
    rates = [key for key in _held_out(errors) if meaning_of(key).variant is Variant.MAIN]
    for keys in (_held_out(gains), gains, held_out, rates, main if eval_loss else unmarked):
        if key := best_of(table, keys):
            return RoleKey(key, _reason(table, key))
    # Beside a loss that has a name, and only there, a rise is no sign of a loss gone wrong.
    if table.keys(Quantity.LOSS) and (key := _unknown_results(table, has_fallen=False)[1]):
        return RoleKey(key, "it has no name, and the training's rises")
    if eval_loss:
        return score_by_loss(eval_loss)
    key = best_of(table, _held_out(errors)) or best_of(table, scores) or best_of(table, errors)
    key = key or next((key for key in reversed(table.columns) if _is_a_best(table, key)), None)
    return RoleKey(key, _reason(table, key)) if key else None


def score_by_loss(eval_loss: RoleKey) -> RoleKey:
    """Its name may not say that it is a loss."""
    direction = None if meaning_of(eval_loss.key).quantity is Quantity.LOSS else False
    return RoleKey(eval_loss.key, "the log has no reward or accuracy", higher_is_better=direction)


def _episodes_sums(table: Table, gains: list[str]) -> list[str]:
    """Where a bare `reward` comes for each move, those that add it up."""
    moves = max((len(table.columns[k]) for k in gains if words_of(k) == ("reward",)), default=0)
    sums = (key for key in gains if {"total", "episode", "ep"} & {*words_of(key)})
    return [key for key in sums if moves >= 2 * len(table.columns[key]) > 2]


def _is_the_trainings(table: Table, key: str) -> bool:
    """As the `acc` of `train loss 0.5 acc 0.9`."""
    if len(words_of(key)) != 1:
        return False
    rows = table.columns[key].sampled_rows()
    losses = [each for each in table.keys(Quantity.LOSS) if table.columns[each].covers(rows)]
    return bool(losses) and all(map(is_marked_training, losses))


def _is_counted(table: Table, key: str) -> bool:
    """Whether its lines say where the training stands."""
    counters = (k for quantity in (*COUNTERS, Quantity.TOTAL_STEPS) for k in table.keys(quantity))
    return any(table.columns[k].covers(table.columns[key].sampled_rows()) for k in counters)


def _once_each_time(table: Table, keys: list[str]) -> list[str]:
    """Without those that come in long runs, as for each class, beside one that does not."""
    most_runs = min(
        (len(table.columns[key]) for key in keys if len(table.columns[key]) > 2), default=0
    )

    def comes_in_runs(key: str) -> bool:
        column = table.columns[key]
        if not len(column) >= 4 * most_runs > 0:
            return False
        adjacent = int(np.count_nonzero(differences(column.rows[-SAMPLE:]) == 1))
        return 2 * adjacent > min(len(column), SAMPLE)

    single = [key for key in keys if not comes_in_runs(key)]
    return single if any(meaning_of(key).variant is not Variant.PART for key in single) else keys


def _is_a_best(table: Table, key: str) -> bool:
    """One that is given before the first epoch is about the data."""
    epochs = (table.columns[each].rows[0] for each in table.keys(Quantity.EPOCH))
    return bool(without_best(key)) and table.columns[key].rows[-1] >= min(epochs, default=0)


def _held_out(keys: list[str]) -> list[str]:
    return [key for key in keys if meaning_of(key).evaluation]


def _reason(table: Table, key: str) -> str:
    if (quantity := meaning_of(key).quantity) is Quantity.OTHER and not without_best(key):
        return "its name is not known, and the training's falls"
    rivals = len(table.keys(quantity))
    return "by its name" if rivals == 1 else f"by its name, the likeliest of {rivals} such keys"
