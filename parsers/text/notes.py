"""Lines that tell what the job is doing, or that it is done."""

import re

from runwatch.core.names.words import marker_pattern
from runwatch.core.notes import ENDS, NoteKind
from runwatch.parsers.text.faults import FAULT_BITS, fault_kind, phrase_rules
from runwatch.parsers.values.numbers import masked_rules, met_in

_NOT_OF_A_PART = r"(?! (?:(?:for|of|on|at|in) )?(?:epoch|fold|step))"
# Tried in order on the lower-case line; the first to match decides.
_PHRASES = phrase_rules(
    (NoteKind.OUTPUT_FOLLOWS, (r"^the output \(if any\) follows",)),
    (NoteKind.SKIPPED_STEP, (r"overflow!|gradient overflow|overflow detected",)),
    (NoteKind.NAN, (
        r"loss (?:is|became|has become|was) (?:nan|inf|not finite)\b|non-finite loss",
        r"\bnan (?:in )?loss\b(?![:=_])|found nan in|nan (?:detected|encountered) in (?:the )?loss",
    )),
    (NoteKind.BEST_FOLLOWS, (r"stopping\W+best iteration(?: is)?:$",)),
    (NoteKind.FINISHED, (r"did not meet early stopping",)),
    (NoteKind.EARLY_STOP, (
        r"^\W*early stop(?:ping|ped)?(?: triggered| at\b|\W*(?:$|@|best))|: early stopping\s*$",
        r"stop(?:ping|ped|s)?[_ ](?:training )?early|signaling trainer to stop|auto-?stopping",
        r"\bearly[ _-]?stop(?:ping|ped|s)?\W*(?:(?:is|was|has|been|criteri\w+|condition) )*"
        r"(?:$|trigger|activat|reached|met\b|at\b|after\b|on epoch|in epoch|due\b|because|since"
        r"|now)",
        r"patience (?:\w+ )?(?:exceeded|reached|exhausted)|(?:ran|run) out of patience|提前停止"
        r"|早停\W*$",
        r"(?:no improve|not improve).{0,80}\b(?:stop|terminat|quit)|quitting training",
        r"monitored metric did not improve",
    )),
    (NoteKind.FINISHED, (
        r"(?:training|fine-?tuning) (?:of \w+ )?(?:is |has |was )?(?:now |successfully )?"
        rf"(?:completed?|done|finished|ended)\b{_NOT_OF_A_PART}",
        rf"(?:done|finished|finish|completed|end of) training\b{_NOT_OF_A_PART}",
        r"trainer\.fit` stopped|after training is done|total training time",
        r"\btrain_samples_per_second\b|\btrain_runtime\b.*\btrain_loss\b|^\W*train_runtime\W*#[^,]*$",
        r"^\W*training time\W+#:|optimization done|epochs completed in|exits successfully",
        r"^wandb: (?:run summary|find logs at)|(?:训练|訓練)(?:完成|结束|結束)\W*$",
    )),
    (NoteKind.LOOP_LEFT, (r"\*\*\* best metric",)),
    (NoteKind.RESUME, (
        r"\bresum(?:e|ed|ing)\b(?: \w+){0,2} (?:from|at)\b|continuing training from",
        r"start(?:ing)? training from|training starts at",
    )),
    (NoteKind.LAUNCH, (
        r"(?:loaded|loading|restor\w+)(?: \w+){0,3} checkpoint(?! shards)",
        r"\* running training \*|before the start of training",
        r"^\W*(?:start(?:ing|ed)?|begin(?:ning)?) (?:the )?training\W*$",
    )),
    (NoteKind.CHECKPOINT, (
        r"\b(?:saving|saved|writing|wrote)\b.{0,60}(?:checkpoint|ckpt|model|snapshot|weights)",
        r"\b(?:checkpoint|model|weights)\b.{0,40}\bsaved\b|\bcheckpointing\b(?![_:=])|snapshotting",
    )),
    (NoteKind.EVALUATION, (
        r"\b(?:evaluating|validating|(?:running|start|starting|begin) (?:eval|valid|test|infer))",
        r"^\W*(?:evaluat\w+|testing|results?|performance) (?:\w+ ){0,3}(?:on"
        r"|using) (?:\w+ ){0,3}(?:test|best)",
        r"^\W*(?:validation|evaluation|testing|eval|test|val|valid)\b(?![_.])\W*(?:results?\W*)?$",
    )),
)  # fmt: skip
NOTE_BITS = FAULT_BITS | _PHRASES.bits
# What a line says, it says early.
_REACH = 1000
_NOT_SO = re.compile(
    r"\b(?:no|check\w*|if|when|until) (?:for |the )?(?:nan|non-finite|loss is|training)"
    r"|\b(?:warm-?up|tokenizer|stage \S+|phase \S+) training|\bstarting (?:eval|valid)"
    r"|\b(?:will|would|enabl\w+|disabl\w+|if|for|using|use|with|no|without|not?) (?:\w+ )?(?:early"
    r"|stop)|callback|\bwill\b"
)
_SOURCE_CODE = re.compile(
    r"\s*+(?:#|raise |except |print\(|logger\.|if |assert |return "
    r"|File \"|frame #|Exception raised)"
)


def note_kind(message: str, level: str = "") -> NoteKind | None:
    """What a line reports. `message` is masked, and without its logger's prefix."""
    if not met_in(message) & NOTE_BITS or _SOURCE_CODE.match(message.lstrip("|")):
        return None
    message = message[:_REACH]
    if fault := fault_kind(message, level):
        return fault
    kind = _PHRASES.first(message, in_lower_case=True)
    may_be_denied = kind is NoteKind.NAN or kind in ENDS
    return None if may_be_denied and _NOT_SO.search(message.lower()) else kind


_BEST = (
    r"(?<!not )(?<!n't )(?<!no )\b(?:best(?![a-z])|improved|(?:de|in)creased \(|better\b"
    r"|new (?:high|low|record|max|min))|_best|best_|最佳|最优|最優|最好"
)
_PATIENCE = (
    r"(?:patience|counter|early.?stop\w*)\D{0,24}#(?: ?/ ?| out of | of )#"
    r"|(?:no |not |without )improve\w* (?:\w+ ){0,4}#|bad epochs\D{0,24}#"
)
_MARKER = marker_pattern("#|[0123456789]{1,9}") + "|第 ?# ?折"
_CLOSING = (
    r"\b(?:done|finish(?:ed)?|complet(?:ed?|ion)|best|test(?:ing|ed)?|final|results?|end(?:ed)?"
    r"|elapsed|took|total|overall|saved?|saving|stop\w*|quit\w*|exit\w*|clos(?:ing|ed)"
    r"|wrote|success\w*|average|summary|report|duration|time|support|confusion)(?![a-z])"
    r"|完成|结束|結束|测试|測試|保存|最佳|用时|完了|終了|완료|종료|заверш"
    r"|selesai|fertig|abgeschlossen|beendet|terminé|terminad|finalizad|completad|conclu[ií]d|tamamland"
)
_SIGNS = masked_rules(
    [
        (_BEST, NoteKind.BEST),
        (_PATIENCE, NoteKind.PATIENCE),
        (_MARKER, NoteKind.MARKER),
        (r"traceback \(most recent call", NoteKind.TRACEBACK),
        (_CLOSING, NoteKind.CLOSING),
    ]
)
SIGN_BITS = _SIGNS.bits
_LONGEST_HEADING = 160


def signs_in(message: str, is_record: bool) -> tuple[NoteKind, ...]:
    """What a line may mean in the light of the rest. A record's own numbers say the same better."""
    signs = []
    for _, pattern, sign in _SIGNS.candidates(message):
        lower = message[:_REACH].lower()
        if sign is NoteKind.CLOSING:
            lower = "" if "warn" in lower else lower.replace("_", " ")
        is_too_long = sign is NoteKind.MARKER and len(lower) >= _LONGEST_HEADING
        if (sign is NoteKind.BEST or not is_record) and not is_too_long and pattern.search(lower):
            signs.append(sign)
    is_code = signs and _SOURCE_CODE.match(message.lstrip("|").replace("#", " "))
    return () if is_code else tuple(signs)
