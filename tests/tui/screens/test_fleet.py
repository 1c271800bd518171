import re

import pytest

from runwatch.core.result import Score
from runwatch.core.roles import Role, RoleKey
from runwatch.core.snapshot import Eta, EventKind, Memory, Progress, State, Throughput
from runwatch.core.units import Unit
from runwatch.tui.controller import MANY_RUNS
from support.screens import BRAILLE, frame, piloted
from support.snapshots import GIB, event, training

SMALL = 80, 24


def job(number, steps=100, **fields):
    """Its loss is its number plus 1/step, and its accuracy a hundredth of its number."""
    metrics = {"loss": [number + 1 / step for step in range(1, steps + 1)]}
    score = Score("acc", number / 100, number / 100, higher_is_better=True)
    config = {"seed": "0", "width": str(number * 64)}
    return training(f"net{number}", metrics, score=score, config=config, **fields)


def listed(text):
    return [int(number) for number in re.findall(r"│ [▸ ][+ ]net(\d+) ", text)]


def test_the_fleet_opens_first_only_for_many_runs():
    assert "Fleet" in frame(*map(job, range(MANY_RUNS)))
    assert "Fleet" not in frame(*map(job, range(MANY_RUNS - 1)))


def test_a_row_has_every_figure_on_a_wide_screen():
    run = job(
        7,
        total=400,
        eta=Eta(600),
        throughput=Throughput(steps_per_second=4),
        memory=Memory(headroom_bytes=3 * GIB),
        events=(event(EventKind.LOSS_SPIKE, 50),),
    )
    cells = r"net7 +● running +100 +25% \S+ +7.010 \S+ +0.07000 +0.07000 +4 steps/s +10m +3.0 GiB"
    assert re.search(cells + " +loss spike at 50", frame(run, keys="f", size=(160, 45)))


def test_the_run_that_died_and_its_cause_are_on_the_first_screen():
    runs = [job(number) for number in range(20)]
    runs[13] = job(13, state=State.FAILED, reason="OSError: No space left on device")
    text = frame(*runs, size=SMALL)
    assert listed(text)[0] == 13
    assert "No space left on device" in text


def test_a_row_gives_the_reason_for_a_state_that_no_incident_explains():
    runs = job(1), job(2, state=State.PENDING, reason="queued (Priority)")
    assert re.search(r"net2 +○ waiting .*queued \(Priority\)", frame(*runs, keys="f"))


def test_four_keys_overlay_the_best_two_of_twenty():
    with piloted(*map(job, range(20)), size=SMALL) as screen:
        screen.press("s", "space", "space", "o")
        assert "Overlay of 2 picked runs" in screen.text
        assert re.findall(r"[AB] ━ net(\d+)", screen.text) == ["19", "18"]


def test_speeds_are_all_written_the_same_way_round():
    runs = (job(n, throughput=Throughput(steps_per_second=pace)) for n, pace in ((1, 2), (2, 0.5)))
    assert re.findall(r"\S+ steps/s", frame(*runs, keys="f")) == ["2 steps/s", "0.5 steps/s"]


def test_sorting_and_reversing():
    runs = [job(number) for number in (2, 10, 1)]
    assert listed(frame(*runs, keys="f s")) == [10, 2, 1]
    assert listed(frame(*runs, keys="f s s")) == [1, 2, 10]
    assert listed(frame(*runs, keys="f S r")) == [10, 2, 1]


def test_the_filter_takes_a_name_or_a_state():
    runs = [job(1), job(2, state=State.STALLED), job(12)]
    assert listed(frame(*runs, keys="f / t 1 enter")) == [1, 12]
    assert listed(frame(*runs, keys="f / s t a l l enter")) == [2]
    assert "no run matches" in frame(*runs, keys="f / z enter")


def test_the_last_of_two_hundred_runs_can_be_opened():
    text = frame(*(job(number, 5) for number in range(200)), keys="G enter", size=SMALL)
    assert "loss 199.2" in text


def test_the_chosen_run_stays_chosen_when_the_order_changes():
    with piloted(job(1), job(2), job(3)) as screen:
        screen.press("f", "j")
        screen.watcher.publish(job(1), job(2), job(3, state=State.OOM))
        screen.see("OOM")
        assert listed(screen.text) == [3, 1, 2]
        assert "▸ net2" in screen.text


@pytest.mark.slow
def test_a_click_chooses_a_run_and_another_opens_it():
    with piloted(job(1), job(2)) as screen:
        screen.press("f")
        screen.click("  net2")
        screen.see(r"▸\+net2")
        place = screen.find("net1  ")
        screen.click(place)
        screen.click(place)
        screen.see("Throughput")
        assert screen.watcher.focused == "net1"


@pytest.mark.slow
def test_the_watcher_is_told_while_the_other_runs_are_on_screen():
    with piloted(job(1), job(2)) as screen:
        for key, shows_others in (("f", True), ("o", True), ("d", False)):
            screen.press(key)
            assert screen.watcher.shows_others is shows_others


def test_runs_that_count_the_same_thing_share_a_unit_of_pace():
    def paced(name, per_second, unit):
        progress = Progress(unit, position=100)
        return training(name, progress=progress, throughput=Throughput(per_second, per_second))

    runs = paced("a", 4, Unit.STEP), paced("b", 0.5, Unit.STEP), paced("c", 0.1, Unit.EPOCH)
    text = frame(*runs, keys="f", size=(160, 24))
    assert all(pace in text for pace in ("4 steps/s", "0.5 steps/s", "10 s/epoch"))


def test_runs_are_compared_at_the_latest_step_that_they_share():
    text = frame(job(1, steps=100), job(2, steps=10), keys="o")
    assert "At step 10 " in text
    assert re.search(r"net1 . +1\.100", text)
    assert re.search(r"net2 . +2\.100", text)
    assert len(BRAILLE.findall(text)) > 30


def test_only_the_settings_that_differ_are_compared():
    text = frame(job(1), job(2), keys="o", size=SMALL)
    assert re.search(r"width.*\n.* 64 .*\n.* 128 ", text)
    assert "seed" not in text


def test_a_value_from_an_earlier_step_is_marked_as_near():
    sparse = training("sparse", {"loss": [5, None, None, 6]})
    assert re.search(r"sparse . +~5\.000", frame(job(1, steps=3), sparse, keys="o"))


def test_a_run_that_counts_tokens_joins_the_overlay_only_on_the_time_axis():
    runs = job(1), job(2), job(3, progress=Progress(Unit.TOKEN, 100))
    assert re.search("net3 . +counts tokens", frame(*runs, keys="o"))
    assert re.search(r"C ━ net3 . +3\.010", frame(*runs, keys="o x"))


def test_runs_that_are_still_being_read_are_given_no_state():
    text = frame(job(1), job(2, loading=0.5), keys="f")
    assert "1 running · ○ 1 reading" in text
    assert re.search("net2 +○ reading", text)


def test_the_overlay_pages_through_more_runs_than_fit():
    runs = [job(number) for number in range(20)]
    assert "net19" not in frame(*runs, keys="o", size=SMALL)
    assert "━ net19" in frame(*runs, keys="o" + " pagedown" * 4, size=SMALL)


def test_the_overlay_counts_in_the_logs_own_word_where_they_agree():
    rounds = Progress(position=100, own_unit="round")
    first, second = job(1, progress=rounds), job(2, progress=rounds)
    assert re.search("(?s)by round.*At round ", frame(first, second, keys="o"))
    assert re.search("(?s)by step.*At step ", frame(first, job(2), keys="o"))


def test_the_overlay_gives_no_column_to_a_counter():
    metrics = {"loss": [2, 1], "Epoch": [1, 2], "kl": [3, 4]}
    roles = {Role.EPOCH: RoleKey("Epoch", "by its name")}
    text = frame(*(training(name, metrics, roles=roles) for name in "ab"), keys="o")
    assert re.search("run +loss +kl ", text)


def test_regular_pauses_are_given_no_one_place():
    run = job(1, events=(event(EventKind.PERIODIC_PAUSE, 7),))
    assert re.search("regular pauses +│", frame(run, job(2), keys="f", size=(160, 45)))
