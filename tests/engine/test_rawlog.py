import os

import numpy as np
import pytest

from runwatch.core.encoding import encoding_of
from runwatch.engine.rawlog import BLOCK_BYTES, LONGEST_SHOWN, LineFilter, RawLog, shown


@pytest.fixture
def opened(tmp_path):
    logs = []

    def open_with(content, **options):
        (tmp_path / "log").write_bytes(content)
        logs.append(RawLog(str(tmp_path / "log"), **options))
        logs[-1].refresh()
        return logs[-1]

    yield open_with
    for log in logs:
        log.close()


def read(log, start=1, direction=1, **line_filter):
    return list(log.lines(start, direction, LineFilter(**line_filter), lambda: False))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1", "utf-16", "utf-16-be"])
def test_lines_keep_their_numbers_across_blocks(opened, encoding):
    lines = [f"línea {number}" for number in range(1, 40_001)]
    content = "\n".join(lines).encode(encoding)
    log = opened(content, encoding=encoding_of(content))
    assert read(log) == list(enumerate(lines, 1))
    assert read(log, 30_000, -1) == list(enumerate(lines, 1))[29_999::-1]


def test_half_a_line_is_completed_by_the_next_write(opened, tmp_path):
    log = opened(b"one\ntw")
    assert read(log) == [(1, "one"), (2, "tw")]
    with (tmp_path / "log").open("ab") as file:
        file.write(b"o\nthree\n")
    log.refresh()
    assert read(log) == [(1, "one"), (2, "two"), (3, "three")]


def test_a_file_replaced_by_one_of_the_same_size_is_read_again(opened, tmp_path):
    log = opened(b"aaa\n")
    assert read(log) == [(1, "aaa")]
    (tmp_path / "log").write_bytes(b"b\nb\n")
    log.refresh()
    assert read(log) == [(1, "b"), (2, "b")]


def test_the_filter_ignores_case_and_colour_and_skips_hidden_lines(opened):
    log = opened(b"Saved 1\nloss\nsa\x1b[1mved 2\nsaved 3\n", first_line=11)
    found = read(log, needles=("SAVED",), hidden=np.array([14], np.int32))
    assert [number for number, _ in found] == [11, 13]


def test_a_filter_that_found_nothing_finds_what_is_written_later(opened, tmp_path):
    log = opened(b"plain\n" * 50_000)
    assert read(log, needles=("saved",)) == []
    with (tmp_path / "log").open("ab") as file:
        file.write(b"saved\n")
    log.refresh()
    assert read(log, needles=("saved",)) == [(50_001, "saved")]


def test_a_huge_line_is_read_by_its_ends(opened):
    log = opened(b"a\nhead" + b"x" * 20 * BLOCK_BYTES + b"tail\nb\n")
    (_, first), (_, huge), last = read(log)
    assert (first, huge[:4], huge[-4:], last) == ("a", "head", "tail", (3, "b"))
    assert len(huge) < 3 * BLOCK_BYTES


def test_a_named_pipe_is_refused_rather_than_waited_on(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    log = RawLog(str(tmp_path / "pipe"))
    with pytest.raises(OSError, match="not a regular file"):
        log.refresh()
    log.close()


def test_a_progress_bar_shows_its_last_state_unless_an_earlier_one_is_sought():
    assert shown("10%\r20%\r30%\r") == "30%"
    assert shown("10%\r20%\r30%\r", "20") == "20%"


def test_a_match_far_into_a_line_is_brought_into_what_is_shown():
    text = shown("x" * 3 * LONGEST_SHOWN + "needle", "needle")
    assert text.startswith("…")
    assert text.endswith("needle")
