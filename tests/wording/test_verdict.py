import pytest

from runwatch.core.snapshot import Eta, EventKind, Memory, Progress, Severity, State, Throughput
from runwatch.wording.clauses import Tone, fitted, sentence
from runwatch.wording.verdict import badge, verdict
from support.runs import NOW as READ_AT
from support.runs import read
from support.snapshots import GIB, NOW, event, training

HOUR = 3600


def said(now=NOW, **fields):
    return sentence(verdict(training(**fields), now))


def test_a_healthy_run_says_when_it_will_be_done():
    expected = "● Running · last line just now · done in 1h 05m, 13:05 UTC"
    assert said(eta=Eta(HOUR + 300)) == expected


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ([], "◆ Stalled · last line 2h 00m ago"),
        (["Training finished"], "✓ Finished · last line 2h 00m ago"),
    ],
)
def test_a_reason_that_adds_nothing_is_left_out(ending, expected):
    lines = [f"step={step} loss={1 / step:.3f}" for step in range(1, 21)]
    assert sentence(verdict(read(lines + ending, silent_for=2 * HOUR), READ_AT)) == expected


def test_the_finish_time_holds_still_while_the_wait_counts_down():
    assert said(NOW + 600, eta=Eta(HOUR)).endswith("10m ago · done in 50m, 13:00 UTC")


def test_a_run_says_how_late_it_is_once_its_whole_range_has_passed():
    assert said(NOW + 700, eta=Eta(600, 500, 800)).endswith("should end about now")
    assert said(NOW + 900, eta=Eta(600, 500, 800)).endswith("should have ended 5m ago")


def test_a_finish_on_another_day_names_it_in_the_local_zone(zone):
    zone("JST-9")
    assert said(eta=Eta(4 * HOUR)).endswith("Tue 01:00 JST")
    assert said(eta=Eta(240 * HOUR)).endswith("11 Jun 21:00 JST")


def test_what_is_inferred_is_marked():
    guessed = Progress(position=100, end=200, total_is_inferred=True)
    assert "done in ~1h 00m" in said(eta=Eta(HOUR), progress=guessed)
    assert said(state=State.FINISHED, state_is_inferred=True).startswith("✓ ~Finished")


@pytest.mark.parametrize("state", [State.STALLED, State.DISCONNECTED, State.FAILED])
def test_only_a_running_job_has_a_finish_time(state):
    assert "done in" not in said(state=state, eta=Eta(HOUR))


def test_a_lost_connection_is_not_called_a_stall():
    text = said(NOW + HOUR, state=State.DISCONNECTED, reason="Connection timed out")
    assert text.startswith("◇ Disconnected · Connection timed out")


def test_a_dead_run_says_where_and_of_what():
    text = said(
        state=State.OOM, reason="Tried to allocate 2 GiB", events=(event(EventKind.OOM, 9),)
    )
    assert text == "✗ Out of memory · at step 100 · Tried to allocate 2 GiB · last line just now"


def test_a_deadline_is_met_or_close_or_cuts_the_run_off():
    def against(hours, **eta):
        return said(total=10_000, eta=Eta(2 * HOUR, HOUR, 3 * HOUR, NOW + hours * HOUR, **eta))

    assert against(4).endswith("2h 00m before the deadline")
    assert against(2.5).endswith("may miss the deadline")
    assert "will be cut off near step 8,400 of 10,000" in against(1, cutoff_step=8400)
    assert "done in" not in against(1, cutoff_step=8400)


def test_the_worst_incident_comes_first_and_dips_are_summed():
    dips = (event(EventKind.DIP, step, lost_seconds=90) for step in (20, 30))
    text = said(events=(event(EventKind.NAN, 10), *dips))
    assert text.endswith("NaN loss at step 10 · 2 dips cost 3m 00s")


def test_regular_pauses_are_named_only_when_they_take_much():
    assert "pauses" not in said(throughput=Throughput(pause_share=0.1))
    assert "regular pauses take 20%" in said(throughput=Throughput(pause_share=0.2))


def test_a_leak_says_where_it_ends_only_if_that_is_before_the_run_does():
    def leaking(is_before_end):
        memory = Memory(GIB, runs_out_at_step=900, runs_out_before_end=is_before_end)
        return said(eta=Eta(HOUR), memory=memory, events=(event(EventKind.MEMORY_GROWTH, 5),))

    assert leaking(True).endswith("memory runs out near step 900 · needs 1h 00m more")
    assert "memory is rising · done in 1h 00m" in leaking(False)


def test_a_narrow_line_keeps_the_state_the_worst_incident_and_the_finish():
    run = training(eta=Eta(HOUR), events=(event(EventKind.DIP, 5), event(EventKind.NAN, 10)))
    narrow = sentence(fitted(verdict(run, NOW), 50))
    assert narrow == "● Running · NaN loss · done in 1h 00m, 13:00 UTC"


def test_a_run_that_goes_on_after_a_nan_is_flagged():
    assert badge(training(events=(event(EventKind.NAN, 5),))).tone is Tone.BAD
    assert badge(training(events=(event(EventKind.DIP, 5),))).tone is Tone.GOOD


@pytest.mark.parametrize("reason", ["reached step 100", "the log says that it is over"])
def test_a_finish_gives_its_reason_only_where_it_is_inferred(reason):
    assert reason not in said(state=State.FINISHED, reason=reason)
    assert reason in said(state=State.FINISHED, reason=reason, state_is_inferred=True)


def test_a_finished_run_says_first_what_went_wrong():
    fields = {"state": State.FINISHED, "state_is_inferred": True, "reason": "reached step 100"}
    clauses = verdict(training(events=(event(EventKind.NAN, 10),), **fields), NOW)
    assert sentence(clauses).startswith("✓ ~Finished · NaN loss at step 10 · ")
    assert "NaN loss" in sentence(fitted(clauses, 35))


def test_a_dead_run_leaves_out_slight_dips_and_pauses():
    incidents = event(EventKind.DIP, 5, severity=Severity.INFO), event(EventKind.NAN, 10)
    text = said(state=State.FAILED, events=incidents, throughput=Throughput(pause_share=0.2))
    assert text == "✗ Failed · at step 100 · last line just now · NaN loss at step 10"
