"""How often runwatch finds a planted fault, raises a false alarm, and predicts a job's end.

python benchmarks/accuracy.py [--rounds N] [--seed N]
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from accuracy_jobs import FAULTS, Job, simulate

import runwatch
from runwatch.core.snapshot import Event, RunSnapshot, Severity

HEALTHY_JOBS_PER_ROUND = 3
CUTS = (0.1, 0.25, 0.5, 0.75)
RECENT_RECORDS = 5
# How many records from the truth an event may be. A gradual fault has no sharp beginning.
REACH = {"divergence": 50, "memory_growth": 50}
SHARP_REACH = 5


class Trial(NamedTuple):
    """A job, and what runwatch said after so many of its records. The last reading has them all."""

    job: Job
    readings: dict[int, RunSnapshot]

    @property
    def events(self) -> tuple[Event, ...]:
        return self.readings[len(self.job.steps)].events


def watch(job: Job, log: Path) -> Trial:
    readings = {}
    for records in (int(share * len(job.steps)) for share in (*CUTS, 1)):
        log.write_text(job.log(records))
        readings[records] = runwatch.read(log)
    return Trial(job, readings)


def is_in_place(event: Event, job: Job) -> bool:
    stride = np.median(np.diff(job.steps))
    return abs(event.step - job.fault_step) <= REACH.get(event.kind, SHARP_REACH) * stride


def is_false(event: Event, job: Job) -> bool:
    if event.kind == "periodic_pause":
        return not job.has_pauses
    # A steep divergence begins as a spike, and a slowdown that has just begun as a dip.
    early_form = {"divergence": "loss_spike", "slowdown": "dip"}.get(job.fault)
    return event.kind != job.fault and not (event.kind == early_form and is_in_place(event, job))


def fault_table(trials: list[Trial]) -> Iterator[str]:
    yield "| planted | jobs | found | found at its step |\n| --- | --- | --- | --- |"
    for fault in FAULTS:
        planted = [trial for trial in trials if trial.job.fault == fault]
        found = [[event for event in trial.events if event.kind == fault] for trial in planted]
        placed = sum(
            any(is_in_place(event, trial.job) for event in events)
            for trial, events in zip(planted, found, strict=True)
        )
        yield f"| `{fault}` | {len(planted)} | {sum(map(bool, found))} | {placed} |"
    pausing = [trial for trial in trials if trial.job.has_pauses]
    named = sum(any(event.kind == "periodic_pause" for event in t.events) for t in pausing)
    yield f"| `periodic_pause` | {len(pausing)} | {named} | |"


def alarm_table(trials: list[Trial]) -> Iterator[str]:
    yield f"| jobs of {len(trials)} with a false event | at the end | at any of five readings |"
    yield "| --- | --- | --- |"
    for severity in Severity:
        wrong = [
            [
                any(event.severity is severity and is_false(event, job) for event in run.events)
                for run in readings.values()
            ]
            for job, readings in trials
        ]
        yield f"| {severity} | {sum(each[-1] for each in wrong)} | {sum(map(any, wrong))} |"


def predictions(trial: Trial) -> Iterator[np.ndarray]:
    """Ours, its range and the two usual rules, as shares of the time that really remained."""
    steps, seconds = trial.job.steps, trial.job.seconds
    for records, run in list(trial.readings.items())[:-1]:
        last = records - 1
        rules = (
            (steps[-1] - steps[last]) * (seconds[last] - seconds[at]) / (steps[last] - steps[at])
            for at in (0, last - RECENT_RECORDS)
        )
        ours = (figure or 0.0 for figure in (run.eta.seconds, run.eta.low, run.eta.high))
        yield np.array([*ours, *rules]) / (seconds[-1] - seconds[last])


def eta_table(trials: list[Trial]) -> Iterator[str]:
    yield "| job | cuts | runwatch | whole-run average | recent average | range holds | width |"
    yield "| --- " * 7 + "|"
    for fault in (None, "dip", "slowdown"):
        shares = [row for t in trials if t.job.fault == fault for row in predictions(t)]
        ours, low, high, whole, recent = np.transpose(shares)
        errors = " | ".join(f"{np.median(abs(each - 1)):.1%}" for each in (ours, whole, recent))
        holds, width = np.mean((low <= 1) & (high >= 1)), np.median(high - low)
        yield f"| {fault or 'healthy'} | {len(shares)} | {errors} | {holds:.0%} | {width:.1%} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=50, help="jobs for each fault")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    plan = (*[None] * HEALTHY_JOBS_PER_ROUND, *FAULTS) * options.rounds
    with tempfile.TemporaryDirectory() as folder:
        trials = [watch(simulate(fault, rng), Path(folder) / "train.jsonl") for fault in plan]
    print("\n\n".join("\n".join(table(trials)) for table in (fault_table, alarm_table, eta_table)))


if __name__ == "__main__":
    main()
