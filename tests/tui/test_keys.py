"""Every key in the table, pressed in the real app."""

import re
import string
from pathlib import Path

import pytest

from runwatch.core.snapshot import EventKind, SourceInfo
from runwatch.tui.keys import BINDINGS, Scope
from support.screens import frame, piloted
from support.snapshots import event, replace, staged, sweep, training

# Their effects are not in the text of the screen, and have tests of their own.
UNSEEN = {"switch_theme", "suspend", "quit"}
# Keys that lead to a screen on which each key of the scope has something to do.
WAYS_IN = {
    Scope.EVERYWHERE: "?",
    Scope.LIST: "f j j",
    Scope.CHART: "d left left z z [ left",
    Scope.DASHBOARD: "d",
    Scope.ROLES: "d r",
    Scope.FLEET: "f",
    Scope.RANKING: "b",
    Scope.OVERLAY: "o",
    Scope.STAGES: "s",
    Scope.SETTINGS: "i",
    Scope.EVENTS: "e",
    Scope.LOG: "l / 7 enter",
    Scope.SWEEP: "1 p",
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    log = tmp_path_factory.mktemp("logs") / "train.log"
    log.write_text("".join(f"step {step} {string.ascii_letters * 4}\n" for step in range(1, 401)))
    made = []
    for number in range(9):
        name, losses = f"job{number}", [number + 1 / step + step % 3 for step in range(1, 401)]
        spike = event(EventKind.LOSS_SPIKE, 200, run=name)
        run = training(name, {"loss": losses, "lr": losses}, path=log, events=(spike,))
        run = staged(run, run) if number == 0 else run
        made.append(replace(run, sources=(*run.sources, SourceInfo("stderr.txt", str(log)))))
    cube = [
        ({"a": a, "b": b, "c": c}, {"ms": float(a + b + c)})
        for a in "12"
        for b in "34"
        for c in "567"
    ]
    return [*made, sweep(cube)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scope", "key"),
    [
        pytest.param(scope, key, id=f"{scope.name}-{key}")
        for scope, bindings in BINDINGS.items()
        for binding in bindings
        for key in binding.keys
        if binding.action not in UNSEEN
    ],
)
def test_key_changes_the_screen(runs, scope, key):
    with piloted(*runs, size=(80, 24)) as screen:
        for earlier in WAYS_IN[scope].split():
            screen.app.controller.press(earlier)
        screen.app.wake()
        screen.settle()
        if scope is Scope.LOG:
            screen.see("397▸")
            screen.press("right")
        before = screen.text
        screen.press(key)
        screen.wait_until(lambda: screen.text != before, f"the effect of {key}")


@pytest.mark.parametrize("key", ["q", "ctrl+c"])
def test_quits_with_success(key):
    with piloted(training()) as screen:
        screen.press(key)
    assert screen.app.return_code == 0


def test_q_is_a_letter_in_a_prompt_but_ctrl_c_still_quits():
    with piloted(training()) as screen:
        screen.press("/", "q")
        screen.see("Filter metrics: q")
        assert screen.app.return_code is None
        screen.press("ctrl+c")
    assert screen.app.return_code == 0


def test_t_switches_between_dark_and_light():
    def brightness():
        return sum(screen.app.screen.get_style_at(0, 1).bgcolor.get_truecolor())

    with piloted(training(), theme="dark") as screen:
        screen.app.palette = replace(screen.app.palette, depth=screen.app.palette.depth.TRUE)
        screen.press("t")
        assert brightness() > 700
        screen.press("t")
        assert brightness() < 100


def test_ctrl_z_is_refused_while_a_job_is_piped_in():
    with piloted(training(sources=(SourceInfo("stdin", is_pipe=True),))) as screen:
        screen.press("ctrl+z")
        screen.see("Not suspended")


def test_help_lists_every_binding():
    text = frame(training(), keys="?", size=(160, 45))
    for binding in (binding for bindings in BINDINGS.values() for binding in bindings):
        assert re.search(rf"{re.escape(binding.label)} +{re.escape(binding.help)}", text)


def test_the_manual_lists_every_binding():
    manual = (Path(__file__).parents[2] / "docs" / "usage.md").read_text(encoding="utf-8")
    for binding in (binding for bindings in BINDINGS.values() for binding in bindings):
        assert f"| `{binding.label}` | {binding.help} |" in manual


def test_help_scrolls_to_its_end_on_a_small_screen():
    assert "j/k scroll" in frame(training(), keys="?", size=(80, 24))
    assert "the parameter down" not in frame(training(), keys="?", size=(80, 24))
    assert "the parameter down" in frame(training(), keys="? G", size=(80, 24))


@pytest.mark.slow
def test_escape_retraces_the_way():
    with piloted(training("a"), training("b")) as screen:
        screen.press("f", "o", "?", "escape")
        screen.see("Overlay of 2 runs")
        screen.press("escape")
        screen.see("Fleet")
        screen.press("escape")
        screen.see("Throughput")
