"""Each fault of a file, on this machine and through ssh."""

import os
from contextlib import closing

import pytest

from runwatch.sources.files.local import LocalDisk
from runwatch.sources.ssh.remote import RemoteDisk
from support.logs import append, records, write
from support.tailing import Tailed, rotate

FIRST, SECOND, THIRD, FOURTH = (records(start, start + 99) for start in (100, 200, 300, 400))


@pytest.fixture(params=["local", pytest.param("ssh", marks=pytest.mark.slow)])
def disk(request):
    if request.param == "ssh":
        request.getfixturevalue("sshd")
    with closing(RemoteDisk("box") if request.param == "ssh" else LocalDisk()) as disk:
        yield disk


@pytest.fixture
def log(tmp_path):
    return write(tmp_path / "train.log", FIRST)


@pytest.fixture
def tailed(disk, log):
    with closing(Tailed(disk, log).look()) as tailed:
        yield tailed


def test_only_new_bytes_are_passed_on(log, tailed):
    append(log, SECOND[:17])
    assert tailed.look().texts == [FIRST + SECOND[:17]]
    append(log, SECOND[17:])
    assert tailed.settle().texts == [FIRST + SECOND]


def test_touching_a_file_changes_nothing(log, tailed):
    os.utime(log, (1, 1))
    assert tailed.settle().texts == [FIRST]


@pytest.mark.parametrize("text", [SECOND[:500], SECOND, SECOND + THIRD], ids=len)
def test_a_file_written_over_begins_again_whatever_its_size(log, tailed, text):
    write(log, text)
    assert tailed.settle().texts == [FIRST, text]


def test_a_change_in_the_middle_that_keeps_the_size_is_noticed(log, tailed):
    changed = FIRST.replace('"step": 150', '"step": 999')
    tailed.settle()
    write(log, changed)
    assert tailed.settle().texts == [FIRST, changed]


def test_a_file_written_again_with_more_at_its_end_is_not_read_twice(log, tailed):
    write(log, FIRST[:1000])
    tailed.look()
    append(log, FIRST[1000:] + SECOND)
    assert tailed.settle().texts == [FIRST + SECOND]


def test_a_longer_copy_moved_into_place_is_read_on(log, tailed):
    write(log.with_name("copy"), FIRST + SECOND).rename(log)
    assert tailed.settle().texts == [FIRST + SECOND]


@pytest.mark.parametrize("copy", [False, True], ids=["rename", "copytruncate"])
def test_lines_written_just_before_a_rotation_are_kept(log, tailed, copy):
    append(log, SECOND)
    rotate(log, copy)
    append(log, THIRD)
    assert tailed.settle().texts == [FIRST + SECOND, THIRD]


@pytest.mark.parametrize("copy", [False, True], ids=["rename", "copytruncate"])
def test_a_file_that_was_rotated_away_unseen_is_read_in_its_turn(log, tailed, copy):
    for text in (SECOND, THIRD):
        append(log, text)
        rotate(log, copy)
    append(log, FOURTH)
    assert tailed.settle().texts == [FIRST + SECOND, THIRD, FOURTH]


def test_a_missed_file_is_read_even_if_the_one_before_it_is_gone(log, tailed):
    later = log.stat().st_mtime + 60
    os.utime(write(log.with_name("train.log.1"), SECOND), (later, later))
    write(log, "")
    tailed.settle()
    append(log, THIRD)
    assert tailed.settle().texts == [FIRST, SECOND, THIRD]


def test_a_writer_that_stays_with_a_renamed_file_is_followed_there(log, tailed):
    moved = log.rename(log.with_name("yesterday"))
    append(moved, SECOND)
    assert tailed.look().texts == [FIRST + SECOND]
    write(log, "")
    append(moved, THIRD)
    assert tailed.settle().texts == [FIRST + SECOND + THIRD]
    append(log, FOURTH)
    assert tailed.settle().texts == [FIRST + SECOND + THIRD, FOURTH]


def test_an_old_rotated_file_with_the_same_start_is_not_taken_for_ours(log, tailed):
    os.utime(write(log.with_name("train.log.1"), FIRST + THIRD), (1, 1))
    write(log, SECOND)
    assert tailed.settle().texts == [FIRST, SECOND]


def test_a_deleted_file_is_picked_up_when_it_returns(log, tailed):
    log.unlink()
    assert isinstance(tailed.look().error, FileNotFoundError)
    write(log, SECOND)
    assert tailed.settle().texts == [FIRST, SECOND]


def test_a_file_that_cannot_be_opened_for_a_while_goes_on_where_it_was(log, tailed):
    hidden = log.rename(log.with_name("hidden"))
    log.mkdir()
    assert tailed.look().error.strerror == "not a regular file"
    log.rmdir()
    append(hidden.rename(log), SECOND)
    assert tailed.settle().texts == [FIRST + SECOND]


def test_a_retargeted_link_leads_on_to_its_new_file(disk, log):
    link = log.with_name("latest")
    link.symlink_to(log)
    with closing(Tailed(disk, link).look()) as tailed:
        append(log, SECOND)
        link.unlink()
        link.symlink_to(write(log.with_name("next.log"), THIRD))
        assert tailed.settle().texts == [FIRST + SECOND, THIRD]


@pytest.mark.parametrize("size", [100, 4096, 20_000])
def test_a_hole_at_the_end_is_read_once_its_data_arrives(log, tailed, size):
    append(log, bytes(size))
    assert tailed.settle().texts == [FIRST]
    text = (SECOND + THIRD + FOURTH).ljust(size)
    with log.open("r+b") as file:
        file.seek(len(FIRST))
        file.write(text.encode())
    assert tailed.settle().texts == [FIRST + text]


@pytest.mark.parametrize("size", [100, 20_000])
def test_lines_after_a_hole_that_stays_are_read(log, tailed, size):
    append(log, bytes(size))
    tailed.settle()
    append(log, SECOND)
    assert tailed.settle().texts == [FIRST + "\0" * size + SECOND]


def test_a_large_document_that_is_rewritten_often_is_not_read_each_time(disk, log):
    with closing(Tailed(disk, log, chunk_bytes=2**18).look()) as tailed:
        for version in range(10):
            write(log, str(version) * 2**22)
            tailed.look(after_seconds=0.1)
        assert len(tailed.attempts) <= 2
        assert tailed.settle().texts[-1] == "9" * 2**22
