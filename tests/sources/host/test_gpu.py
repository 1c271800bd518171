"""A job's GPU, found among real processes, with a fake of NVIDIA's binding."""

import itertools
import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from typing import NamedTuple

import psutil
import pynvml
import pytest

import runwatch
from runwatch.core.snapshot import Gpu
from runwatch.sources.host import gpu
from support.logs import append, records, write
from support.waiting import wait_until
from support.watching import watching_live

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="processes are found in /proc")
GIB = 2**30


class Card(NamedTuple):
    used_gib: float
    pids: list[int]
    total_gib: float = 80
    name: str | None = "NVIDIA H100"  # None if the driver does not say
    slices: list | None = None  # with MIG on; an empty slot is None
    busy_percent: int | None = None


class FakeNvml:
    """A card that is None fell off the bus. With MIG on, the whole card's memory is refused."""

    NVML_DEVICE_MIG_ENABLE = 1

    class NVMLError(Exception):
        pass

    class NVMLError_NotFound(NVMLError):  # noqa: N801, N818
        pass

    def __init__(self, cards):
        self.nvmlInit = lambda: None
        self.nvmlDeviceGetCount = lambda: len(cards)
        self.nvmlDeviceGetHandleByIndex = lambda index: Card(*(cards[index] or self.fail()))
        self.nvmlDeviceGetName = lambda card: card.name or self.fail()
        self.nvmlDeviceGetMigMode = lambda card: [1, 1] if card.slices else self.fail()
        self.nvmlDeviceGetMaxMigDeviceCount = lambda card: len(card.slices)
        self.nvmlDeviceGetMigDeviceHandleByIndex = lambda card, index: (
            card.slices[index] or self.fail(self.NVMLError_NotFound)
        )
        self.nvmlDeviceGetMemoryInfo = lambda card: (
            self.fail()
            if card.slices
            else SimpleNamespace(used=card.used_gib * GIB, total=card.total_gib * GIB)
        )
        self.nvmlDeviceGetUtilizationRates = lambda card: (
            self.fail() if card.busy_percent is None else SimpleNamespace(gpu=card.busy_percent)
        )
        self.nvmlDeviceGetComputeRunningProcesses = lambda card: [
            SimpleNamespace(pid=pid) for pid in card.pids
        ]

    def fail(self, error=NVMLError):
        raise error


@pytest.fixture
def install(monkeypatch):
    def install(*cards):
        monkeypatch.setitem(sys.modules, "pynvml", nvml := FakeNvml(cards))
        return nvml

    return install


@pytest.fixture
def log(tmp_path):
    return write(tmp_path / "train.log", records(1, 20))


@contextmanager
def job(script, log):
    """The process id of the `sleep` in a script, which stands for the trainer."""
    with subprocess.Popen(["sh", "-c", script, "job", log], start_new_session=True) as shell:

        def trainer():
            with suppress(psutil.NoSuchProcess):
                children = psutil.Process(shell.pid).children(recursive=True)
                family = {child.name(): child for child in children}
                files = family["tee"].open_files() if "tee" in family else []
                has_opened = "tee" not in script or str(log) in [file.path for file in files]
                return has_opened and "sleep" in family and family["sleep"].pid

        try:
            yield wait_until(trainer)
        finally:
            # All at once: `tee` ends by itself as soon as the trainer is gone.
            os.killpg(shell.pid, signal.SIGKILL)


@pytest.mark.parametrize(
    "script",
    [
        'sleep 600 >>"$1"; :',
        'sleep 600 | tee -a "$1" >/dev/null',
        'exec >>"$1"; (exec sleep 600 >/dev/null); :',
    ],
    ids=["writer", "through tee", "launcher's child"],
)
def test_the_gpu_is_the_one_that_the_logs_writer_uses(install, log, script):
    with job(script, log) as trainer:
        install((70, [1]), None, (30, [trainer]))
        memory = runwatch.read(log).memory
    assert memory.is_from_device
    assert (memory.peak_bytes, memory.capacity_bytes) == (30 * GIB, 80 * GIB)


def test_of_several_gpus_the_fullest_counts(install, log):
    with job('sleep 600 >>"$1"; :', log) as trainer:
        install((30, [trainer]), (50, [trainer]), (40, [trainer]))
        assert runwatch.read(log).memory.headroom_bytes == 30 * GIB


def test_with_mig_the_gpu_is_the_jobs_slice(install, log):
    with job('sleep 600 >>"$1"; :', log) as trainer:
        slices = [Card(9, [1], 9.75), None, Card(12, [trainer], 19.5)]
        install(Card(21, [1, trainer], slices=slices))
        memory = runwatch.read(log).memory
    assert (memory.peak_bytes, memory.capacity_bytes) == (12 * GIB, 19.5 * GIB)


def test_slices_are_listed_beside_whole_cards_even_if_the_driver_does_not_name_them(install, log):
    slices = [Card(1, [], 10, "NVIDIA H100 MIG 1g.10gb"), Card(2, [], 20, name=None)]
    install(Card(3, [], slices=slices), (30, []))
    assert runwatch.read(log).memory.unmatched_gpus == (
        Gpu("NVIDIA H100 MIG 1g.10gb", 1 * GIB, 10 * GIB),
        Gpu("NVIDIA H100 MIG", 2 * GIB, 20 * GIB),
        Gpu("NVIDIA H100", 30 * GIB, 80 * GIB),
    )


def test_the_fake_has_only_names_that_the_real_binding_has():
    names = [name for name in dir(FakeNvml([])) if name.lower().startswith("nvml")]
    assert names and [name for name in names if not hasattr(pynvml, name)] == []


def test_a_log_with_its_own_figure_takes_only_the_capacity(install, log):
    write(log, records(1, 20, gpu_mem_gib=25.5))
    with job('sleep 600 >>"$1"; :', log) as trainer:
        install((30, [trainer]))
        memory = runwatch.read(log).memory
    assert (memory.peak_bytes, memory.capacity_bytes) == (25.5 * GIB, 80 * GIB)


def test_a_gpu_is_not_guessed_even_if_it_is_the_only_one(install, log):
    with job('sleep 600 <"$1"; :', log) as reader:
        install((30, [reader]))
        memory = runwatch.read(log).memory
    assert (memory.peak_bytes, memory.capacity_bytes) == (None, None)
    assert memory.unmatched_gpus == (Gpu("NVIDIA H100", 30 * GIB, 80 * GIB),)


def test_another_job_of_a_launcher_that_holds_the_log_open_is_not_this_one(install, log):
    with job('exec 5>>"$1"; (exec 5>&-; exec sleep 600); :', log) as other:
        install((30, [other]))
        assert runwatch.read(log).memory.peak_bytes is None


def test_without_a_driver_nothing_is_said(install, log):
    nvml = install((30, []))
    nvml.nvmlInit = nvml.fail
    run = runwatch.read(log)
    assert (run.memory.unmatched_gpus, run.memory.capacity_bytes) == ((), None)


@pytest.mark.slow
def test_the_load_of_the_jobs_gpus_is_charted_by_step(install, log, monkeypatch):
    def log_a_step():
        append(log, records(step := next(steps), step, gpu_mem_gib=25.5))
        return watch.run.process and watch.run.process.gpu_percent

    monkeypatch.setattr(gpu, "ASK_SECONDS", 0.1)
    steps = itertools.count(21)
    with job('sleep 600 >>"$1"; :', log) as trainer:
        loads = ((90, trainer), (70, trainer), (0, 1))
        install(*(Card(30, [pid], busy_percent=load) for load, pid in loads))
        with watching_live(log, gpu_memory="80GiB") as watch:
            series = watch.until(log_a_step)
    assert series.values == pytest.approx(80) and series.steps[0] >= 20
