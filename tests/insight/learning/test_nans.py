"""A loss that is not finite, however the trainer shows or hides it."""

import numpy as np
import pytest

from runwatch.core.notes import NoteKind
from runwatch.core.snapshot import Severity
from support.histories import events, falling_loss, history, kinds, note, step_of

RECORD = np.arange(100)


def turning(value, at=60):
    return np.where(at > RECORD, falling_loss(100), value)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("at", [0, 60, 99])
def test_first_loss_that_is_not_finite_is_critical_at_once(value, at):
    [nan] = events(history(loss=turning(value, at)))
    assert (nan.kind, nan.severity) == ("nan", Severity.CRITICAL)
    assert (nan.step, nan.place.line) == (step_of(at), at + 1)


def test_nan_matters_in_reinforcement_learning_too():
    assert kinds(history(loss=turning(np.nan), is_reinforcement=True)) == ["nan"]


def test_evaluation_loss_is_watched_where_it_is_the_only_one():
    assert kinds(history(eval_loss=turning(np.nan))) == ["nan"]
    assert kinds(history(loss=falling_loss(100), eval_loss=turning(np.nan))) == []


def test_nan_that_passed_becomes_a_warning_under_the_same_id():
    loss = falling_loss(100)
    loss[[30, 33]] = np.nan
    [during], [after] = events(history(loss=loss[:31])), events(history(loss=loss))
    assert (after.id, after.severity) == (during.id, Severity.WARNING)
    assert "(2 records), then recovered" in after.message


def test_later_outbreak_is_a_new_event():
    loss = turning(np.nan, 90)
    loss[10] = np.nan
    first, second = events(history(loss=loss))
    assert first.id != second.id
    assert (second.step, second.severity) == (step_of(90), Severity.CRITICAL)


def test_zero_loss_with_a_nan_gradient_is_a_nan():
    [nan] = events(history(loss=turning(0.0, 99), grad_norm=turning(np.nan, 99)))
    assert (nan.kind, nan.step) == ("nan", step_of(99))


@pytest.mark.parametrize("grad_norm", [None, turning(2**0.5), turning(np.nan)])
def test_loss_that_falls_to_exactly_zero_is_a_nan(grad_norm):
    [nan] = events(history(loss=turning(0.0), grad_norm=grad_norm))
    assert (nan.kind, nan.step) == ("nan", step_of(60))


def test_loss_that_is_learnt_down_to_zero_is_no_nan():
    assert kinds(history(loss=np.exp(-RECORD / 5).round(4))) == []


def test_loss_left_out_of_the_line_is_given_away_by_the_gradient():
    loss = np.ma.masked_invalid(turning(np.nan))
    [nan] = events(history(loss=loss, grad_norm=turning(np.nan)))
    assert (nan.kind, nan.step) == ("nan", step_of(60))


def test_overflowing_gradient_with_a_sound_loss_is_no_nan():
    grad_norm = np.where(RECORD % 33 == 0, np.inf, 1.0)
    assert kinds(history(loss=falling_loss(100), grad_norm=grad_norm)) == []


def test_skipped_fp16_step_is_no_nan_unless_it_lasts():
    skipped = [note(NoteKind.SKIPPED_STEP, 60)]
    once = np.where(RECORD == 60, np.nan, falling_loss(100))
    assert kinds(history(loss=once, notes=skipped)) == []
    assert kinds(history(loss=turning(np.nan), notes=skipped)) == ["nan"]


def test_trainers_own_words_count_and_are_one_event_with_the_records():
    said = [note(NoteKind.NAN, 60, "Loss is nan, stopping training")]
    [nan] = events(history(loss=falling_loss(60), notes=said))
    assert "stopping training" in nan.message
    assert kinds(history(loss=turning(np.nan), notes=said)) == ["nan"]
