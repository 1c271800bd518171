"""The host's memory, from measurements of a job that logs every tenth of its steps."""

import random
from dataclasses import replace

import pytest

from runwatch.core.process import HostUse, Limit, LimitSource, Process
from runwatch.core.snapshot import EventKind, Memory, Progress, Severity
from runwatch.engine.runs.processes import ProcessRecord
from runwatch.engine.runs.samples import MAX_SAMPLES, Samples
from runwatch.insight.memory.host import with_host_memory
from runwatch.sources.found import Allocation, FoundRun
from runwatch.sources.host.wanted import Reading
from runwatch.wording import panes
from runwatch.wording.clauses import sentence
from runwatch.wording.verdict import verdict
from support.screens import frame
from support.snapshots import GIB, NOW, training


def watched(gib_at, others_gib=0, total=10_000, steps=range(0, 600, 4), allocation=None):
    """Measured at each of `steps`, on a machine of 16 GiB."""
    record = ProcessRecord()
    for number, step in enumerate(steps):
        used = gib_at(number) * GIB
        limit = Limit(16 * GIB, (16 - others_gib) * GIB - used, LimitSource.MACHINE)
        record.take(Reading(Process(7, memory=HostUse(used, number, (limit,))), frozenset()))
        process = record.process(FoundRun("run", "run", allocation=allocation), step // 10 * 10)
    progress = Progress(position=step, end=total)
    return with_host_memory(training(process=process, progress=progress))


def leak(number):
    """1 GiB in 100 steps."""
    return 2 + number * 4 / 100


@pytest.mark.parametrize(("others_gib", "runs_out"), [(0, 1400), (6, 800)])
def test_a_leak_runs_out_where_it_meets_what_others_leave_of_the_limit(others_gib, runs_out):
    run = watched(leak, others_gib)
    assert run.host_memory.runs_out_at_step == pytest.approx(runs_out, rel=0.02)
    (event,) = run.events
    assert (event.kind, event.severity) == (EventKind.HOST_MEMORY_GROWTH, Severity.CRITICAL)
    assert "host memory runs out near step" in sentence(verdict(run, NOW))


def test_a_leak_that_lasts_to_the_end_wakes_no_one():
    assert [event.severity for event in watched(leak, total=1000).events] == [Severity.INFO]


def test_noise_is_no_leak():
    noise = random.Random(1)
    assert watched(lambda _: 4 + noise.random()).events == ()


def test_loading_data_before_the_steps_move_is_no_leak():
    steps = [0] * 120 + list(range(0, 200, 4))
    assert watched(lambda number: min(leak(number), leak(120)), steps=steps).events == ()


def test_slurms_request_is_the_limit_where_it_is_the_tightest():
    run = watched(lambda _: 3, allocation=Allocation(nodes=2, memory_bytes=8 * GIB))
    memory = run.host_memory
    assert (memory.capacity_bytes, memory.headroom_bytes) == (4 * GIB, GIB)


def test_the_host_fills_the_pane_of_a_log_with_no_figure():
    text = panes.memory(watched(lambda _: 4))
    assert sentence(text.headline + text.details) == (
        "host 4.0 / 16.0 GiB · 25% · host headroom 12.0 GiB"
    )


@pytest.mark.parametrize("size", [(80, 24), (160, 45)])
def test_the_host_is_shown_beside_the_gpu_and_charted(size):
    gpu = Memory(peak_bytes=60 * GIB, capacity_bytes=80 * GIB, headroom_bytes=20 * GIB)
    screen = frame(replace(watched(lambda _: 4), memory=gpu), size=size)
    for text in ("60.0 / 80.0 GiB", "headroom 20.0 GiB", "host 4.0 / 16.0 GiB", "~host GiB"):
        assert text in screen


def test_a_long_record_stays_short_and_even_and_keeps_its_peak():
    samples = Samples(max)
    for step in range(5 * MAX_SAMPLES):
        samples.add(77 if step == 99 else 30, step)
    series = samples.by_step("memory", 1)
    assert MAX_SAMPLES / 2 <= len(series) <= MAX_SAMPLES and series.max == 77
    assert len(set(series.steps[1:] - series.steps[:-1])) == 1
