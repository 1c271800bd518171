"""What each kind of line is, judged by how it recurs. The first rule that fits decides."""

from collections import Counter
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import groupby, permutations, product
from typing import NamedTuple

import numpy as np

from runwatch.core.arrays import differences, has_all, has_any
from runwatch.core.line_kinds import Doubt, LineKind
from runwatch.core.names.made_up_keys import BAR, BARE_COUNT, is_nameless, total_key
from runwatch.core.names.patterns import (
    is_marked_training,
    is_training_loss,
    meaning_of,
    without_best,
)
from runwatch.core.names.quantities import COUNTERS, RESULTS, SCORES, Quantity, Variant
from runwatch.core.names.words import EVALUATION_WORDS, WHOLE_WORDS, words_of
from runwatch.run.decide.epochs import validation_lengths
from runwatch.run.store.column import SAMPLE
from runwatch.run.store.evidence import Evidence
from runwatch.run.store.extract import Change

FEWEST_RECURRENCES = 3
# A doubted kind gives a curve beside an undoubted one only if it is this many times as common.
_OUTNUMBERS = 20
_TURNS_COMPARED = 8
_MOSTLY = 0.8
_NO_CURVES = (Doubt.AFTER_THE_END, Doubt.LOADING_BAR)
_MAY_NAME_A_BEST = (Doubt.LOOKS_BACK, Doubt.AFTER_THE_END, Doubt.SENTENCE)
_MAY_COUNT = frozenset({*COUNTERS, Quantity.TOTAL_STEPS})


class Choice(NamedTuple):
    change: Change
    reason: str


def choose_kinds(evidence: Evidence, named_keys: Collection[str]) -> dict[float, Choice]:
    """Only the kinds that are read otherwise than they were parsed, by their codes."""
    chosen: dict[float, Choice] = {}
    if not evidence.kind_rows:
        return chosen
    for rule in (_named(evidence, named_keys), _recurring(evidence)):
        chosen = dict(rule) | chosen
    promoted = [len(evidence.kind_rows[code]) for code in chosen]
    for rule in (
        _counting(evidence, promoted),
        _bare_epochs(evidence),
        _only_the_best(evidence),
        _twins(evidence),
        _parts(evidence),
        _summaries(evidence),
        _unmarked_evaluation(evidence),
        _shorter_rounds(evidence),
    ):
        chosen = dict(rule) | chosen
    return chosen or dict(_lone_bar(evidence))


def _kinds(evidence: Evidence, fewest: int = 1) -> Iterator[tuple[float, LineKind]]:
    for code, rows in evidence.kind_rows.items():
        if len(rows) >= fewest:
            yield code, evidence.kinds[code]


def _records(evidence: Evidence, fewest: int = 1) -> Iterator[tuple[float, LineKind]]:
    """The kinds that are in no doubt, which are few."""
    for code in evidence.record_codes:
        if len(evidence.kind_rows[code]) >= fewest:
            yield code, evidence.kinds[code]


def _as_record(kind: LineKind, *unnamed: str) -> Change:
    return Change((*(key for key, _ in kind.spare if not is_nameless(key)), *unnamed))


def _named(evidence: Evidence, named_keys: Collection[str]) -> Iterator[tuple[float, Choice]]:
    wanted = {words_of(key) for key in named_keys}
    for code, kind in _kinds(evidence) if wanted else ():
        if keys := [key for key, _ in kind.spare if words_of(key) in wanted]:
            # The same name in a dump of settings is no point of the curve.
            is_dump = kind.doubt is Doubt.SETTINGS and len(evidence.kind_rows[code]) == 1
            if not is_dump and kind.doubt is not Doubt.AFTER_THE_END:
                yield code, Choice(_as_record(kind, *keys), "it holds a key that was given a role")


@lru_cache(maxsize=8192)
def _results_in(kind: LineKind) -> list[tuple[int, tuple[bool, bool]]]:
    """The slots of its losses and scores, each with its sort."""
    return [
        (slot, _sort_of(key))
        for slot, (key, _) in enumerate(kind.spare)
        if (meaning := meaning_of(key)).quantity in RESULTS
        if meaning.variant is not Variant.PART
        or not kind.label
        or meaning.evaluation
        or "loss" in words_of(key)
    ]


def _sort_of(key: str) -> tuple[bool, bool]:
    """Whether it is a loss, and whether it is of held-out data."""
    meaning = meaning_of(key)
    return meaning.quantity is Quantity.LOSS, meaning.evaluation is not None


def _recurring(evidence: Evidence) -> Iterator[tuple[float, Choice]]:
    """A doubted kind is a record if a result in it changes, and no other line offers its like."""
    offered: dict[tuple[bool, bool], int] = {}
    for key in evidence.keys_among(RESULTS):
        sort = _sort_of(key)
        offered[sort] = max(offered.get(sort, 0), len(evidence.columns[key]))
    for code, kind in _kinds(evidence, FEWEST_RECURRENCES):
        if kind.doubt is None or kind.doubt in _NO_CURVES:
            continue
        # Rounded down to a power of two, so that the answer seldom changes while the log grows.
        count = 1 << len(evidence.kind_rows[code]).bit_length() - 1
        for slot, sort in _results_in(kind):
            # What only repeats a best value, or names a bare score, adds little to any record.
            is_weak = kind.doubt in (Doubt.LOOKS_BACK, Doubt.SETTINGS) and not sort[1]
            is_weak |= sort == (False, False)
            rivals = max(offered.values(), default=0) if is_weak else offered.get(sort, 0)
            if count > _OUTNUMBERS * rivals or (rivals == 1 and not is_weak):
                values = evidence.spare_values(code, slot, slice(SAMPLE))
                if has_any(values != values[0]):
                    reason = f"it recurs, and its {kind.spare[slot][0]} changes"
                    yield code, Choice(_as_record(kind), reason)
                    break


def _counting(evidence: Evidence, promoted: list[int]) -> Iterator[tuple[float, Choice]]:
    """Where no record has a counter, a line that keeps counting up is theirs."""
    if any(evidence.columns[key].varies for key in evidence.keys_among(COUNTERS)):
        return
    results = promoted + [len(evidence.columns[key]) for key in evidence.keys_among(RESULTS)]
    for code, kind in _kinds(evidence, FEWEST_RECURRENCES) if results else ():
        for slot, (key, _) in enumerate(kind.spare if kind.doubt not in _NO_CURVES else ()):
            is_counter = meaning_of(key).quantity in _MAY_COUNT and key != BAR
            if is_counter and 2 * len(evidence.kind_rows[code]) >= min(max(results), SAMPLE):
                changes = differences(evidence.spare_values(code, slot, slice(SAMPLE)))
                if (changes > 0).mean() > _MOSTLY:
                    yield code, Choice(Change((key, total_key(key))), f"its {key} keeps rising")
                    return


def _bare_epochs(evidence: Evidence) -> Iterator[tuple[float, Choice]]:
    """An `n/N` with no name counts epochs if each count has an evaluation or a bar of its own."""
    counts = evidence.columns.get(BARE_COUNT)
    if not counts or evidence.keys(Quantity.EPOCH):
        return
    kinds = [(code, kind) for code, kind in _records(evidence) if BARE_COUNT in kind.keys]
    values, rows = counts.values[:_TURNS_COMPARED], counts.rows[:_TURNS_COMPARED]
    rises = differences(values)
    if not all(kind.has_bare_count for _, kind in kinds) or set(rises.tolist()) != {1}:
        return
    held_out = (k for k in evidence.keys_among(RESULTS) if meaning_of(k).evaluation)
    marks = [evidence.columns[key].rows for key in held_out]
    if bar := evidence.columns.get(BAR):
        marks.append(bar.rows[bar.turns()[1]])
    if any(differences(each.searchsorted(rows)).all() for each in marks):
        for code, _ in kinds:
            yield code, Choice(Change(counts_epochs=True), "its bare count is that of the epochs")


def _only_the_best(evidence: Evidence) -> Iterator[tuple[float, Choice]]:
    """A log may name its score only when it speaks of the best."""
    keys = evidence.keys_among(RESULTS)
    if not all(map(is_training_loss, keys)):
        return
    for code, kind in _kinds(evidence, 1 if evidence.keys(Quantity.LOSS) else FEWEST_RECURRENCES):
        if kind.doubt in _MAY_NAME_A_BEST:
            names = ((key, without_best(key)) for key, _ in kind.spare if not is_nameless(key))
            if best := tuple(key for key, rest in names if rest and not is_training_loss(rest)):
                yield code, Choice(Change(best), "no other line gives a score")


def _parts(evidence: Evidence) -> Iterator[tuple[float, Choice]]:
    """A score for each class or data set, on lines just after that for the whole."""
    groups: dict[tuple[str, ...], list[tuple[float, LineKind]]] = {}
    for code, kind in _records(evidence):
        if scores := _scores_with_no_counter(kind):
            groups.setdefault(scores, []).append((code, kind))
    for group in (group for group in groups.values() if len(group) > 1):
        whole, _ = next((e for e in group if WHOLE_WORDS & {*e[1].label.split()}), group[0])
        rows = evidence.kind_rows[whole][:_TURNS_COMPARED]
        for code, kind in group:
            label = " ".join(w for w in kind.label.split() if w not in EVALUATION_WORDS)
            is_near = np.abs(rows - evidence.kind_rows[code][0]).min() <= 2 * len(group)
            if code != whole and label and is_near and label != evidence.kinds[whole].label:
                yield (
                    code,
                    Choice(Change(prefix=label), "another kind gives its keys for the whole"),
                )


@lru_cache(maxsize=8192)
def _scores_with_no_counter(kind: LineKind) -> tuple[str, ...]:
    if any(meaning_of(key).quantity in COUNTERS for key in kind.keys):
        return ()
    return tuple(key for key in kind.keys if meaning_of(key).quantity in SCORES)[-1:]


def _summaries(evidence: Evidence) -> Iterator[tuple[float, Choice]]:
    """A score that mostly comes with its epoch is of something else where it comes without.

    Once a training, it sums that up. Again and again, with no loss, it is the validation's.
    """
    counted: Counter[str] = Counter()
    epochs = (evidence.columns[key] for key in evidence.keys(Quantity.EPOCH))
    trainings = 1 + max((len(each.turns()[1]) for each in epochs), default=0)
    for code, kind in _records(evidence, 2):
        if any(meaning_of(key).quantity is Quantity.EPOCH for key in kind.keys):
            counted.update(dict.fromkeys(kind.keys, len(evidence.kind_rows[code])))
    for code, kind in _records(evidence) if counted else ():
        keys = _scores_with_no_counter(kind)
        if keys and counted[keys[0]] >= 2 * (count := len(evidence.kind_rows[code])):
            is_marked = meaning_of(keys[0]).evaluation or _speaks_of_training(kind)
            is_plain = not (is_marked or any(map(is_training_loss, kind.keys)))
            prefix = "val" if is_plain and count > 2 * trainings else "final"
            yield code, Choice(Change(prefix=prefix), "its score comes with an epoch elsewhere")


def _speaks_of_training(kind: LineKind) -> bool:
    return any(map(is_marked_training, (kind.label, *kind.keys)))


def _with_a_loss(evidence: Evidence) -> list[tuple[float, LineKind]]:
    kinds = _records(evidence, 2)
    return [(code, kind) for code, kind in kinds if any(map(is_training_loss, kind.keys))]


def _take_turns(evidence: Evidence, first: float, second: float) -> bool:
    ones, others = (evidence.kind_rows[code][:_TURNS_COMPARED] for code in (first, second))
    count = min(len(ones), len(others))
    is_ordered = has_all(ones[:count] < others[:count]) and has_all(
        others[: count - 1] < ones[1:count]
    )
    return bool(is_ordered) and 0 <= len(ones) - len(others) <= 1


def _twins(evidence: Evidence) -> Iterator[tuple[float, Choice]]:
    """Two networks that log one name at the same steps, as `[G]` and `[D]`."""
    labelled = sorted((e for e in _with_a_loss(evidence) if e[1].label), key=lambda e: e[1].keys)
    for keys, group in groupby(labelled, key=lambda each: each[1].keys):
        twins = list(group)
        counters = [key for key in keys if meaning_of(key).quantity in COUNTERS]
        if len(twins) != 2 or not counters or not _take_turns(evidence, twins[0][0], twins[1][0]):
            continue
        rows = [evidence.kind_rows[code][:2] for code, _ in twins]
        columns = (evidence.columns[key] for key in counters if key in evidence.columns)
        if all(np.array_equal(each.latest(rows[0]), each.latest(rows[1])) for each in columns):
            for code, kind in twins:
                yield code, Choice(Change(prefix=kind.label), "another kind has the same keys")


def _unmarked_evaluation(evidence: Evidence) -> Iterator[tuple[float, Choice]]:
    """A plain `loss` that answers each `train loss` is the validation's."""
    if not all(map(is_training_loss, evidence.keys(Quantity.LOSS))):
        return
    marked: list[float] = []
    plain: list[float] = []
    for code, kind in _with_a_loss(evidence)[:_TURNS_COMPARED]:
        (marked if _speaks_of_training(kind) else plain).append(code)
    for first, second in product(marked, plain):
        has_score = any(meaning_of(key).quantity in SCORES for key in evidence.kinds[second].keys)
        is_before = has_score and _take_turns(evidence, second, first)
        if is_before or _take_turns(evidence, first, second):
            yield second, Choice(Change(prefix="val"), "it answers each line of training")
    for first, second in permutations(plain, 2) if not marked else ():
        ones, others = (evidence.kinds[code].keys for code in (first, second))
        adds_a_score = any(meaning_of(key).quantity in SCORES for key in {*others} - {*ones})
        has_same_loss = any(map(is_training_loss, {*ones} & {*others}))
        if adds_a_score and has_same_loss and _take_turns(evidence, first, second):
            yield (
                second,
                Choice(Change(prefix="val"), "it answers each line of training with a score"),
            )


def _shorter_rounds(evidence: Evidence) -> Iterator[tuple[float, Choice]]:
    """Training and validation may print the very same line, and differ only in their batches."""
    if not all(map(is_training_loss, evidence.keys(Quantity.LOSS))):
        return
    for key in evidence.training_keys(Quantity.STEP):
        if total_key(key) not in evidence.columns or not evidence.keys(Quantity.EPOCH):
            continue
        if lengths := validation_lengths(evidence, key, within_epochs=True):
            change = Change(prefix="val", counter=key, lengths=lengths)
            for code, kind in _kinds(evidence):
                if total_key(key) in kind.keys and any(map(is_training_loss, kind.keys)):
                    yield code, Choice(change, "its shorter rounds are the validation's")


def _lone_bar(evidence: Evidence) -> Iterator[tuple[float, Choice]]:
    """A job that prints nothing but bars is as far along as its latest one."""
    if any(evidence.keys(quantity) for quantity in RESULTS | COUNTERS):
        return
    bars = [
        (int(evidence.kind_rows[code][-1]), code, kind)
        for code, kind in _kinds(evidence, 2)
        if kind.doubt is Doubt.OTHER_BAR and {BAR, total_key(BAR)} & {key for key, _ in kind.spare}
    ]
    if bars:
        _, code, kind = max(bars, key=lambda bar: bar[0])
        yield code, Choice(_as_record(kind), "it is the latest bar, and the log has no record")
