"""Simulated training jobs with the quirks of real ones, and at most one planted fault."""

import json
from dataclasses import dataclass

import numpy as np

FAULTS = ("dip", "slowdown", "restart", "nan", "loss_spike", "divergence", "memory_growth")


@dataclass
class Job:
    """One value per record. `fault_step` is the step of the first record that shows the fault."""

    steps: np.ndarray
    seconds: np.ndarray
    loss: np.ndarray
    lr: np.ndarray
    memory_gib: np.ndarray
    has_pauses: bool
    fault: str | None
    fault_step: int

    def log(self, records: int | None = None) -> str:
        keys = ("step", "elapsed_sec", "loss", "lr", "gpu_mem_gib")
        columns = (self.steps, self.seconds, self.loss, self.lr, self.memory_gib)
        rows = zip(*(column[:records].tolist() for column in columns), strict=True)
        total = {"max_steps": int(self.steps[-1])}
        return "".join(json.dumps(dict(zip(keys, row, strict=True)) | total) + "\n" for row in rows)


def simulate(fault: str | None, rng: np.random.Generator) -> Job:
    """A whole job, logged at a fixed stride and sometimes also at the end of each epoch."""
    stride, records = int(rng.choice([1, 5, 10, 25])), int(between(rng, 300, 3000))
    total = stride * records
    epoch = int(total / rng.uniform(8, 30))
    steps = np.arange(stride, total + 1, stride)
    if rng.random() < 0.3:
        steps = np.union1d(steps, np.arange(epoch, total, epoch))
    onset = int(len(steps) * rng.uniform(0.3, 0.7))
    since = np.arange(len(steps)) - onset

    record_seconds = between(rng, 0.5, 120)
    work = step_durations(rng, total, stride, record_seconds / stride)
    pauses = pause_durations(rng, total, epoch, record_seconds)
    affected = work[steps[onset - 1] :]
    if fault == "dip":
        length = int(rng.integers(1, 6)) * stride
        affected[:length] *= rng.uniform(2, 5)
        affected[0] += 5  # so that a clock in whole seconds can see it
    if fault == "slowdown":
        affected *= rng.uniform(1.2, 2)
    seconds = np.cumsum(work + pauses)[steps - 1]
    seconds = np.floor(seconds) if rng.random() < 0.5 else seconds.round(3)

    loss, lr = learning_curve(rng, steps, epoch, fault, since)
    memory = memory_curve(rng, len(steps))
    if fault == "memory_growth":
        memory += memory[onset] * rng.uniform(0.15, 0.6) * np.maximum(since, 0) / since[-1]
    job = Job(steps, seconds, loss, lr, memory.round(2), pauses.any(), fault, int(steps[onset]))
    return resumed(job, onset, rng) if fault == "restart" else job


def between(rng: np.random.Generator, low: float, high: float) -> float:
    """Evenly spread over the orders of magnitude."""
    return float(low * (high / low) ** rng.random())


def wander(rng: np.random.Generator, length: int, turns: int) -> np.ndarray:
    """A slow drift with a deviation of about one."""
    return np.interp(
        np.linspace(0, turns, length), np.arange(turns + 1), rng.normal(size=turns + 1)
    )


def step_durations(rng: np.random.Generator, total: int, stride: int, usual: float) -> np.ndarray:
    """Skewed noise, a drift of up to 2%, and a slow start."""
    jitter = between(rng, 0.003, 0.04) * stride**0.5
    noise = rng.gamma(4, 0.5, total) - 2
    drift = rng.uniform(0, 0.02) * wander(rng, total, int(rng.integers(2, 20)))
    durations = usual * (1 + jitter * noise) * (1 + drift)
    durations[:3] += usual * stride * rng.uniform(0, 5) * np.array([1, 0.3, 0.1])
    return durations


def pause_durations(
    rng: np.random.Generator, total: int, epoch: int, record_seconds: float
) -> np.ndarray:
    """Evaluation after each epoch, which may start slowly, and checkpoints on another beat."""
    pauses = np.zeros(total)
    for every, chance in ((epoch, 0.5), (round(total / rng.uniform(8, 30), -1), 0.3)):
        if rng.random() < chance:
            at = np.arange(int(every), total - 3, int(every))
            lengths = (5 + record_seconds * between(rng, 0.5, 20)) * rng.lognormal(0, 0.05, len(at))
            pauses[at] += lengths
            if rng.random() < 0.3:
                pauses[at + 1] += 0.2 * lengths
                pauses[at + 2] += 0.1 * lengths
    return pauses


def learning_curve(
    rng: np.random.Generator, steps: np.ndarray, epoch: int, fault: str | None, since: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The loss and the learning rate. Some losses drop at each epoch, cycle, or go negative."""
    done = steps / steps[-1]
    curve = 1 + rng.uniform(1, 6) * (1 + 100 * done) ** -0.6
    cycle = (steps - 1) / steps[-1] * (3 if rng.random() < 0.15 else 1) % 1
    lr = 3e-4 * (1 + np.cos(np.pi * cycle)) / 2
    curve *= 1 + rng.uniform(0, 0.4) * lr / 3e-4
    if rng.random() < 0.25:
        curve *= 0.93 ** ((steps - 1) // epoch)
    if fault == "divergence":
        curve[since > 0] = curve[since == 0]
    is_loss_fault = fault in ("loss_spike", "divergence")
    sigma = between(rng, 0.003, 0.06 if is_loss_fault else 0.5)
    noise = rng.standard_t(4, len(steps)) if rng.random() < 0.4 else rng.normal(size=len(steps))
    curve *= np.exp(sigma * (noise + 0.5 * wander(rng, len(steps), len(steps) // 20)))
    after = np.maximum(since, 0)
    if fault == "loss_spike":
        height = max(rng.uniform(0.4, 1.2), 20 * sigma)
        curve *= np.exp((since >= 0) * height * rng.uniform(0.1, 0.8) ** after)
    if fault == "divergence":
        curve *= 1 + rng.uniform(1, 3) * np.minimum(after / between(rng, 10, 200), 1)
    if fault == "nan":
        curve[since >= 0] = np.nan
    return (curve - (3 if rng.random() < 0.1 else 0)).round(5), lr


def memory_curve(rng: np.random.Generator, records: int) -> np.ndarray:
    """An allocator's few jumps, the peak of ever longer batches, or use that jitters."""
    base, shape = rng.uniform(5, 40), rng.random()
    if shape < 0.5:
        jumps = np.zeros(records)
        at = (records * rng.random(int(rng.integers(0, 6))) ** 3).astype(int)
        jumps[at] = rng.uniform(0.01, 0.1, len(at))
        return base * (1 + np.cumsum(jumps))
    batches = base * (1 + rng.uniform(0.002, 0.03) * rng.gumbel(size=records))
    return np.maximum.accumulate(batches) if shape < 0.75 else batches


def resumed(job: Job, onset: int, rng: np.random.Generator) -> Job:
    """The job dies some records after `onset`, waits, and does them again."""
    crash = onset + int(rng.integers(3, 40))
    wait = job.seconds[crash] - job.seconds[onset] + round(between(rng, 60, 20_000))
    order = np.concatenate((np.arange(crash), np.arange(onset, len(job.steps))))
    seconds = job.seconds[order] + wait * (np.arange(len(order)) >= crash)
    columns = (job.loss[order], job.lr[order], job.memory_gib[order])
    return Job(job.steps[order], seconds, *columns, job.has_pauses, job.fault, job.fault_step)
