"""Where a run will end, and whether it has, by all of its tracks."""

from collections.abc import Sequence
from dataclasses import replace

from runwatch.core.names.made_up_keys import BAR
from runwatch.core.names.quantities import Quantity
from runwatch.core.notes import Note
from runwatch.core.options import Options
from runwatch.core.outside import Outside
from runwatch.core.snapshot import Eta, Progress, State, Throughput
from runwatch.core.units import Unit
from runwatch.insight.eta.progress import progress_of
from runwatch.insight.state.endings import Ending, run_ending
from runwatch.insight.state.tracker import stored_end
from runwatch.run.decide.totals import configured, step_limits
from runwatch.run.side_files.kinship import counts_same_steps, is_outlived
from runwatch.run.store.table import Table
from runwatch.run.track import Track


def shared_progress(lead: Track, kin: Sequence[Track], saved: Table, options: Options) -> Progress:
    """A table has no totals, while the text beside it prints the settings, or a file has them."""
    ours = lead.summary
    counts = ours.counts
    for track in kin:
        theirs = track.summary
        # A bar with no loss beside it may count a download.
        is_same = counts_same_steps(lead, track) and theirs.history.loss is not None
        counts = replace(
            counts,
            totals=counts.totals or (theirs.counts.totals if is_same else ()),
            step_limits=counts.step_limits or theirs.counts.step_limits,
            epoch_totals=counts.epoch_totals or theirs.counts.epoch_totals,
        )
    progress = ours.progress
    if not (kin or saved.facts):
        return progress
    # A file may hold defaults, so it counts only where the logs plan nothing of their own.
    if not (counts.totals or counts.step_limits):
        counts = replace(counts, step_limits=list(step_limits(saved, ours.layout.counting)))
    if not counts.epoch_totals:
        counts = replace(counts, epoch_totals=list(configured(saved, Quantity.TOTAL_EPOCHS)))
    shared = progress_of(counts, ours.history, options)
    if progress.end is not None and not progress.total_is_inferred:
        return replace(progress, total_epochs=progress.total_epochs or shared.total_epochs)
    return replace(shared, own_unit=progress.own_unit)


def track_with_bar(lead: Track, kin: Sequence[Track]) -> Track | None:
    """Where stdout has the losses but no steps, the progress bar on stderr tells the end."""
    if lead.summary.layout.counting.step is not None:
        return None
    bars = (track for track in kin if track.summary.layout.counting.step == BAR)
    return next((track for track in bars if track.summary.progress.end), None)


def paced_by(
    bar: Track, progress: Progress, throughput: Throughput, outside: Outside
) -> tuple[Progress, Eta, Throughput]:
    """The bar's steps are not those of the charts, so only shares and times carry over."""
    theirs = bar.summary.progress
    findings = bar.stages[-1].findings(bar.summary.history, theirs, outside)
    progress = replace(
        progress,
        fraction=theirs.fraction,
        total_source=theirs.total_source,
        elapsed_seconds=progress.elapsed_seconds or theirs.elapsed_seconds,
    )
    pace = findings.throughput
    if progress.unit is Unit.EPOCH and theirs.total_epochs and theirs.end and pace.steps_per_second:
        # Records that waited in a buffer arrive together, and their times say nothing.
        share, typical = theirs.total_epochs / theirs.end, pace.typical_steps_per_second
        throughput = replace(
            pace,
            steps_per_second=pace.steps_per_second * share,
            typical_steps_per_second=typical and typical * share,
            tokens_per_second=throughput.tokens_per_second,
            samples_per_second=throughput.samples_per_second,
            rates=None,
        )
    return progress, replace(findings.eta, cutoff_step=None), throughput


def shared_ending(lead: Track, others: Sequence[Track], kin: Sequence[Track]) -> Ending:
    """An error in any file is the run's, but only the job's own files can say that it is over."""
    endings = [lead.ending(lead.modified_at)]
    for track in others:
        ending = track.ending(lead.modified_at)
        if ending.state is not State.FINISHED or has_last_word(track, lead, kin):
            endings.append(ending)
    return run_ending(endings)


def has_last_word(track: Track, lead: Track, kin: Sequence[Track]) -> bool:
    """A "done" that the training went on from was about something else."""
    reached, theirs = (each.summary.counts.position or 0 for each in (lead, track))
    is_level = counts_same_steps(lead, track) and theirs >= reached
    return track in kin and (is_level or not is_outlived(track, lead))


def tracked_end(lead: Track, kin: Sequence[Track]) -> Note | None:
    """A tracker's run may be one stage of the job, or a launch that the log has gone on from."""
    beside = (t for t in kin if len(lead.stages) == 1 and not is_outlived(t, lead))
    ends = (stored_end(track.summary.history) for track in (lead, *beside) if track.is_store)
    return next(filter(None, ends), None)


def is_stopped_early(lead: Track, kin: Sequence[Track]) -> bool:
    """Only the text says why the curve in a table ends."""
    return any(t.stages[-1].says_it_stopped_early for t in kin if has_last_word(t, lead, kin))
