"""What reaches the user outside the screen: the bell, notifications and the window's title."""

from collections.abc import Mapping, Sequence

from runwatch.core import formatting
from runwatch.core.snapshot import RunSnapshot
from runwatch.core.text import printable, shortened
from runwatch.core.watcher import Alert
from runwatch.wording import job
from runwatch.wording.clauses import Tone
from runwatch.wording.verdict import badge

BELL = "\a"
# GNU screen drops a sequence of more than 256 bytes, and desktops show no more than this.
_LONGEST_TEXT = 160


def alert_text(alerts: Sequence[Alert]) -> str:
    """Alerts that come together are told as one."""
    first = alerts[0]
    more = f" (and {len(alerts) - 1} more)" if len(alerts) > 1 else ""
    return shortened(printable(f"{first.run_name}: {first.message}"), _LONGEST_TEXT) + more


def notification(text: str, environment: Mapping[str, str]) -> str:
    """The sequence that raises a desktop notification in this terminal, if it has them."""
    term = environment.get("TERM", "")
    if term.startswith("linux"):
        return ""
    if "VTE_VERSION" in environment or term.startswith(("rxvt", "foot")):
        sequence = f"\x1b]777;notify;runwatch;{text.replace(';', ',')}\a"
    else:
        sequence = f"\x1b]9;runwatch: {text}\a"
    if "TMUX" in environment:
        return f"\x1bPtmux;\x1b{sequence}\x1b\\"
    return f"\x1bP{sequence}\x1b\\" if "STY" in environment else sequence


def window_title(runs: Sequence[RunSnapshot], shown: RunSnapshot | None) -> str:
    """The progress of the run on screen, and how many others are in trouble."""
    if shown is None:
        return "runwatch"
    parts = [badge(shown).text, shortened(printable(shown.name), _LONGEST_TEXT)]
    if share := job.share(shown):
        parts.insert(1, share)
    troubled = sum(badge(run).tone is Tone.BAD for run in runs if run is not shown)
    others = f" · {formatting.plural(troubled, 'other')} in trouble" if troubled else ""
    return f"{' '.join(parts)}{others} · runwatch"


def title_sequence(title: str, environment: Mapping[str, str]) -> str:
    """The Linux console has no title, and would print the sequence."""
    return "" if environment.get("TERM", "").startswith("linux") else f"\x1b]2;{title}\a"
