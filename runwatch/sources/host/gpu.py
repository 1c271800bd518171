"""Asks NVIDIA's driver about the GPUs that runs use. Without a driver it stays silent."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from runwatch.core.snapshot import Gpu
from runwatch.core.text import printable
from runwatch.sources.host.asker import Asker

ASK_SECONDS = 5.0
# Keeps the loading of the binding out of the way of the first frame.
START_DELAY_SECONDS = 1.0


class Sighting(NamedTuple):
    own: Gpu | None  # of several, the one with the least room
    all: tuple[Gpu, ...]
    busy_share: float | None = None  # the mean over its own


class _Card(NamedTuple):
    gpu: Gpu
    pids: frozenset[int]
    busy_share: float | None


# Is given the sightings, and what to call once it has taken them in.
Deliver = Callable[[Mapping[str, Sighting], Callable[[], None]], None]


class GpuProbe(Asker[frozenset[int]]):
    """Is asked about the processes of each run."""

    def __init__(self, deliver: Deliver, repeats: bool) -> None:
        super().__init__("gpu", repeats)
        self._deliver = deliver
        self._has_answered = threading.Event()

    @property
    def is_awaited(self) -> bool:
        """Whether it was asked, and has yet to give its first answer."""
        return self._thread.ident is not None and not self._has_answered.is_set()

    def _run(self) -> None:
        if self._repeats and self._is_closed.wait(START_DELAY_SECONDS):
            return
        try:
            import pynvml

            pynvml.nvmlInit()
            while True:
                wanted = self._wanted
                cards = list(_cards(pynvml)) if wanted else []
                sightings = {key: _sighting(cards, pids) for key, pids in wanted.items()}
                self._deliver(sightings, self._has_answered.set)
                if not self._goes_on_after(ASK_SECONDS):
                    return
        except Exception:  # no binding, no driver, or one that does not match its library
            logging.getLogger(__name__).exception("the GPU driver cannot be asked")
            self._deliver({}, self._has_answered.set)


def _cards(nvml: Any) -> Iterator[_Card]:
    """With MIG on, each slice is a card: a job has only its slice, and may not see the whole."""
    for index in range(nvml.nvmlDeviceGetCount()):
        with _unless_refused(nvml):  # one that is lost, or that we may not see
            handle = nvml.nvmlDeviceGetHandleByIndex(index)
            name = nvml.nvmlDeviceGetName(handle)
            if _is_sliced(nvml, handle):
                yield from _slices(nvml, handle, name)
            else:
                yield _card(nvml, handle, name)


def _is_sliced(nvml: Any, handle: object) -> bool:
    with suppress(nvml.NVMLError):  # most cards have no MIG
        current, _pending = nvml.nvmlDeviceGetMigMode(handle)
        return bool(current == nvml.NVML_DEVICE_MIG_ENABLE)
    return False


def _slices(nvml: Any, whole: object, whole_name: str) -> Iterator[_Card]:
    for index in range(nvml.nvmlDeviceGetMaxMigDeviceCount(whole)):
        with _unless_refused(nvml), suppress(nvml.NVMLError_NotFound):  # an empty slot
            handle = nvml.nvmlDeviceGetMigDeviceHandleByIndex(whole, index)
            name = f"{whole_name} MIG"
            with suppress(nvml.NVMLError):  # not every driver names a slice
                name = nvml.nvmlDeviceGetName(handle)
            yield _card(nvml, handle, name)


def _card(nvml: Any, handle: object, name: str) -> _Card:
    memory = nvml.nvmlDeviceGetMemoryInfo(handle)
    pids: frozenset[int] = frozenset()
    with _unless_refused(nvml):
        pids = frozenset(each.pid for each in nvml.nvmlDeviceGetComputeRunningProcesses(handle))
    busy_share = None
    with suppress(nvml.NVMLError):  # a slice has no such figure
        busy_share = nvml.nvmlDeviceGetUtilizationRates(handle).gpu / 100
    return _Card(Gpu(printable(name), float(memory.used), float(memory.total)), pids, busy_share)


@contextmanager
def _unless_refused(nvml: Any) -> Iterator[None]:
    try:
        yield
    except nvml.NVMLError:
        logging.getLogger(__name__).exception("the GPU driver refused a question")


def _sighting(cards: list[_Card], pids: frozenset[int]) -> Sighting:
    """By process id alone: the driver's numbering is not that of CUDA_VISIBLE_DEVICES."""
    own = [card for card in cards if card.pids & pids]
    gpus = (card.gpu for card in own)
    fullest = min(gpus, key=lambda gpu: gpu.capacity_bytes - gpu.used_bytes, default=None)
    shares = [card.busy_share for card in own if card.busy_share is not None]
    busy_share = sum(shares) / len(shares) if shares else None
    return Sighting(fullest, tuple(card.gpu for card in cards), busy_share)
