"""The many spellings of a counter or a result, brought to the `name: value` that is read."""

import re

from runwatch.core.names.made_up_keys import UNNAMED_RESULT
from runwatch.core.names.patterns import meaning_of
from runwatch.core.names.quantities import RESULTS
from runwatch.core.names.words import COMMON_COUNTER, TRAINING_OR_EVALUATION
from runwatch.core.sieve import Replacement
from runwatch.parsers.values.numbers import masked_pattern, masked_rules

Spelling = tuple[str, Replacement]

_PHASE = "|".join(sorted(TRAINING_OR_EVALUATION))
_COUNT = r"#(?:/#)?"
_IS = r"(?: ?[:=]| is:?) +(?=#)"
_JOINT = r"[ :=]{1,3}"
_DATA = r"(?:data ?sets?|sets?|data|split|images|samples|examples|batch(?:es)?)"
_LOSS_LIST = masked_pattern(r"loss(?:es)?': \[#, #")


def _both_phases(found: re.Match[str]) -> str:
    word, first, one, second, other, third, last = found.groups("")
    before, name = ("", word) if meaning_of(word).quantity in RESULTS else (word, UNNAMED_RESULT)
    more = f" | {third} {name}: {last}" if third else ""
    return f"{before} | {first} {name}: {one} | {second} {name}: {other}{more}"


def _phase_first(found: re.Match[str]) -> str:
    name, phase = found.groups()
    before = found.string[: found.start()].lower().split()[-1:]
    phase = f"final {phase}" if before == ["final"] else phase
    return f"| {phase} {name}: " if meaning_of(name).quantity in RESULTS else found[0]


def _alternating(found: re.Match[str]) -> str:
    cells = found[0].split(",")
    return " | ".join(f"{name}: {cell}" for name, cell in zip(cells[::2], cells[1::2], strict=True))


def _last_of_a_history(found: re.Match[str]) -> str:
    return found[1] if _LOSS_LIST.search(found.string) else found[0]


_PUNCTUATION: tuple[Spelling, ...] = (
    (r"(?<=\w)\((#)\): ?(#)", r": \2×\1"),  # loss(1e-3): 5
    (r"[-*](?<![-*].)[-*][-*]++(?!>)", " | "),
    (
        r"^(?:[A-Za-z_]{2,40}, ?#, ?){1,32}[A-Za-z_]{2,40}, ?#(?=,? *$)",
        _alternating,
    ),  # step,5,loss,0.5
    (r" so far\b", ""),
    (r"\bloss \{total (?=#)", "loss: "),
    (r"(?<=#) \(total:? (#)\)", r"/\1"),
    (r"(@\d?\.\d{1,3}):#(?=\W{0,2}[:=] ?#| #)", r"\1+"),  # mAP@.5:.95
)
_PYTHON: tuple[Spelling, ...] = (
    # ('loss', 0.5), and the tuple that Python 2 makes of a print
    (r"""(?:\(|(?<=#), )u?['"] ?(?![./])([^'"]{0,60}?\w)[ :=]{0,3}['"], (?=#[,)])""", r"| '\1': "),
    (r"""(?i)\bloss(?:es)?['":, ]{1,4}\{u?'(\w{1,30})': (#)\}""", r"| \1_loss: \2"),
    (r"(?<=': )\[(?:#, )+(#)\]", _last_of_a_history),
    (r"(?i)(curve|history)(: ?| ?= ?)\[(?:#, )+(#)\]", r"\1\2\3"),
)
_CHINESE: tuple[Spelling, ...] = (
    (r"[：≈]", ": "),
    (r"[，；、]", ", "),
    (r"【([^【】]{1,40})】(?=#)", r"| \1: "),
    (rf"第 ?({_COUNT}) ?(?:轮|个?epoch)", r" epoch \1 "),
    (rf"第 ?({_COUNT}) ?[步次]", r" step \1 "),
)
_NAMED_COUNTERS: tuple[Spelling, ...] = (
    (r"(?i)\bnumber of (steps|iterations|epochs)\b(?!/| per)", r"num_\1"),
    (r"(?i)\bnum(?:ber)? of updates\b", "num_updates"),
    (r"(?i)\b(epoch) (?:num(?:ber)?|no\.?|\x23)(?=[ :=]{1,3}#)", r"\1"),
    # valid loss at step 5: 0.5
    (
        r"(?i)\b((?:[a-z][\w-]{0,30} ){1,4})(?:at|for|after|in|on|of) (?:the )?"
        rf"({COMMON_COUNTER}) ?({_COUNT}){_IS}",
        r"| \2 \3 | \1: ",
    ),
    (rf"(?i)\b([a-z][\w ]{{0,30}}) after (#) ({COMMON_COUNTER})s?{_IS}", r"| \3 \2 | \1: "),
    (rf"(?i)^\W*after (#) (?:training )?({COMMON_COUNTER})(?:s|\(s\))?[,:]", r"\2 \1 |"),
    (rf"(?i)\b(\w+) (?:@|at) (#) ({COMMON_COUNTER})s:", r"| \3 \2 | \1 |"),
    (rf"({_COUNT})-?epoch\b", r"epoch \1"),
    (rf"(?i)\b({COMMON_COUNTER})\((\w+)\)", r"\2 | \1"),  # Epoch(val)
)
_BARE_COUNTERS: tuple[Spelling, ...] = (
    (r"^\W*E +(?=#/#)", "epoch "),
    (r"^\W*\[ *(#) ep(?:isode)?s\]", r"episode \1 |"),
    (r"\[ *(#/#) *\],? ?\[ *(#/#) *\]", r"epoch \1 | batch \2 |"),
    (r"^\[(#) \| (#)\](?= [A-Za-z])", r"step \1 | elapsed \2 |"),
    (r"^(?:[^#\w]|_){0,8}\[ *(#), +(#) *\](?=\W*[A-Za-z])", r"epoch \1 | batch \2 |"),
)
_PHASES: tuple[Spelling, ...] = (
    (r"(?i)^\W*(train|test|val|valid) (#), (?=loss)", r"\1 | epoch \2 | "),
    (r"(?i)^\[ *(train|valid|val|test) *\| *(#/#) *\]", r"\1 | epoch \2 |"),
    # Train: 3/9 ( 33%) [ 5/50
    (
        rf"(?i)\b(train|training|test|val|eval):? +\[?({_COUNT})\]? ?(?:\( *#%\) )?(?=\[ *#/)",
        r"\1 | epoch \2 ",
    ),
    (rf"^(#) ({_PHASE}) (#)$", rf"step \1 | \2 {UNNAMED_RESULT}: \3"),
    (r"\b(train|training|valid|validation|test)(?:_\d)?'s ", r"\1 "),
    # accuracy of the network on the 100 test images: 0.5
    (
        r"(?i)\b([a-z][\w@-]{1,20})(?: of (?:the )?[a-z]{3,12})? (?:on|in|for|over) (?:the |all )?"
        rf"(?:# )?({_PHASE})(?:[ _-]?{_DATA})?(?: ?[:=]| is:?)? +(?=#)",
        _phase_first,
    ),
    # loss: 0.5 (train) 0.6 (val)
    (
        rf"(?i)\b(\w+):? (#%?) \(({_PHASE})\)[, /]{{1,3}}(#%?) \(({_PHASE})\)",
        r"| \3 \1: \2 | \5 \1: \4 ",
    ),
    # train/val loss: 0.5/0.6
    (
        rf"(?i)\b({_PHASE}) ?/ ?({_PHASE})[ _](\w+){_JOINT}(#%?) ?/ ?(#)",
        r"| \1 \3: \4 | \2 \3: \5",
    ),
    # loss (train/val): 0.5/0.6
    (
        rf"(?i)\b(\w+) ?\(({_PHASE}) ?/ ?({_PHASE})\){_JOINT}(#%?) ?/ ?(#)",
        r"| \2 \1: \4 | \3 \1: \5",
    ),
    # loss: train 0.5 val 0.6 test 0.7, which may also leave out what is measured
    (
        rf"(?i)(?:\b([a-z][\w@-]{{1,20}})[ :=(\[>-]{{1,4}})?\b(train|tr){_JOINT}(#%?)"
        rf"[ ,|/-]{{1,4}}({_PHASE}){_JOINT}(#%?)(?!/)(?:[ ,|/-]{{1,4}}(test){_JOINT}(#%?)(?!/))?",
        _both_phases,
    ),
)
_RESULTS: tuple[Spelling, ...] = (
    (r"Average Precision +\(AP\) @\[ IoU=#:# \| area= +all \|.{0,20}\] =", "val COCO AP:"),
    (r"(?i)\b(class) \[?(?:# )?([^\W\d][\w /-]{0,30})\]", r"| \2"),
    (r"(?i)\b(learning[ _]rate|lr)(?: of group #)?(?: \w+ed)?(?: from #)? to (?=#)", r"| \1: "),
    (rf" (?:of|on|over) (?:the )?# {_DATA}(?= ?[:=])", ""),
    (r"(?i)(?:(?<=loss)|(?<=loss_train)|(?<=acc)), (?=#(?:,|$))", ": "),
)
_ASIDES: tuple[Spelling, ...] = (
    (r"\([-+]?(?:#|nan)z\)", " "),
    (r" ?\([a-z ]{2,30}#[a-z ]{0,20}\)(?= ?[:=])", ""),
    (r"\S{0,12}://\S*+", " | path | "),
    (r"(?<![^\s'\"=:(])\.{0,2}/[^\s/]++/[^\s'\",)]*+", " | path | "),
    (r"device='\w+:#'|grad_fn=<\w+>|dtype=[\w.]+", ""),
)


_SPELLINGS = masked_rules(
    _PUNCTUATION
    + _PYTHON
    + _CHINESE
    + _NAMED_COUNTERS
    + _BARE_COUNTERS
    + _PHASES
    + _RESULTS
    + _ASIDES
)


def in_plain_spelling(text: str, start: int = 0) -> str:
    """Applies each spelling in turn, from the one at `start`."""
    for position, pattern, plain in _SPELLINGS.candidates(text):
        if position >= start and pattern.search(text):
            return in_plain_spelling(pattern.sub(plain, text), position + 1)
    return text
