import pytest

from runwatch.core.snapshot import State
from runwatch.core.watcher import Alert
from runwatch.tui.terminal import announce
from support.screens import piloted
from support.snapshots import training


@pytest.mark.parametrize(
    ("environment", "sequence"),
    [
        ({"TERM": "xterm-256color"}, "\x1b]9;runwatch: done\a"),
        ({"TERM": "foot"}, "\x1b]777;notify;runwatch;done\a"),
        ({"TMUX": "1"}, "\x1bPtmux;\x1b\x1b]9;runwatch: done\a\x1b\\"),
        ({"STY": "1"}, "\x1bP\x1b]9;runwatch: done\a\x1b\\"),
        ({"TERM": "linux"}, ""),
    ],
)
def test_a_notification_suits_the_terminal(environment, sequence):
    assert announce.notification("done", environment) == sequence


def test_alerts_that_come_together_are_one_harmless_line():
    alerts = [Alert("a", "error", "x\a\x1b]0;title\a\ny"), Alert("b", "finished", "done")]
    assert announce.alert_text(alerts) == "a: x y (and 1 more)"


def test_the_title_has_progress_and_the_trouble_of_other_runs():
    runs = training("good", total=400), training("bad", state=State.OOM)
    assert announce.window_title(runs, runs[0]) == "● 25% good · 1 other in trouble · runwatch"


def test_an_alert_stays_in_the_footer_until_the_next_key():
    run = training()
    with piloted(run) as screen:
        screen.watcher.publish(run, alerts=[Alert("other", "oom", "it ran out")])
        screen.see("other: it ran out")
        screen.press("j")
        assert "it ran out" not in screen.text
