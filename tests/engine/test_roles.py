"""A role that is set while a log is followed."""

from runwatch.core.roles import Role
from support.runs import values
from support.watching import watching


def test_a_role_is_applied_and_taken_back_and_the_past_raises_no_alert(tmp_path):
    log = tmp_path / "train.log"
    log.write_text("step=1 loss=3 q=0.5\nstep=2 loss=2 q=0.25\nstep=3 loss=1 q=nan\n")
    with watching(log) as watch:
        watch.engine.set_roles(watch.run.key, {Role.LOSS: "q"})
        assert values(watch.advance().run)[:2] == [0.5, 0.25]
        assert ([event.kind for event in watch.run.events], watch.alerts) == (["nan"], [])
        watch.engine.set_roles(watch.run.key, {})
        assert values(watch.advance().run) == [3, 2, 1]
