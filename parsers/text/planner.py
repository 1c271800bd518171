"""Works out how to read a shape of line."""

import re
from functools import lru_cache

from runwatch.core.exits import own_note
from runwatch.core.line_kinds import Doubt
from runwatch.core.names.made_up_keys import BAR, BAR_REMAINING, EPOCHS_DONE, total_key
from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.quantities import COUNTERS, RESULTS, Quantity
from runwatch.core.names.words import (
    COMMON_COUNTER_WORDS,
    EVALUATION_WORDS,
    MARKER_WORDS,
    TRAINING_OR_EVALUATION,
    TRAINING_WORDS,
    words_of,
)
from runwatch.core.notes import FATAL, TROUBLES, NoteKind
from runwatch.core.samples import is_sentence
from runwatch.parsers.formats import format_of_line
from runwatch.parsers.framework import Format
from runwatch.parsers.json.objects import OBJECT_MARK
from runwatch.parsers.text.bars import BAR_BITS, Bar, split_bar, without_keras_bar
from runwatch.parsers.text.columns import Header, as_pairs, header_of
from runwatch.parsers.text.doubts import MOST_STRAY_WORDS, Use, use_of
from runwatch.parsers.text.hardware import HARDWARE_BITS
from runwatch.parsers.text.notes import NOTE_BITS, SIGN_BITS, note_kind, signs_in
from runwatch.parsers.text.pairs import Pairs, is_mere_words, read_pairs
from runwatch.parsers.text.plan import Gist, Plan
from runwatch.parsers.text.prefix import Prefix, split_prefix
from runwatch.parsers.values.formula import Field
from runwatch.parsers.values.numbers import (
    DIGITS_AS_ZERO,
    masked,
    masked_pattern,
    met_in,
    sifted_pattern,
)

# A log of ever new shapes must not fill the memory.
MOST_PLANS = 20_000

_TRAINING_BAR_WORDS = TRAINING_WORDS | {
    *COMMON_COUNTER_WORDS,
    "epochs",
    "steps",
    "batch",
    "batches",
}
_LOADING = re.compile(
    r"\b(?:(?:down|up)?load|fetch|tokeniz|split|data|map\b|filter|shard|resolving|captur|pack)"
)
_BEST_HEADING = sifted_pattern(r"(?i)^\W*+best[ _](?:metrics|results|scores)(?: so far)?\W*$")
# The 3 and the 12 of `layer3.blocks.12.weight`, the 2 of `(fc2): Linear`, the 7 of `a7.pt`.
_LAYER_NUMBER = re.compile(
    rb"\d(?<=\S[A-Za-z._-]\d)(?<!rank\d)\d*+(?=[\d_]{0,40}+(?:\.[\w\0]|/[A-Za-z]|\): [A-Z]))"
)
_ZEROED_COUNT = re.compile(rf"\b(?:{'|'.join(MARKER_WORDS)})[-_]?0")
# Two spaces say as much as more, and one does beside a table's rule or in a list of numbers.
_PADDING = re.compile(rb"    *+")
_LESSER_PADDING = re.compile(rb"  (?:(?=\|)(?<!^  )|(?<=[^\n]\|  )|(?<=,  )(?=\0))")
_PROSE_WORDS = 9
_WORD = re.compile(r" [A-Za-z]{2}")
_MAY_HOLD_VALUES = masked_pattern(
    r"[=|{]|[a-z)'\"] ?:\W{0,4}#|#/#"
    r"|loss|acc|epoch|step|iter|reward|score|cost|eval|val(?!ue)|test|train"
)
# What a job says just before the traceback of an error that it has caught.
_GOES_ON = sifted_pattern(
    r"Exception ignored|(?:ERROR|WARN|[Ff]ailed).{0,200}\b(?:[Cc]ontinuing|[Ii]gnoring)\b"
)
_NO_PAIRS = Pairs([], [], [], [], [])
_NOT_OF_A_RECORD = (NoteKind.EVALUATION, NoteKind.LAUNCH, NoteKind.RESUME)


class Planner:
    """Prose is passed over, unless the user's own keys may be in it."""

    def __init__(self, reads_prose: bool = False, forced: Format | None = None) -> None:
        self._reads_prose = reads_prose
        self._forced = forced

    def plan(
        self, shape: bytes, evaluation: str | None = None, header: Header | None = None
    ) -> Plan:
        shape = _PADDING.sub(b"  ", shape)
        shape = _LESSER_PADDING.sub(b" ", shape)
        return _plan(shape, evaluation, header, self._reads_prose, self._forced)


@lru_cache(maxsize=MOST_PLANS)
def _plan(
    shape: bytes,
    evaluation: str | None,
    header: Header | None,
    reads_prose: bool,
    forced: Format | None,
) -> Plan:
    """All files share their plans, as the runs of one project print the same lines."""
    has_digits = shape.translate(DIGITS_AS_ZERO) != shape
    if has_digits and not reads_prose and (twin := _LAYER_NUMBER.sub(b"0", shape)) != shape:
        plan = _plan(twin, evaluation, header, reads_prose, forced)
        if _serves_its_twins(plan):
            return plan
    text = masked(shape)
    met = met_in(text)
    if own := own_note(text):
        gist = Gist(Use.DOUBTED, note=own)
    elif not reads_prose and _is_prose(text):
        prefix = split_prefix(text, met) if met & NOTE_BITS else Prefix("")
        gist = Gist(Use.DOUBTED, note=note_kind(prefix.message, prefix.level))
    else:
        gist = _gist_of(text, met, evaluation, header, format_of_line(text, forced))
    gist.hardware_clues = met & HARDWARE_BITS
    if met & _GOES_ON.bits and _GOES_ON.search(text):
        gist.ignores_error = gist.note not in FATAL
    if not (gist.fields or gist.nameless):
        return _plan_of_words(gist)
    gist.is_sentence = is_sentence(text)
    return Plan(gist)


# Most lines with no value of their own say nothing at all, or the same as many others.
_plan_of_words = lru_cache(maxsize=1024)(Plan)


@lru_cache(maxsize=256)
def _serves_its_twins(plan: Plan) -> bool:
    """A list of a model's layers has thousands of shapes, and no value that a layer names."""
    gist = plan.gist
    if not gist.doubt or gist.header or _ZEROED_COUNT.search(gist.label):
        return False
    keys = [each.key for each in gist.fields]
    return not any("0" in key or meaning_of(key).quantity in RESULTS for key in keys)


def _gist_of(
    text: str, met: int, evaluation: str | None, header: Header | None, framework: Format | None
) -> Gist:
    """`met` is of the whole text, as what cannot match in it cannot in a part."""
    if framework:
        met = met_in(text := framework.rewritten(text))
    prefix = split_prefix(text, met)
    message, may_be_a_bar = prefix.message, met & BAR_BITS
    if may_be_a_bar:
        message = without_keras_bar(message)
    if message.endswith(OBJECT_MARK):
        found = read_pairs(message).fields
        counters = (f for f in found if meaning_of(f.key).quantity in {*COUNTERS, Quantity.OF})
        return Gist(Use.ANNOTATION, tuple(counters), prefix=prefix.fields)
    note = note_kind(message, prefix.level) if met & NOTE_BITS else None
    if bar := may_be_a_bar and split_bar(message):
        gist = _gist_of_bar(bar, header)
    else:
        row = header and as_pairs(message, (*header, framework.columns) if framework else header)
        evaluation = prefix.evaluation or evaluation
        is_bare = not (row or evaluation) and is_mere_words(message, met)
        pairs = _NO_PAIRS if is_bare else read_pairs(row or message, evaluation)
        use = use_of(pairs, prefix, note)
        if row and use is not Use.COUNTED:
            use = Use.RESULT if pairs.has_result else Use.PLAIN
        gist = _gist_of_pairs(pairs, use, message, note)
        gist.is_row = bool(row)
        if met & _BEST_HEADING.bits and _BEST_HEADING.search(message):
            gist.evaluation, gist.sets_phase = "best", True  # what follows repeats earlier values
    settings = len(gist.fields) if gist.doubt is Doubt.SETTINGS else 0
    if (note in _NOT_OF_A_RECORD and gist.is_firm) or (settings > 1 and note not in TROUBLES):
        note = None
    if framework:
        gist.fields = framework.adjusted(gist.fields)
    gist.prefix, gist.note, gist.format = prefix.fields, note or gist.note, framework
    if met & SIGN_BITS and not (bar or settings > MOST_STRAY_WORDS or gist.note in TROUBLES):
        gist.signs = signs_in(message, gist.is_point)
    return gist


def _is_prose(text: str) -> bool:
    """A long line that names no value. Each has a shape of its own, so it has to be quick."""
    return (
        text.count(" ") > _PROSE_WORDS
        and len(_WORD.findall(text)) > _PROSE_WORDS
        and not _MAY_HOLD_VALUES.search(text.lower())
    )


def _gist_of_pairs(pairs: Pairs, found: Use | Doubt, message: str, note: NoteKind | None) -> Gist:
    gist = Gist(Use.DOUBTED, (), found) if isinstance(found, Doubt) else Gist(found)
    gist.evaluation = pairs.evaluation
    if pairs.fields or pairs.unnamed:
        gist.fields, gist.label = tuple(pairs.fields), pairs.label
        gist.has_bare_count = pairs.has_bare_count
    else:
        gist.header = header_of(message)
    if pairs.unnamed:
        gist.nameless = pairs.nameless_fields
        gist.has_unnamed = not pairs.explicit and not pairs.has_result
    if not gist.doubt:
        is_phased = found is Use.RESULT and pairs.says(TRAINING_OR_EVALUATION)
        gist.sets_phase = is_phased or found is Use.COUNTED
    elif found is not Doubt.SETTINGS:
        if note is NoteKind.EVALUATION:
            gist.evaluation, gist.sets_phase = gist.evaluation or "eval", True
        elif gist.evaluation or (pairs is not _NO_PAIRS and pairs.says(TRAINING_WORDS)):
            gist.sets_phase = len(pairs.stray_words) <= MOST_STRAY_WORDS + 2 * pairs.has(COUNTERS)
    return gist


def _gist_of_bar(bar: Bar, header: Header | None) -> Gist:
    label_text = bar.label.strip(" :")
    if names := header_of(label_text) if "  " in label_text else None:
        return Gist(
            Use.DOUBTED, note=NoteKind.EVALUATION, evaluation="val", sets_phase=True, header=names
        )
    row = as_pairs(label_text, header) if header else None
    pairs = read_pairs(f"{row or bar.label} | {bar.postfix}")
    words = set(words_of(bar.label))
    evaluation = next((word for word in EVALUATION_WORDS if word in words), None)
    has_result = pairs.has_result
    if pairs.evaluation or (evaluation and not has_result) or "sanity" in words:
        if not has_result:
            return Gist(
                Use.DOUBTED, bar.fields, Doubt.OTHER_BAR, pairs.label, note=NoteKind.EVALUATION
            )
        return Gist(Use.RESULT, tuple(pairs.fields), evaluation=pairs.evaluation, sets_phase=True)
    counts_epochs = bar.unit_name == "epoch" or (
        not words.isdisjoint(("epoch", "epochs")) and not pairs.has({Quantity.EPOCH})
    )
    fields = (*(_as_epochs(bar.fields) if counts_epochs else bar.fields), *pairs.fields)
    gist = Gist(Use.COUNTED, fields, None, pairs.label, unit_name=bar.unit_name)
    gist.has_unnamed = pairs.unnamed > 1
    label = [word for word in pairs.opening_words if word not in _TRAINING_BAR_WORDS]
    is_loading = bar.counts_bytes or bool(_LOADING.search(" ".join(words_of(bar.label))))
    is_training = not label or (len(label) == 1 and not words.isdisjoint(_TRAINING_BAR_WORDS))
    if has_result or (is_training and not is_loading):
        # A bar with no words says nothing of whether it trains or evaluates.
        gist.sets_phase, gist.is_row = bool(words or has_result), bool(row)
    else:
        gist.use, gist.doubt = Use.DOUBTED, Doubt.LOADING_BAR if is_loading else Doubt.OTHER_BAR
    return gist


def _as_epochs(fields: tuple[Field, ...]) -> tuple[Field, ...]:
    names = {BAR: EPOCHS_DONE, total_key(BAR): total_key(EPOCHS_DONE)}
    return tuple(f._replace(key=names.get(f.key, f.key)) for f in fields if f.key != BAR_REMAINING)
