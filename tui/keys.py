"""Every key, in the one table from which the bindings, the footer and the help are made."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum


class Scope(StrEnum):
    EVERYWHERE = "Everywhere"
    LIST = "Lists and the log"
    CHART = "Charts"
    DASHBOARD = "Dashboard"
    ROLES = "Roles"
    FLEET = "Fleet"
    RANKING = "Ranking"
    OVERLAY = "Overlay"
    STAGES = "Stages"
    SETTINGS = "Settings"
    EVENTS = "Events"
    LOG = "Raw log"
    SWEEP = "Sweep grid"


@dataclass(frozen=True)
class Binding:
    """`action` names a method of the screen or the controller, and `keys` gives its argument."""

    action: str
    keys: Mapping[str, int | None]
    label: str
    help: str


def _one(action: str, keys: str, label: str, help: str) -> Binding:
    return Binding(action, dict.fromkeys(keys.split()), label, help)


def _two(action: str, forward: str, backward: str, label: str, help: str) -> Binding:
    keys = dict.fromkeys(forward.split(), 1) | dict.fromkeys(backward.split(), -1)
    return Binding(action, keys, label, help)


BINDINGS: Mapping[Scope, Sequence[Binding]] = {
    Scope.EVERYWHERE: (
        _two("step_run", "n", "p", "n/p", "next or previous run"),
        Binding("choose_run", {str(at + 1): at for at in range(9)}, "1–9", "that run"),
        _one("open_dashboard", "d", "d", "dashboard"),
        _one("open_events", "e", "e", "events"),
        _one("open_log", "l", "l", "raw log"),
        _one("open_stages", "s", "s", "stages: folds, seeds, trials"),
        _one("open_settings", "i", "i", "the run's settings"),
        _one("open_fleet", "f", "f", "fleet: one row per run"),
        _one("open_ranking", "b", "b", "ranking: the best first"),
        _one("open_comparison", "o", "o", "overlay picked runs, or all"),
        _one("write_page", "W", "W", "write a page to send"),
        _one("switch_theme", "t", "t", "light or dark theme"),
        _one("open_help", "?", "?", "help"),
        _one("back", "escape", "Esc", "clear, or go back"),
        _one("suspend", "ctrl+z", "Ctrl-Z", "suspend"),
        _one("quit", "q ctrl+c", "q", "quit; so does Ctrl-C"),
    ),
    Scope.LIST: (
        _two("move", "j down", "k up", "j/k", "down or up; so do ↓ ↑"),
        _two("turn", "pagedown", "pageup", "PgUp/Dn", "a page up or down"),
        _two("jump", "G end", "g home", "g/G", "first or last"),
    ),
    Scope.CHART: (
        _two("move_cursor", "right", "left", "←/→", "cursor, with exact values"),
        _two("zoom", "z", "Z", "z/Z", "zoom in or out"),
        _two("pan", "] shift+right", "[ shift+left", "[/]", "pan while zoomed"),
        _two("smooth", "+ =", "-", "+/-", "more or less smoothing"),
        _one("toggle_log_scale", "y", "y", "log scale"),
        _one("next_axis", "x", "x", "step, time, epoch or tokens"),
        _one("filter_metrics", "/", "/", "filter the metrics"),
    ),
    Scope.DASHBOARD: (
        _one("pick", "space", "Space", "keep the metric on the chart"),
        _one("maximise", "m", "m", "one large chart"),
        _one("show_line", "enter", "Enter", "the log at the cursor"),
        _one("choose_role", "r", "r", "give the metric a role"),
    ),
    Scope.ROLES: (_one("give_role", "enter", "Enter", "give it, or take it back"),),
    Scope.FLEET: (
        _one("show_run", "enter", "Enter", "open the run"),
        _one("pick", "space", "Space", "pick it for the overlay"),
        _two("sort", "s", "S", "s/S", "next or previous order"),
        _one("reverse", "r", "r", "reverse the order"),
        _one("filter_runs", "/", "/", "filter by name or state"),
    ),
    Scope.RANKING: (
        _one("show_run", "enter", "Enter", "open the row's best run"),
        _two("next_metric", "m", "M", "m/M", "rank by another metric"),
        _one("reverse", "r", "r", "the other end is better"),
    ),
    Scope.OVERLAY: (_one("average", "a", "a", "seeds as a mean, or apart"),),
    Scope.STAGES: (
        _one("show_stage", "enter", "Enter", "open the stage"),
        _one("pick", "space", "Space", "pick it for the overlay"),
        _one("overlay_stages", "o", "o", "overlay picked ones, or all"),
    ),
    Scope.SETTINGS: (_one("filter_settings", "/", "/", "filter by name or value"),),
    Scope.EVENTS: (
        _one("show_line", "enter", "Enter", "go there, in log and chart"),
        _one("show_chart", "c", "c", "go there in the chart"),
    ),
    Scope.LOG: (
        _one("search", "/", "/", "search"),
        _two("find_again", "n", "N", "n/N", "next or previous match"),
        _one("filter_lines", "&", "&", "only lines with some text"),
        _one("hide_metrics", "m", "m", "hide the metric lines"),
        _one("wrap", "w", "w", "wrap long lines"),
        _two("shift", "right", "left", "←/→", "scroll sideways"),
        _one("next_file", "tab", "Tab", "the run's next file"),
    ),
    Scope.SWEEP: (
        _one("next_across", "x", "x", "the parameter across"),
        _one("next_down", "y", "y", "the parameter down"),
        _two("next_slice", "right", "left", "←/→", "the other parameters"),
    ),
}


def bindings_in(scopes: Sequence[Scope]) -> Iterator[Binding]:
    """A screen's own keys come before those that work everywhere."""
    for scope in (*scopes, Scope.EVERYWHERE):
        yield from BINDINGS[scope]
