"""Headroom, capacities and leaks."""

import numpy as np
import pytest
from pytest import approx

from runwatch.core.axes import Place
from runwatch.core.formatting import GIB
from runwatch.core.history import Restart
from runwatch.core.options import Options
from runwatch.core.outside import Device
from runwatch.core.series import Series
from runwatch.core.snapshot import Gpu, Severity
from runwatch.insight.memory.gpu_sizes import MIB
from support.histories import STRIDE, events, history, kinds, step_of, study

RECORD = np.arange(600)
NOISE = np.random.default_rng(0).normal(size=600)
FLAT = np.full(600, 30.0)
EIGHTY_GIB = Options(gpu_memory_bytes=80 * GIB)


def test_capacity_comes_from_the_flag_then_the_log_then_the_name():
    named = {"memory": FLAT, "gpu_mentions": ["cuda:0", "NVIDIA H100"]}
    stated = history(**named, stated_capacity_bytes=64 * GIB)
    assert study(stated, options=EIGHTY_GIB).memory.headroom_bytes == 50 * GIB
    assert study(stated).memory.headroom_bytes == 34 * GIB
    guessed = study(history(**named)).memory
    assert (guessed.capacity_bytes, guessed.capacity_is_inferred) == (81559 * MIB, True)


def test_name_of_a_gpu_too_small_for_the_peak_is_not_believed():
    assert study(history(memory=FLAT, gpu_mentions=["Tesla T4"])).memory.capacity_bytes is None


@pytest.mark.parametrize(("peak", "is_thin"), [(70, False), (78, True)])
def test_headroom_counts_from_the_peak(peak, is_thin):
    memory = study(history(memory=np.where(RECORD == 9, peak, FLAT)), options=EIGHTY_GIB).memory
    assert (memory.headroom_bytes, memory.is_thin) == ((80 - peak) * GIB, is_thin)


def test_driver_is_asked_only_where_the_log_is_silent():
    device = Device(Gpu("T4", 9 * GIB, 40 * GIB), Series.of("used", [0, 1], [10 * GIB, 9 * GIB]))
    silent, telling = (
        study(run, device=device).memory for run in (history(), history(memory=FLAT))
    )
    assert (silent.peak_bytes, silent.is_from_device) == (10 * GIB, True)
    assert (telling.peak_bytes, telling.is_from_device) == (30 * GIB, False)


HEALTHY = {
    "jitters": FLAT + NOISE,
    "warms up": FLAT - 10 * np.exp(-RECORD / 30),
    "jumps a few times": FLAT + 2 * np.searchsorted([5, 40, 90, 200, 500], RECORD),
    "peak of ever longer batches": np.maximum.accumulate(FLAT + NOISE),
    "freed now and then": FLAT + 5 * (RECORD % 100) / 100,
}


@pytest.mark.parametrize("name", HEALTHY)
def test_healthy_memory_is_no_leak(name):
    assert kinds(history(memory=HEALTHY[name])) == []


LEAKING = {
    "smooth": FLAT + RECORD / 100,
    "noisy": FLAT + RECORD / 100 + NOISE,
    "a jump each epoch": FLAT + RECORD // 50,
    "under a sawtooth": FLAT + RECORD / 100 + 3 * (RECORD % 40) / 40,
    "speeds up": FLAT + np.exp(RECORD / 200),
    "twenty epochs": (FLAT + RECORD)[:20],
}


@pytest.mark.parametrize("name", LEAKING)
def test_leak_is_found(name):
    assert kinds(history(memory=LEAKING[name])) == ["memory_growth"]


def test_leak_has_its_onset_and_the_step_at_which_it_runs_out():
    usage = FLAT + 4 * (RECORD > 20) + np.maximum(RECORD - 400, 0) / 10
    found = study(history(memory=usage), 1000, options=EIGHTY_GIB)
    [leak] = found.events
    assert leak.step == approx(step_of(400), abs=5 * STRIDE)
    assert leak.severity is Severity.CRITICAL
    assert found.memory.growth_bytes_per_step == approx(GIB / 10 / STRIDE)
    assert found.memory.runs_out_at_step == approx(step_of(400 + 460))
    assert found.memory.runs_out_before_end


@pytest.mark.parametrize(
    ("gib_per_record", "records_left", "severity"),
    [
        (0.01, 100, Severity.INFO),
        (0.01, 10**5, Severity.CRITICAL),
        (0.002, 10**5, Severity.WARNING),
    ],
    ids=["lasts to the end", "runs out", "runs out beyond what can be told"],
)
def test_severity_follows_the_forecast(gib_per_record, records_left, severity):
    run = history(memory=FLAT + RECORD * gib_per_record)
    assert [leak.severity for leak in events(run, records_left, options=EIGHTY_GIB)] == [severity]


def test_early_rise_is_an_alarm_only_if_memory_is_about_to_run_out():
    def severities(gib_per_record):
        run = history(memory=(FLAT + RECORD * gib_per_record)[:48])
        return [leak.severity for leak in events(run, 10_000, options=EIGHTY_GIB)]

    assert severities(0.1) == [Severity.INFO]
    assert severities(0.9) == [Severity.CRITICAL]


def test_leak_is_found_again_after_a_restart_below_its_old_height():
    restart = Restart(400, step_of(400), step_of(410), 100, None, Place("log", 401))
    run = history(memory=FLAT + RECORD % 400 / 10, restarts=[restart])
    assert kinds(run) == ["restart", "memory_growth"]
