"""The general reader, on one run printed in many styles."""

import pytest

from runwatch.core.roles import Role
from support.runs import kinds, read, values
from support.styles import EPOCHS, EPOCHS_DONE, SECONDS_PER_STEP, STYLES


@pytest.mark.parametrize("name", STYLES)
def test_any_style_gives_the_same_run(name):
    style = STYLES[name]
    run = read(style.text())
    assert values(run) == style.losses
    assert values(run, Role.EVAL_LOSS) == style.val_losses
    assert run.progress.fraction == (EPOCHS_DONE / EPOCHS if style.has_total else None)
    if style.has_clock:
        assert run.throughput.steps_per_second == pytest.approx(1 / SECONDS_PER_STEP)
    assert (run.state, kinds(run), run.skipped_lines) == ("running", [], 0)
