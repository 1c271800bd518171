"""Many files of a host share their round trips, through a real sshd."""

import os
from contextlib import closing

import pytest

from runwatch.sources.files.disk import Span, head_of, start_of
from runwatch.sources.ssh import survey
from runwatch.sources.ssh.link import Link
from runwatch.sources.ssh.remote import SMALL_LISTING_BYTES, RemoteDisk
from support.logs import append, records, write
from support.tailing import rotate
from support.watching import Watch

pytestmark = pytest.mark.slow

RUNS = 60


@pytest.fixture
def replies(monkeypatch):
    """The size of each. Answers stay fresh, so that a slow machine needs no more of them."""
    sizes, ask = [], Link.ask

    def counted(*arguments):
        parts = ask(*arguments)
        sizes.append(sum(map(len, parts)))
        return parts

    monkeypatch.setattr(Link, "ask", counted)
    monkeypatch.setattr(survey, "FRESH_SECONDS", 600)
    return sizes


@pytest.fixture
def disk(sshd):
    with closing(RemoteDisk("box", ahead_bytes=2**19)) as disk:
        yield disk


def expect_all(disk, paths, length=2**20):
    return [disk.expect(str(path), start_of(length)) for path in paths]


def contents(disk, paths, length=2**20):
    return [head_of(disk.open(str(path)), length) for path in paths]


@pytest.mark.parametrize("pattern", ["", "/*", "/*/metrics.jsonl"])
def test_many_runs_are_found_and_followed_in_fewer_round_trips_than_there_are_runs(
    disk, replies, tmp_path, pattern
):
    logs = [write(tmp_path / f"job{n}/metrics.jsonl", records(1, 20 + n)) for n in range(RUNS)]
    for number, log in enumerate(logs):
        write(log.with_name("config.json"), f'{{"lr": {number}}}')
        write(log.with_name("runwatch.toml"), f"total_steps = {1000 + number}")
    with closing(Watch(f"{tmp_path}{pattern}", disk=disk)) as watch:
        watch.advance()
        read = [(run.records, run.progress.total_steps) for run in watch.runs.values()]
        assert read == [(20 + number, 1000 + number) for number in range(RUNS)]
        assert all(len(run.found.settings_files) == 1 for run in watch.engine.run_list)
        assert len(replies) < RUNS
        replies.clear()
        for number, log in enumerate(logs):
            append(log, records(21 + number, 100))
        watch.advance()
        assert [run.records for run in watch.runs.values()] == [100] * RUNS
        assert len(replies) < RUNS


def test_expected_files_come_together_whatever_their_names(disk, replies, tmp_path):
    names = ["$(touch made);.log", "line\nbreak", "it's", "-n", os.fsdecode(b"\xfc")]
    paths = [write(tmp_path / name, os.fsencode(name)) for name in names]
    expect_all(disk, [paths[0], tmp_path / "missing", tmp_path, *paths[1:]])
    assert contents(disk, paths) == list(map(os.fsencode, names))
    with pytest.raises(FileNotFoundError):
        disk.open(str(tmp_path / "missing"))
    assert len(replies) == 2


def test_what_is_fetched_ahead_is_bounded(disk, replies, tmp_path):
    paths = [write(tmp_path / str(number), bytes([number]) * 2**17) for number in range(12)]
    expect_all(disk, paths)
    assert contents(disk, paths) == [path.read_bytes() for path in paths]
    assert 2**18 < max(replies) < 2**19 + 2**10


def test_a_file_that_is_no_longer_expected_is_read_afresh(disk, tmp_path):
    first, second = (write(tmp_path / name, "old") for name in "ab")
    forgets = expect_all(disk, [first, second])
    contents(disk, [first])
    write(second, "newer")
    forgets[1]()
    assert contents(disk, [second]) == [b"newer"]


def test_a_file_that_moves_before_it_is_fetched_ahead_is_still_the_one_read(
    disk, replies, tmp_path
):
    first, log = write(tmp_path / "a", "first"), write(tmp_path / "train.log", "before")
    expect_all(disk, [tmp_path / "missing", first, log])
    with pytest.raises(FileNotFoundError):
        disk.open(str(tmp_path / "missing"))
    rotate(log)
    append(log, "after!")
    assert contents(disk, [first]) == [b"first"]
    assert disk.open(str(log)).read(Span(0, 6)) == [b"before"]


def test_a_large_folder_among_small_ones_is_searched_in_full(disk, tmp_path):
    for number in range(SMALL_LISTING_BYTES // 200 + 1):
        write(tmp_path / f"large/{number:0200}.png", "")
    for last, folder in enumerate(("large", "small"), 5):
        write(tmp_path / folder / "deep/train.log", records(1, last))
    with closing(Watch(tmp_path / "*", disk=disk)) as watch:
        watch.advance()
        assert [run.records for run in watch.runs.values()] == [5, 6]
