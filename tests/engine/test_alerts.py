"""Each incident raises one alert, and history raises none."""

import math
import os

from runwatch.engine.hook import Hook
from runwatch.engine.runs.source_state import OPEN_LINE_DOUBT_SECONDS
from support.logs import append, record, records, write
from support.watching import watching

OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB\n"


def kinds(watch):
    return [alert.kind for alert in watch.advance().alerts]


def test_a_nan_raises_one_alert_however_long_it_lasts(tmp_path):
    log = write(tmp_path / "train.log", records(1, 50))
    with watching(log) as watch:
        for first in (51, 61, 71):
            append(log, records(first, first + 9, loss=math.nan))
            assert kinds(watch) == ["nan"]
        assert watch.alerts[0].event.step == 51


def test_what_the_log_held_at_the_start_raises_none(tmp_path):
    log = write(tmp_path / "train.log", records(1, 50) + records(51, 60, loss=math.nan))
    with watching(log) as watch:
        append(log, record(61, loss=math.nan))
        assert kinds(watch) == []
        append(log, OOM)
        assert kinds(watch) == ["oom"]


def test_a_new_run_that_dies_before_it_is_found_raises_one_but_an_old_log_does_not(tmp_path):
    write(tmp_path / "runs/first.log", records(1, 5))
    old = write(tmp_path / "old.log", records(1, 5) + OOM)
    os.utime(old, (1, 1))
    with watching(tmp_path / "runs") as watch:
        old.rename(tmp_path / "runs/old.log")
        new = write(tmp_path / "runs/new.log", records(1, 5) + OOM)
        os.utime(new, (watch.now, watch.now))
        assert [(each.run_name, each.kind) for each in watch.advance().alerts] == [
            ("new.log", "oom")
        ]


def test_each_stall_and_the_end_raise_one(tmp_path):
    log = write(tmp_path / "train.log", records(1, 50))
    with watching(log, stall_after="10m", total_steps=100) as watch:
        assert kinds(watch.advance(700).advance(700)) == ["stalled"]
        append(log, record(51))
        assert kinds(watch.advance().advance(700)) == ["stalled", "recovered", "stalled"]
        append(log, records(52, 100))
        assert kinds(watch.advance().advance(700))[3:] == ["finished"]


def test_half_a_line_raises_none(tmp_path):
    text = "".join(f"step {step} | loss 2.{step}\n" for step in range(10, 60))
    log = write(tmp_path / "train.log", text)
    with watching(log) as watch:
        append(log, "step 60 | loss inf")
        watch.advance()
        append(log, "o unavailable\n")
        assert kinds(watch) == []


def test_a_last_line_that_never_gets_its_newline_raises_one_in_the_end(tmp_path):
    log = write(tmp_path / "train.log", records(1, 50))
    with watching(log) as watch:
        append(log, records(51, 55, loss=math.nan) + OOM.rstrip())
        assert kinds(watch) == ["nan"]
        assert kinds(watch.advance(OPEN_LINE_DOUBT_SECONDS)) == ["nan", "oom"]


def finished(command, *payloads, **options):
    hook = Hook(command, lambda: None, **options)
    for payload in payloads:
        hook.call(payload)
    hook.finish()
    return hook


def test_a_command_gets_each_incident_on_its_stdin_in_order(tmp_path):
    assert finished(f"cat >> {tmp_path}/got", b"one\n", b"$(two)\n").failure is None
    assert (tmp_path / "got").read_text() == "one\n$(two)\n"


def test_a_command_that_fails_is_reported_with_its_last_words():
    hook = finished(r"printf 'first\nno \033[2Jroute\n' >&2; exit 3", b"x" * 10**6)
    assert hook.failure == "--on-event failed with status 3: no route"


def test_a_command_that_hangs_is_stopped():
    hook = finished("sleep 600", b"", limit_seconds=0.1)
    assert hook.failure == "--on-event was stopped after 0.1s"


def test_json_with_no_final_newline_raises_its_alert_at_once(tmp_path):
    log = write(tmp_path / "train.log", records(1, 50))
    with watching(log) as watch:
        append(log, record(51, loss=math.nan).rstrip())
        assert [alert.kind for alert in watch.advance(3).alerts] == ["nan"]


def _steps(first, last):
    return "".join(f"step {n} loss {9 / n:.3f} elapsed {4 * n}s\n" for n in range(first, last + 1))


def test_a_traceback_that_the_next_record_follows_soon_raises_no_alert(tmp_path):
    log = tmp_path / "train.log"
    log.write_text(_steps(1, 20))
    with watching(log) as watch:
        append(log, "KeyError: 'x'\n")
        assert watch.advance(0).run.state == "running"
        append(log, _steps(21, 21))
        assert watch.advance(0).advance(20).alerts == []


def test_a_death_that_the_job_goes_on_from_is_taken_back_once(tmp_path):
    log = tmp_path / "train.log"
    log.write_text(_steps(1, 20))
    with watching(log) as watch:
        for step in (21, 22):
            append(log, "KeyError: 'x'\n")
            watch.advance().advance(10)
            append(log, _steps(step, step))
            watch.advance()
        assert [alert.kind for alert in watch.alerts] == ["error", "recovered"]


def test_a_relaunch_takes_no_death_back(tmp_path):
    log = tmp_path / "train.log"
    log.write_text(_steps(1, 20))
    with watching(log) as watch:
        for _ in range(2):
            append(log, "KeyError: 'x'\n")
            watch.advance().advance(10)
            append(log, _steps(15, 20))
            watch.advance()
        assert [alert.kind for alert in watch.alerts] == ["error", "error"]
