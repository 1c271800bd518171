"""The JSON report. Its fields are a contract: they may be added to, never changed or removed."""

import math

from runwatch.core.result import Score
from runwatch.core.roles import Role
from runwatch.core.series import Series
from runwatch.core.settings import typed
from runwatch.core.snapshot import Event, RunSnapshot, Stage
from runwatch.report.process_report import process_report

SCHEMA = 1

Json = dict[str, object]


def report(run: RunSnapshot) -> Json:
    return {
        "schema": SCHEMA,
        "name": run.name,
        "format": run.format,
        "sources": [source.name for source in run.sources],
        "kind": run.kind.value,
        "state": run.state.value,
        "reason": run.reason,
        "cause": run.cause
        and {
            "kind": run.cause.kind.value,
            "source": run.cause.place and run.cause.place.source,
            "line": run.cause.place and run.cause.place.line,
            "text": run.cause.text,
            "advice": run.cause.advice.value,
        },
        "hints": list(run.hints),
        "records": run.records,
        "skipped_lines": run.skipped_lines,
        "progress": _progress(run),
        "eta": {
            "seconds": _number(run.eta.seconds),
            "low": _number(run.eta.low),
            "high": _number(run.eta.high),
            "deadline": _number(run.eta.deadline),
            "cutoff_step": _step(run, run.eta.cutoff_step),
        },
        "throughput": _throughput(run),
        "memory": {
            "peak_bytes": _bytes(run.memory.peak_bytes),
            "capacity_bytes": _bytes(run.memory.capacity_bytes),
            "capacity_source": run.memory.capacity_source,
            "headroom_bytes": _bytes(run.memory.headroom_bytes),
            "runs_out_at_step": _step(run, run.memory.runs_out_at_step),
        },
        "process": run.process and process_report(run.process),
        "roles": {role.value: run.roles[role].key if role in run.roles else None for role in Role},
        "metrics": {name: _metric(series) for name, series in run.metrics.items()},
        "events": [event_report(event) for event in run.events],
        "stages": [_stage(stage) for stage in run.stages],
        "job": run.job
        and {
            "stage": run.job.stage,
            "total_stages": run.job.total_stages,
            "fraction": _number(run.job.fraction),
            "eta_seconds": _number(run.job.eta_seconds),
        },
        "result": _result(run),
        "config": {name: typed(text) for name, text in run.config.items()},
        "sweep": run.sweep
        and {
            "rows": len(run.sweep.rows),
            "failed_rows": run.sweep.failed_rows,
            "parameters": list(run.sweep.parameters),
        },
    }


def event_report(event: Event) -> Json:
    return {
        "id": event.id,
        "kind": event.kind.value,
        "severity": event.severity.value,
        "step": _count(event.step),
        "source": event.place and event.place.source,
        "line": event.place and event.place.line,
        "message": event.message,
    }


def _progress(run: RunSnapshot) -> Json:
    progress = run.progress
    return {
        "step": _count(progress.step),
        "total_steps": _count(progress.total_steps),
        "total_source": progress.total_source,
        "epoch": _count(progress.epoch),
        "total_epochs": _count(progress.total_epochs),
        "fraction": _number(progress.fraction),
        "elapsed_seconds": _number(progress.elapsed_seconds),
        "unit": progress.unit if progress.position is not None else None,
        "unit_name": progress.unit_name if progress.position is not None else None,
    }


def _stage(stage: Stage) -> Json:
    progress, loss = stage.progress, stage.series_for(Role.LOSS)
    return {
        "name": stage.name,
        "state": stage.state.value,
        "source": stage.place and stage.place.source,
        "line": stage.place and stage.place.line,
        "step": _count(progress.step),
        "total_steps": _count(progress.total_steps),
        "epoch": _count(progress.epoch),
        "total_epochs": _count(progress.total_epochs),
        "loss": loss.last if loss else None,
        "score": stage.score and stage.score.latest,
        **_best(stage.score),
    }


def _result(run: RunSnapshot) -> Json:
    return {
        "direction": run.score and ("max" if run.score.higher_is_better else "min"),
        **_best(run.score),
        "checkpoint": run.result.checkpoint,
        "stopped_early": run.result.stopped_early,
        "patience_left": run.result.patience_left,
        "final": dict(run.result.final),
    }


def _best(score: Score | None) -> Json:
    return {
        "best": score and score.best,
        "best_step": score and _count(score.best_step),
        "best_epoch": score and _count(score.best_epoch),
    }


def _throughput(run: RunSnapshot) -> Json:
    throughput, has_steps = run.throughput, run.progress.step is not None
    return {
        "steps_per_second": _number(throughput.steps_per_second if has_steps else None),
        "typical_steps_per_second": _number(
            throughput.typical_steps_per_second if has_steps else None
        ),
        "tokens_per_second": _number(throughput.tokens_per_second),
        "samples_per_second": _number(throughput.samples_per_second),
        "lost_seconds": _number(throughput.lost_seconds),
        "pause_seconds": _number(throughput.pause_seconds),
        "downtime_seconds": _number(throughput.downtime_seconds),
        "goodput": _number(throughput.goodput),
    }


def _metric(series: Series) -> Json:
    return {
        "points": series.points,
        "first": series.first,
        "last": series.last,
        "min": series.min,
        "max": series.max,
    }


def _number(number: float | None) -> float | None:
    return float(number) if number is not None and math.isfinite(number) else None


def _count(number: float | None) -> float | None:
    number = _number(number)
    return (
        int(number)
        if number is not None and number.is_integer() and abs(number) < 2**53
        else number
    )


def _step(run: RunSnapshot, position: float | None) -> float | None:
    return _count(position) if run.progress.step is not None else None


def _bytes(size: float | None) -> float | None:
    size = _number(size)
    return None if size is None else _count(round(size))
