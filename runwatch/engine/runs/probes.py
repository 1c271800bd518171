"""Asks this machine about the runs' processes and GPUs, and hands each run its answers."""

from collections.abc import Callable, Mapping

from runwatch.engine.runs.gpus import needs_gpu
from runwatch.engine.runs.inbox import Inbox
from runwatch.engine.runs.run_list import RunList
from runwatch.sources.host.gpu import GpuProbe, Sighting
from runwatch.sources.host.probe import ProcessProbe
from runwatch.sources.host.wanted import Reading


class Probes:
    def __init__(self, run_list: RunList, inbox: Inbox, repeats: bool) -> None:
        self._run_list = run_list
        self._inbox = inbox
        self._repeats = repeats
        self._processes = ProcessProbe(self._post_readings, repeats)
        self._gpus = GpuProbe(self._post_sightings, repeats)

    @property
    def is_awaited(self) -> bool:
        return self._gpus.is_awaited or any(run.processes.is_awaited for run in self._run_list)

    def ask(self, now: float) -> None:
        # Reading once, there is one question, and it has to be about all runs.
        if not self._repeats and any(run.is_stale for run in self._run_list):
            return
        wanted = {
            run.found.key: want
            for run in self._run_list
            if (want := run.processes.want(run.found, run.snapshot, now))
        }
        self._processes.ask_about(wanted)
        if self._repeats:
            self._ask_gpus()

    def close(self) -> None:
        self._processes.close()
        self._gpus.close()

    def _ask_gpus(self) -> None:
        self._gpus.ask_about(
            {
                run.found.key: run.processes.pids
                for run in self._run_list
                if needs_gpu(run.snapshot, bool(run.processes.pids))
                and (run.processes.pids or any(part.written_path for part in run.found.parts))
            }
        )

    def _post_readings(self, readings: Mapping[str, Reading | None]) -> None:
        def take(now: float) -> None:
            for run in self._run_list:
                if run.found.key in readings and run.processes.take(readings[run.found.key]):
                    run.mark_stale(now)
            self._ask_gpus()

        self._inbox.put(take)

    def _post_sightings(self, sightings: Mapping[str, Sighting], done: Callable[[], None]) -> None:
        def take(now: float) -> None:
            for run in self._run_list:
                sighting = sightings.get(run.found.key)
                if sighting and run.gpu.add(sighting, run.snapshot):
                    run.mark_stale(now)
            done()

        self._inbox.put(take)
