"""What holds for all findings: live as cold, few enough to read, and safe on any numbers."""

import math
from dataclasses import fields, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runwatch.core.axes import Axis, Place
from runwatch.core.history import Restart
from runwatch.core.options import Options
from runwatch.core.series import Series
from runwatch.insight.analyst import Analyst
from runwatch.insight.common.segments import SEGMENT_POINTS, Accumulator
from runwatch.insight.eta.logged_eta import total_from_logged_eta
from runwatch.insight.eta.lr_schedule import total_from_schedule
from support.histories import NOW, events, falling_loss, history, jitter, step_of, study


def troubled_run(records):
    """Every kind of trouble, many times over."""
    rng, record = np.random.default_rng(1), np.arange(records)
    durations = 5 * jitter(records) + 60 * (record % 250 == 249)
    durations[rng.integers(20, records, 40)] += rng.uniform(20, 900, 40)
    loss = falling_loss(records) * (1 + np.maximum(record - 0.9 * records, 0) / 500)
    loss[rng.integers(50, records, 30)] *= 3
    loss[rng.integers(50, records, 10)] = np.nan
    for start in rng.integers(500, records, 8):
        durations[start : start + records // 50] *= 1.5
    return {"durations": durations, "loss": loss, "memory": 20 + 30 * record / records}


def first(columns, records):
    return history(**{name: values[:records] for name, values in columns.items()})


def figures(findings):
    return (
        findings.events,
        findings.eta,
        replace(findings.throughput, rates=None),
        replace(findings.memory, usage=None),
        findings.throughput.rates and findings.throughput.rates.values.tobytes(),
    )


@pytest.mark.slow
def test_live_findings_equal_those_of_a_cold_read():
    columns, analyst = troubled_run(3 * SEGMENT_POINTS), Analyst()
    at_seams = [SEGMENT_POINTS + offset for offset in (-1, 0, 1, 2, 64, 65, 66, 67)]
    for records in sorted({*range(1, 40), *range(40, 3 * SEGMENT_POINTS, 397), *at_seams}):
        run = first(columns, records)
        assert figures(study(run, 500, analyst=analyst)) == figures(study(run, 500))


def test_replaced_last_record_leaves_no_trace():
    columns, analyst = troubled_run(1000), Analyst()
    torn = {name: np.append(values[:599], 1e6) for name, values in columns.items()}
    study(history(**torn), analyst=analyst)
    run = first(columns, 600)
    assert figures(study(run, analyst=analyst)) == figures(study(run))


def test_new_revision_forgets_the_old_history():
    analyst = Analyst()
    assert events(history(**troubled_run(5000)), analyst=analyst)
    healthy = history(5 * jitter(6000), loss=falling_loss(6000), revision=1)
    assert events(healthy, analyst=analyst) == ()


def test_ids_stay_while_events_grow():
    record = np.arange(400)
    late = np.maximum(record - 200, 0)
    columns = {
        "durations": 20 * jitter(400) * np.where(late, 1.5, 1) + 50 * (record % 30 == 29),
        "loss": falling_loss(400) * (1 + late / 50),
        "memory": 20 + late / 10,
    }
    ids = {frozenset(each.id for each in events(first(columns, n))) for n in range(260, 400, 7)}
    assert [len(same) for same in ids] == [4]


def test_events_of_a_troubled_week_fit_a_screen():
    restarts = [Restart(row, step_of(row), 0, 50, 600, Place("log", row)) for row in range(9, 40)]
    found = events(history(**troubled_run(120_000), restarts=restarts))
    assert len(found) <= 30
    assert len({event.id for event in found}) == len(found)
    assert sum(event.count for event in found if event.kind == "restart") == len(restarts)


def test_restart_tells_its_downtime_and_the_steps_redone():
    restart = Restart(100, 1010, 1270, 270, 3600, Place("log", 128))
    [event] = events(history(restarts=[restart]))
    assert event.message == "resumed after reaching step 1,270, 1h 00m down, 270 steps redone"
    assert (event.step, event.place.line) == (1010, 128)


def test_preview_of_a_long_log_gets_no_verdict_on_its_history():
    found = study(history(**troubled_run(1000)), 500, loading=0.1)
    assert (found.events, found.eta.seconds) == ((), None)
    assert found.throughput.steps_per_second


def test_update_reads_only_the_open_segment():
    fold, read = Accumulator(0), []

    def count(total, segment):
        read.append(segment.stop - segment.start)
        return total + read[-1]

    assert fold.over(1_000_000, count) == 1_000_000
    read.clear()
    assert fold.over(1_000_001, count) == 1_000_001
    assert sum(read) <= SEGMENT_POINTS


EXTREMES = [0.0, 1.0, -1.0, 5e-324, 1e-300, 1e18, 1e308, -1e308, math.inf, -math.inf, math.nan]
SERIES = ("loss", "eval_loss", "lr", "grad_norm", "memory", "step_time", "data_time")
SERIES += ("work_clock", "logged_eta", "token_rate")


def odd_values(rng, records):
    """Stretches that are constant, noisy, rising or falling, at any magnitude."""
    shapes = (np.ones(records), rng.random(records), np.arange(records), np.arange(records)[::-1])
    values = np.empty(records)
    for start in [0, *np.sort(rng.integers(0, records, rng.integers(3)))]:
        size = rng.choice(EXTREMES) if rng.random() < 0.5 else rng.uniform(0, 30)
        values[start:] = (size * shapes[rng.integers(4)])[start:]
    values[:: rng.integers(2, 40)] *= rng.choice([1, 1, 5, 1e300])
    return values


def rising(values):
    return np.nan_to_num(np.cumsum(np.abs(np.nan_to_num(values))))


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.integers(0, 2**32), st.sampled_from([1, 2, 3, 7, 20, 33, 100, 300]))
def test_any_numbers_give_finite_figures_or_none(seed, records):
    rng = np.random.default_rng(seed)
    with np.errstate(all="ignore"):
        run = history(
            steps=rising(odd_values(rng, records)) if rng.random() < 0.3 else None,
            durations=np.ones(records),
            resolution=rng.choice([1e-6, 1.0]),
            breaks=rng.integers(0, records, rng.integers(3)).tolist(),
            axes={axis: rising(odd_values(rng, records)) for axis in (Axis.TOKENS, Axis.EPOCH)},
            **{name: odd_values(rng, records) for name in SERIES},
        )
        times = Series.of("time", np.arange(records), rising(odd_values(rng, records)))
    seconds = replace(times, axes=run.loss.axes)
    run = replace(run, clock=replace(run.clock, seconds=seconds))
    flags = Options(gpu_memory_bytes=80e9, deadline=NOW + 60)
    found = study(run, float(rng.choice([0, 100, 1e300])), options=flags)
    numbers = [total_from_schedule(run.lr), total_from_logged_eta(run)]
    for part in (found.eta, found.throughput, found.memory, *found.events):
        numbers += [getattr(part, field.name) for field in fields(part)]
    assert all(math.isfinite(number) for number in numbers if isinstance(number, float))
