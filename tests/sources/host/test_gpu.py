"""A job's GPU, found among real processes, with a fake of NVIDIA's binding."""

import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import psutil
import pytest

import runwatch
from runwatch.core.snapshot import Gpu
from runwatch.engine.runs.gpus import MAX_SAMPLES, GpuRecord
from runwatch.sources.host.gpu import Sighting
from support.logs import records, write
from support.waiting import wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="processes are found in /proc")
GIB = 2**30


class FakeNvml:
    """A card is its used GiB of 80 and its processes, or None if it fell off the bus."""

    class NVMLError(Exception):
        pass

    def __init__(self, cards):
        self.nvmlInit = lambda: None
        self.nvmlDeviceGetCount = lambda: len(cards)
        self.nvmlDeviceGetHandleByIndex = lambda index: cards[index] or self.fail()
        self.nvmlDeviceGetName = lambda card: "NVIDIA H100"
        self.nvmlDeviceGetMemoryInfo = lambda card: SimpleNamespace(
            used=card[0] * GIB, total=80 * GIB
        )
        self.nvmlDeviceGetComputeRunningProcesses = lambda card: [
            SimpleNamespace(pid=pid) for pid in card[1]
        ]

    def fail(self):
        raise self.NVMLError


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
    with subprocess.Popen(["sh", "-c", script, "job", log]) as shell:
        family = psutil.Process(shell.pid).children

        def trainers():
            names = {child.name(): child.pid for child in family(recursive=True)}
            has_opened = "tee" not in script or any(
                child.open_files() for child in family(recursive=True) if child.name() == "tee"
            )
            return has_opened and names.get("sleep")

        try:
            yield wait_until(trainers)
        finally:
            for child in family(recursive=True):
                child.kill()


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


def test_a_long_record_of_a_device_stays_short_and_keeps_its_peak():
    record = GpuRecord()
    for sample in range(3 * MAX_SAMPLES):
        gpu = Gpu("H100", 77 if sample == 5 else 30, 80)
        record.add(Sighting(gpu, (gpu,)))
    assert len(record.device.used_bytes) <= MAX_SAMPLES
    assert record.device.used_bytes.max == 77
