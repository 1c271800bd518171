"""Lines that may be a job's last word, by what they blame."""

import re

from runwatch.core.notes import OUT_OF_MEMORY, TEARDOWN, NoteKind
from runwatch.core.sieve import Rules
from runwatch.parsers.values.numbers import masked_pattern, masked_rules, sifted_pattern


def phrase_rules(*phrases: tuple[NoteKind, tuple[str, ...]]) -> Rules[NoteKind]:
    return masked_rules((phrase, kind) for kind, own in phrases for phrase in own)


_CANCELLED = r"\*\*\* (?:job|step) .{0,80}cancell?ed at"
# Tried in order on the lower-case line; the first to match decides.
_FAULTS = phrase_rules(
    (NoteKind.HARDWARE, (
        rf"{_CANCELLED} .{{0,60}}due to node failure|^\W*srun: error: node failure",
        r"uncorrectable (?:ecc|nvlink) error|fallen off the bus|\bterm_host_(?:un|fail)",
        r"\bxid\b.{0,200}(?:double.bit|\bdbe\b|uncorrectable|uncontained|nvlink|gsp)",
    )),
    (NoteKind.STORAGE, (r"resource_?exhausted.*(?:disk quota|no space left)",)),
    (NoteKind.HOST_MEMORY, (
        r"oom[-_ ]kill(?: event|ed\b|:)|oom.killer terminated",
        r"out of memory: kill|task #: out of memory",
        r"exceeded (?:job|step|(?:\w+ )?)\s?memory limit|\bterm_memlimit\b|job killed: \w?mem\b",
        r"(?<![a-z])(?:_array)?memoryerror\b|can(?:'t|not) allocate memory|std::bad_alloc",
        r"defaultcpuallocator|node running low on memory|(?:insufficient|out of) shared memory",
    )),
    (NoteKind.GPU_MEMORY, (
        r"(?:cuda|hip|xpu|npu|mps backend|ran|:) out of memory|outofmemoryerror|^\W*out of memory",
        r"resource_?exhausted|oom when allocating|status_alloc_failed",
        r"^\W*(?:cuda )?oom\b(?!\W*\w+\W*$)",
    )),
    (NoteKind.TIME_LIMIT, (
        rf"{_CANCELLED} .{{0,60}}due to time limit|\bterm_(?:run|cpu)limit\b",
        r"job killed: (?:wall|cpu)",
        r"exiting program after # minutes|stopping training due to cumulative_training_time",
        r"^\W*(?:.{0,200}\])?(?:wall.?)?time limit (?:reached|exceeded)\b.{0,60}(?:stop|exit)",
    )),
    (NoteKind.PREEMPTED, (
        rf"{_CANCELLED} .{{0,60}}due to (?:preemption|job requeue)|\bterm_(?:preempt|requeue)",
    )),
    (NoteKind.BAD_EXIT, (
        rf"{_CANCELLED} .{{0,60}}due to task failure|exits with return code = #|failed \(exitcode",
        r"^\W*srun: error.*exited with exit code",
    )),
    (NoteKind.SCHEDULER_CANCEL, (_CANCELLED, r"\bterm_(?:force_)?(?:owner|admin)\b")),
    (NoteKind.INTERRUPTED, (
        r"keyboardinterrupt|received (?:signal[: ]*|signals\.)?sigint|\bsigint received",
        r"exiting program at iteration",
    )),
    (NoteKind.TERMINATED, (
        r"^\W*(?:terminated|hangup)\s*$|received (?:signal[: ]*|signals\.)?sig(?:term|hup)",
        r"\bsig(?:term|hup) received|signalexception|exiting program after receiving sigterm",
        r"killed by signal: terminated|`termination signal` is detected",
    )),
    (NoteKind.NUMERICS, (
        r"invalid loss, terminating|(?:loss|metric).{0,60}(?:nan|inf|not finite).{0,60}"
        r"(?:stopping training|trainer to stop|aborting|terminating)",
    )),
    (NoteKind.COLLECTIVE_TIMEOUT, (r"watchdog caught collective",)),
    (NoteKind.PEER_LOST, (
        r"distbackenderror|distnetworkerror|ncclremoteerror",
        r"error: (?:\[.{0,99}\] )?connection (?:closed|reset) by peer",
    )),
    (NoteKind.AFTERMATH, (
        r"childfailederror|terminate called|calledprocesserror|^\W*srun: error|brokenpipeerror",
        r"processraisedexception|processexitedexception|actordiederror|rayactorerror",
    )),
    (NoteKind.KILLED, (r"(?:^\W*|# +)killed(?:\s*$|  )",)),
    (NoteKind.ERROR, (
        r"(?:^\W*|# +)(?:aborted|bus error)(?:\s*$|  | \(core)",
        r"^\W*what\(\): |segmentation fault|\(core dumped\)|^\W*fatal (?:python )?error",
    )),
)  # fmt: skip
# These only tell more about a line that is an error by itself.
_BLAMES = phrase_rules(
    (NoteKind.HARDWARE, (r"\becc error|\bxid\b|gpu is lost|nvlink|gpu requires reset",)),
    (NoteKind.HOST_MEMORY, (r"/dev/shm|</torch_\w*|shared memory",)),
    (NoteKind.STORAGE, (
        r"no space left|disk quota|input/output error|stale file handle|read-only file system",
        r"file write failed|streamwriter failed writing|unexpected pos #|disk (?:is )?full",
        r"not enough (?:free )?disk|transport endpoint is not connected",
    )),
    (NoteKind.NUMERICS, (
        r"floatingpointerror|loss scale|(?<![\w/'])nans?\b(?!')|non-?finite|not finite|infinite or",
    )),
    (NoteKind.WORKER_KILLED, (r"worker \(pid .{0,20}killed by signal: killed",)),
    (NoteKind.COLLECTIVE_TIMEOUT, (
        r"(?:nccl|gloo|collective|rendezvous|barrier|socket).{0,200}(?:timed? ?out)",
    )),
    (NoteKind.PEER_LOST, (r"nccl ?\w*error|nccl communicator|rendezvous\w*error",)),
)  # fmt: skip
_EXCEPTION = sifted_pattern(
    r"(?:^|[\]|:)] ?)\s*+(?>(?:\w++\.)*)\w*(?:Error|Exception|Failure|Exit)(?::(?!:)|\s*$)"
)
# `Test Error: 0.12` reports a result, and a bare `Test Error:` heads one.
_METRIC = masked_pattern(r"(?:^|\W)Error:\s*#%?\s*(?:$|[,|])")
_WARNING_LEVELS = ("WARN", "NEMO W")
_HEARSAY = (
    *("warning:", "if you", "to avoid", "may ", "possible", "common causes", "potential"),
    "at some point",  # which old Slurm says of any job whose page cache filled its limit
)
# A report of what happened may go on to give advice.
_NO_HEARSAY = re.compile(r"tried to allocate|oom.kill event|error: dataloader worker")
_GOES_ON = re.compile(r"not a failure|retrying|skipping|falling back")
FAULT_BITS = _FAULTS.bits | _EXCEPTION.bits


def fault_kind(message: str, level: str) -> NoteKind | None:
    """`message` is masked, and without its logger's prefix."""
    lower = message.lower()
    kind = _FAULTS.first(message, in_lower_case=True)
    is_warning = level.startswith(_WARNING_LEVELS) or "warning:" in lower
    if kind in OUT_OF_MEMORY:
        if any(words in lower for words in _HEARSAY) and not _NO_HEARSAY.search(lower):
            return None
        return NoteKind.CAUGHT_OOM if is_warning or _GOES_ON.search(lower) else kind
    if is_warning and (kind is None or kind in TEARDOWN):
        return None
    if kind is None and _EXCEPTION.search(message[:200]) and not _METRIC.search(message):
        kind = NoteKind.ERROR
    if kind in (NoteKind.ERROR, NoteKind.PEER_LOST):
        return _BLAMES.first(message, in_lower_case=True) or kind
    return kind
