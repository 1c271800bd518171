"""After any sequence of writes and faults, the live view agrees with what was written."""

import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from support.logs import append, loss_at, record, steps_of, write
from support.tailing import rotate
from support.watching import Watch

pytestmark = pytest.mark.slow

# All lines are equally long, so that a replacement can have the very same size.
FIRST_STEP = 1000
LINE_BYTES = 80
counts = st.integers(1, 6)


class FaultyLog(RuleBasedStateMachine):
    """A fault that destroys text comes only once that text has had its chance to be read."""

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.link = self.folder / "latest.log"
        self.targets = 0
        self.steps = []
        self.rest_of_line = ""
        self.unseen_rotations = 0
        self.is_unseen_file = False
        self.point_link_at_new_file(3)
        self.watch = Watch(self.link).advance()

    def teardown(self):
        try:
            self.look()
        finally:
            self.watch.close()
            shutil.rmtree(self.folder)

    def lines(self, count):
        steps = range(FIRST_STEP + len(self.steps), FIRST_STEP + len(self.steps) + count)
        self.steps += steps
        return "".join(record(step).rstrip().ljust(LINE_BYTES - 1) + "\n" for step in steps)

    def point_link_at_new_file(self, count):
        self.targets += 1
        self.link.unlink(missing_ok=True)
        self.link.symlink_to(write(self.folder / f"attempt{self.targets}", self.lines(count)))

    def end_line(self):
        append(self.link, self.rest_of_line)
        self.rest_of_line = ""

    def prepare_to_lose_the_text(self):
        self.end_line()
        self.look()
        self.is_unseen_file = True

    @rule()
    def look(self):
        run = self.watch.advance().run
        self.unseen_rotations = 0
        self.is_unseen_file &= not (self.link.is_file() and self.link.stat().st_size)
        whole = self.steps[:-1] if self.rest_of_line else self.steps
        assert steps_of(run) == whole
        assert list(run.metrics["loss"].values) == list(map(loss_at, whole))
        assert (run.records, run.skipped_lines, run.events) == (len(whole), 0, ())

    @rule(count=counts)
    def write_lines(self, count):
        self.end_line()
        append(self.link, self.lines(count))

    @rule(cut=st.integers(1, 45))
    def write_half_a_line(self, cut):
        self.end_line()
        line = self.lines(1)
        append(self.link, line[:cut])
        self.rest_of_line = line[cut:]

    # Only its time tells of a file that came and went unseen, and these writes come too fast.
    @precondition(lambda self: self.unseen_rotations < 3 and not self.is_unseen_file)
    @rule(copy=st.booleans(), count=counts)
    def rotate(self, copy, count):
        self.end_line()
        rotate(self.link, copy)
        append(self.link, self.lines(count))
        self.unseen_rotations += 1

    @rule(count=counts, is_seen_empty=st.booleans())
    def truncate(self, count, is_seen_empty):
        self.prepare_to_lose_the_text()
        write(self.link, "")
        if is_seen_empty:
            self.look()
        append(self.link, self.lines(count))

    @rule(by_rename=st.booleans())
    def replace_by_a_file_of_the_same_size(self, by_rename):
        self.prepare_to_lose_the_text()
        text = self.lines(max(1, self.link.stat().st_size // LINE_BYTES))
        if by_rename:
            write(self.folder / "new", text).rename(self.link.resolve())
        else:
            write(self.link, text)

    @rule()
    def write_the_same_text_again(self):
        self.look()
        write(self.folder / "new", self.link.read_bytes()).rename(self.link.resolve())
        self.look()

    @rule(count=counts, is_seen_missing=st.booleans())
    def delete_and_make_again(self, count, is_seen_missing):
        self.prepare_to_lose_the_text()
        self.link.resolve().unlink()
        if is_seen_missing:
            self.look()
        write(self.link, self.lines(count))

    @rule(count=counts)
    def retarget_the_link(self, count):
        self.prepare_to_lose_the_text()
        self.point_link_at_new_file(count)

    @rule(count=counts)
    def be_unreadable_for_a_while(self, count):
        self.prepare_to_lose_the_text()
        hidden = self.link.rename(self.folder / "hidden")
        self.link.mkdir()
        self.look()
        append(hidden, self.lines(count))
        self.link.rmdir()
        hidden.rename(self.link)

    @rule(size=st.integers(16, 5000), count=counts, is_filled=st.booleans())
    def end_in_nuls(self, size, count, is_filled):
        self.end_line()
        end = self.link.stat().st_size
        append(self.link, bytes(size))
        self.look()
        with self.link.open("r+b") as file:
            file.seek(end if is_filled else end + size)
            file.write(self.lines(count).encode())
            file.truncate()


def test_the_live_view_agrees_with_what_was_written():
    choices = settings(max_examples=60, stateful_step_count=20, deadline=None, database=None)
    run_state_machine_as_test(seed(8)(FaultyLog), settings=choices)
