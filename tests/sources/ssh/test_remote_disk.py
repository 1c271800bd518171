"""What a host's shell tells us of its files, through a real sshd."""

import os
import shutil
import time
from contextlib import closing, contextmanager, suppress
from itertools import chain

import pytest

from runwatch.sources.files.disk import Entry, Span
from runwatch.sources.files.local import LocalDisk
from runwatch.sources.ssh.link import Link
from runwatch.sources.ssh.remote import RemoteDisk
from support.logs import append, records, write
from support.tailing import Tailed, rotate
from support.waiting import wait_until

pytestmark = pytest.mark.slow

ODD_NAMES = [
    "two words.log",
    'it\'s "quoted".log',
    "$(touch made) `touch made`;touch made.log",
    "-n.log",
    "line\nbreak.log",
    "back\\slash.log",
    "gr\xfcn.log",
    os.fsdecode(b"latin\xfc.log"),
]


@pytest.fixture
def disk(sshd):
    with closing(RemoteDisk("box")) as disk:
        yield disk


@contextmanager
def disk_whose_sessions_begin_with(sshd, shell_code):
    with sshd.sessions_begin_with(shell_code), closing(RemoteDisk("box")) as disk:
        yield disk


def content_of(disk, path):
    file = disk.open(str(path))
    return file.read(Span(0, file.status.size))[0]


def test_any_bytes_arrive_from_any_offset(disk, tmp_path):
    content = bytes(range(256)) * 1000
    file = disk.open(str(write(tmp_path / "all", content)))
    spans = [Span(0, 1), Span(127, 2), Span(4095, 70_001), Span(5, 0), Span(255_990, 100)]
    spans.append(Span(10**6, 10))
    assert file.read(*spans) == [content[offset : offset + length] for offset, length in spans]


def test_a_path_stays_data_whatever_it_holds(sshd, tmp_path):
    for name in ODD_NAMES:
        write(tmp_path / name, os.fsencode(name))
    with disk_whose_sessions_begin_with(sshd, f"cd {tmp_path};") as disk:
        for name in ODD_NAMES:
            disk.watch(name, print)
        assert [content_of(disk, name) for name in ODD_NAMES] == list(map(os.fsencode, ODD_NAMES))
        assert {path for path, _ in disk.glob("*.log")} == set(ODD_NAMES)
        assert disk.real_paths(ODD_NAMES) == [str(tmp_path / name) for name in ODD_NAMES]
        assert disk.glob("$(touch made) *") == [(ODD_NAMES[2], Entry.FILE)]
        assert set(*disk.walk(".", pytest.fail)) == {f"./{name}" for name in ODD_NAMES}
    assert sorted(os.listdir(tmp_path)) == sorted(ODD_NAMES)  # noqa: PTH208


def test_searches_find_what_they_find_on_this_machine(disk, tmp_path):
    deep = ["d/" * depth + "deep.log" for depth in range(1, 11)]
    for name in ["a.log", "b/c.log", "b/checkpoint-5/x.log", ".git/y.log", *deep]:
        write(tmp_path / name, "")
    (tmp_path / "link.log").symlink_to("a.log")
    (tmp_path / "broken.log").symlink_to("nothing")
    with closing(LocalDisk()) as local:
        for _ in range(2):
            here, there = (
                {*chain(*each.walk(str(tmp_path), pytest.fail))} for each in (local, disk)
            )
            assert there == here and str(tmp_path / "b/c.log") in there
            write(tmp_path / "b/new.log", "")
        for pattern in ("*", "*/[cn]*.log", "b/**/*.log", "none*"):
            assert set(disk.glob(f"{tmp_path}/{pattern}")) == set(
                local.glob(f"{tmp_path}/{pattern}")
            )


def test_what_cannot_be_read_says_why(disk, tmp_path):
    with pytest.raises(FileNotFoundError):
        disk.open(str(tmp_path / "missing"))
    with pytest.raises(OSError, match="not a regular file"):
        disk.open(str(tmp_path))


def test_followed_files_are_told_apart_when_some_are_missing(disk, tmp_path):
    paths = [tmp_path / str(size) for size in range(6)]
    for path in paths:
        disk.watch(str(path), print)
    for size in (1, 3, 4):
        write(paths[size], "x" * size)
    for _ in range(2):
        assert [disk.open(str(paths[size])).status.size for size in (1, 3, 4)] == [1, 3, 4]


def test_a_file_that_moves_between_opening_and_reading_is_still_the_one_read(disk, tmp_path):
    log = write(tmp_path / "train.log", "before")
    file = disk.open(str(log))
    rotate(log)
    append(log, "after!")
    assert file.read(Span(0, 6)) == [b"before"]


def test_a_few_posix_tools_are_enough_and_a_greeting_does_no_harm(sshd, tmp_path):
    tools = tmp_path / "bin"
    tools.mkdir()
    for tool in ("sh", "ls", "awk", "dd", "find", "printf", "head"):
        (tools / tool).symlink_to(shutil.which(tool))
    log = write(tmp_path / "train.log", records(1, 9))
    with disk_whose_sessions_begin_with(sshd, f"printf Welcome; export PATH={tools};") as disk:
        assert str(log) in next(disk.walk(str(tmp_path), pytest.fail))
        tailed = Tailed(disk, log).look()
        append(log, records(10, 19))
        write(log.rename(tmp_path / "old").with_name(log.name), records(20, 29))
        assert tailed.settle().texts == [records(1, 19), records(20, 29)]


def test_a_files_age_is_right_when_the_hosts_clock_is_not_ours(sshd, tmp_path):
    their_now = int(time.time()) + 86_400
    write(tmp_path / "date", f"#!/bin/sh\necho {their_now}\n").chmod(0o755)
    log = write(tmp_path / "train.log", "")
    os.utime(log, (their_now - 3600, their_now - 3600))
    with disk_whose_sessions_begin_with(sshd, f"PATH={tmp_path}:$PATH;") as disk:
        assert time.time() - disk.open(str(log)).modified_at() == pytest.approx(3600, abs=60)


def test_a_host_that_falls_silent_is_given_up_on_and_tried_again_later(sshd):
    with closing(Link("box")) as link:
        with pytest.raises(ConnectionError, match=r"^box: no answer for 0\.2s$"):
            link.ask(b"sleep 3", patience=0.2)

        def answer():
            with suppress(ConnectionError):
                return link.ask(b"printf one; part; printf two")

        assert wait_until(answer) == [b"one", b"two"]
        assert link.logins == 2


@pytest.mark.parametrize(
    ("host", "reason"),
    [
        ("stranger", r"Permission denied \(publickey\)"),
        ("impostor", "Host key verification failed"),
    ],
)
def test_a_failed_login_gives_sshs_own_reason(sshd, host, reason):
    with pytest.raises(ConnectionError, match=f"^{host}: .*{reason}"):
        RemoteDisk(host)
