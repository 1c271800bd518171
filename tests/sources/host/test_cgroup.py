"""Limits and OOM kills, from folders laid out as the kernel's are."""

import sys

import pytest

from runwatch.core.snapshot import State
from runwatch.sources.host import cgroup
from support.jobs import training
from support.logs import write
from support.watching import watching_live

GIB = 2**30


@pytest.fixture
def lay_out(tmp_path, monkeypatch):
    def lay_out(membership, mount, files, pid=7, root="/"):
        write(tmp_path / f"proc/{pid}/cgroup", membership)
        mounts = f"1 0 8:1 / / rw - ext4 /dev/a rw\n2 1 0:9 {root} {tmp_path}/cg rw - {mount}\n"
        write(tmp_path / "proc/self/mountinfo", mounts)
        for name, text in files.items():
            write(tmp_path / "cg" / name, str(text))
        return cgroup.cgroup_of(pid)

    monkeypatch.setattr(cgroup, "PROC", tmp_path / "proc")
    return lay_out


def sizes(group):
    return [(limit.size_bytes / GIB, limit.free_bytes / GIB) for limit in group.limits()]


def test_a_limit_above_the_jobs_own_folder_applies_and_cached_files_leave_it_free(lay_out):
    files = {
        "job/task/memory.max": "max\n",
        "job/task/memory.events": "oom 3\noom_kill 2\n",
        "job/memory.max": 8 * GIB,
        "job/memory.stat": f"anon {2 * GIB}\nfile {5 * GIB}\nshmem {GIB}\n",
    }
    group = lay_out("0::/job/task\n", "cgroup2 cgroup2 rw", files)
    assert (sizes(group), group.oom_kills()) == ([(8, 5)], 2)


def test_version_1_is_read_where_it_has_the_controller(lay_out):
    files = {
        "job/memory.limit_in_bytes": 4 * GIB,
        "job/memory.stat": f"rss 0\ntotal_rss {GIB}\n",
        "job/memory.oom_control": "oom_kill_disable 0\nunder_oom 0\noom_kill 1\n",
        "memory.limit_in_bytes": 9223372036854771712,
    }
    group = lay_out("4:memory:/job\n0::/\n", "cgroup cgroup rw,memory", files)
    assert (sizes(group), group.oom_kills()) == ([(4, 3)], 1)


def test_a_container_has_its_own_folder_mounted_as_the_top(lay_out):
    files = {"memory.limit_in_bytes": 2 * GIB}
    group = lay_out("4:memory:/docker/a\n", "cgroup cgroup rw,memory", files, root="/docker/a")
    assert sizes(group) == [(2, 2)]


def test_a_group_outside_our_view_has_no_limits(lay_out):
    assert lay_out("0::/../other\n", "cgroup2 cgroup2 rw", {"memory.max": GIB}) is None


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="processes are found in /proc")
def test_a_kill_that_the_cgroup_counted_is_for_lack_of_host_memory(lay_out, tmp_path):
    log = tmp_path / "train.log"
    with training(log) as job:
        files = {"job/memory.max": GIB, "job/memory.events": "oom_kill 4\n"}
        lay_out("0::/job\n", "cgroup2 cgroup2 rw", files, job.pid)
        with watching_live(log) as watch:
            watch.until(lambda: watch.run.process and watch.run.process.cpu_share is not None)
            assert watch.run.host_memory.capacity_bytes == GIB
            write(tmp_path / "cg/job/memory.events", "oom_kill 5\n")
            job.kill()
            watch.until(lambda: watch.run.state is State.OOM)
            assert watch.run.cause.kind == "host_memory"
