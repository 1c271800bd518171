"""The raw log, and the way to it from an event or a point of a chart."""

import pytest

from runwatch.core.axes import Place
from runwatch.core.snapshot import EventKind, SourceInfo
from support.screens import frame, piloted
from support.snapshots import event, replace, training

# These wait for the pager's thread. The frames cover the log among the quick tests.
pytestmark = pytest.mark.slow

STEPS = 5000
SMALL = 80, 24


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "run.log"
    path.write_text("".join(f"step={step} loss={step}.5\n" for step in range(1, STEPS + 1)))
    return path


@pytest.fixture
def screen(log):
    events = event(EventKind.NAN, 1234, "it went wrong"), event(EventKind.LOSS_SPIKE, 4321)
    losses = [step + 0.5 for step in range(1, STEPS + 1)]
    with piloted(training(metrics={"loss": losses}, path=log, events=events), size=SMALL) as app:
        yield app


def append(log, text):
    with log.open("a") as file:
        file.write(text)


def test_it_opens_at_the_end_and_follows(screen, log):
    screen.press("l")
    screen.see("step=5000 ")
    append(log, "something new\n")
    screen.see("5001  something new")


def test_scrolling_up_stops_following_and_the_end_resumes_it(screen, log):
    screen.press("l", "k")
    append(log, "something new\n")
    screen.see("–4,999 of 5,001")
    screen.press("g")
    screen.see(" 1  step=1 ")
    screen.press("pagedown")
    screen.see("lines 19–")
    screen.press("G")
    screen.see("5,001 · following")


def test_search_starts_at_the_latest_match_and_wraps_around(screen):
    screen.press("l", *"/777.", "enter")
    screen.see("4777▸")
    screen.press("N")
    screen.see("3777▸")
    screen.press("n", "n")
    screen.see(" 777▸")
    screen.see("search wrapped")


def test_a_search_that_finds_nothing_says_so(screen):
    screen.press("l", *"/[(", "enter")
    screen.see("no match")
    screen.press("escape")
    screen.wait_until(lambda: "no match" not in screen.text)


def test_the_filter_keeps_only_lines_with_the_text(screen):
    screen.press("l", *"&=499", "enter")
    screen.see(r" 499  step=499 .*\n.*4990  step=4990 ")


def test_hiding_the_metric_lines_leaves_what_else_was_said(screen, log):
    append(log, "saved a checkpoint\n")
    screen.press("l", "m")
    screen.see("lines 5,001–5,001")
    assert "step=" not in screen.text


def test_a_long_line_can_be_wrapped_or_scrolled(screen, log):
    append(log, "x" * 90 + " the end\n")
    screen.press("l")
    screen.see("xxx…")
    screen.press("right")
    screen.see("the end")
    screen.press("w")
    screen.see(r"5001  x+ │\n│ +x+ the end")


def test_escape_sequences_in_a_line_are_dropped(screen, log):
    append(log, "\x1b]0;title\x07\x1b[31mred\x1b[0m [bold]\x9b\n")
    screen.press("l")
    screen.see(r"5001  red \[bold\] ")


def test_a_deleted_file_is_reported_and_read_again_when_it_is_back(screen, log):
    log.unlink()
    screen.press("l")
    screen.see("cannot be read")
    log.write_text("a new start\n")
    screen.see("1  a new start")


def test_events_open_at_the_worst_and_enter_goes_there_in_log_and_chart(screen):
    screen.press("e")
    screen.see("step 1,234 · NaN loss")
    screen.press("enter")
    screen.see("(?s)1234✗ step=1234 .*/ search")
    screen.press("d")
    screen.see("step 1,234 · NaN loss")
    assert "loss 1234.5" in screen.text


def test_the_line_behind_the_chosen_event_is_shown_below_the_list(screen):
    screen.press("e")
    screen.see("(?s)it went wrong.*1234✗ step=1234 ")
    screen.press("j")
    screen.see("4321▲ step=4321 ")


def test_a_message_too_long_for_the_list_is_shown_whole_below_it():
    message = " ".join(f"word{number}" for number in range(25))
    text = frame(training(events=(event(EventKind.DIP, 5, message),)), keys="e", size=SMALL)
    assert message in " ".join(text.replace("│", " ").split())


def test_an_event_far_into_a_large_log_is_reached(tmp_path):
    log = tmp_path / "run.log"
    log.write_text(("x" * 39 + "\n") * 1_000_000 + "the cause\n")
    with piloted(training(path=log, events=(event(EventKind.ERROR, 1_000_001),))) as screen:
        screen.press("e")
        screen.see("1000001✗ the cause")
        screen.press("enter")
        screen.see("(?s)1000001✗ the cause.*/ search")
    log.unlink()


def test_c_shows_the_chosen_event_on_the_dashboard(screen):
    screen.press("e", "j", "c")
    screen.see("Throughput")
    assert "step 4,321 · loss spike" in screen.text


def test_enter_opens_the_line_under_the_cursor(screen):
    screen.press("left", "enter")
    screen.see("5000▸ step=5000 ")


def test_tab_goes_to_the_next_file_of_the_run(log, tmp_path):
    (tmp_path / "run.err").write_text("a warning\n")
    run = training(path=log)
    errors = SourceInfo("run.err", str(tmp_path / "run.err"))
    with piloted(replace(run, sources=(*run.sources, errors))) as screen:
        screen.press("l", "tab")
        screen.see("(?s)run.err · file 2 of 2.*a warning")


def test_a_line_of_a_replaced_file_is_not_looked_for_in_the_new_one(log):
    old = replace(event(EventKind.NAN, 7), place=Place("run.log", 7, is_current=False))
    assert "since been replaced" in frame(training(path=log, events=(old,)), keys="e enter")


def test_a_binary_file_says_that_it_has_no_lines():
    run = training(sources=(SourceInfo("events", "events", is_binary=True),))
    assert "binary" in frame(run, keys="l")


def test_a_file_that_was_empty_is_read_in_the_encoding_that_it_turns_out_to_have(log):
    log.write_bytes(b"")
    run = training(path=log)
    with piloted(run, size=SMALL) as screen:
        screen.press("l")
        log.write_bytes("précision\n".encode("utf-16-le"))
        wide = replace(run.sources[0], encoding="utf-16-le")
        screen.watcher.publish(replace(run, sources=(wide,)))
        screen.see("1  précision")
