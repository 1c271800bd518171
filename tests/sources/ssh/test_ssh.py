"""Runs on another host, through a real sshd."""

import shlex
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from runwatch.core.errors import UsageError
from runwatch.core.snapshot import State
from runwatch.sources.discovery.address import host_and_path
from runwatch.sources.ssh.link import Link
from support.command import BOUND_BY_MODES, complaint, reports, runwatch
from support.logs import append, record, records, steps_of, write
from support.servers import installed
from support.tailing import rotate
from support.terminal import runwatch_on_terminal
from support.waiting import wait_until
from support.watching import watching_live


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("gpu1:runs/a:b.log", ("gpu1", "runs/a:b.log")),
        ("me@gpu1.example:~/train.log", ("me@gpu1.example", "train.log")),
        ("[::1]:/", ("[::1]", "/")),
        ("gpu1:", ("gpu1", ".")),
        ("./gpu1:train.log", (None, "./gpu1:train.log")),
        ("-oProxyCommand=x:y", (None, "-oProxyCommand=x:y")),
    ],
)
def test_a_source_is_split_as_scp_does_it(source, expected):
    assert host_and_path(source) == expected


def test_a_local_file_with_a_colon_in_its_name_comes_first(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path / "12:30.log", "").parent)
    assert host_and_path("12:30.log") == (None, "12:30.log")
    with pytest.raises(UsageError, match="URLs are not read"):
        host_and_path("s3://bucket/train.log")


@pytest.mark.slow
def test_every_record_arrives_once_across_a_killed_connection_and_a_rotation(sshd, tmp_path):
    log = write(tmp_path / "train.log", records(1, 50))
    with watching_live(f"box:{log}") as watch:
        watch.until(lambda: watch.run.records == 50)
        append(log, records(51, 60) + record(61)[:20])
        watch.until(lambda: watch.run.records == 60)
        sshd.stop()
        try:
            watch.until(lambda: watch.run.state is State.DISCONNECTED)
            assert watch.run.reason.startswith("box: ")
            append(log, record(61)[20:] + records(62, 70))
            rotate(log)
            append(log, records(71, 80))
        finally:
            sshd.start()
        watch.until(lambda: watch.run.progress.step == 80)
        assert steps_of(watch.run) == list(range(1, 81))
        assert (watch.run.records, watch.run.skipped_lines, watch.run.events) == (80, 0, ())
        assert (watch.run.state, watch.alerts) == (State.RUNNING, [])
        assert Path(watch.run.sources[0].path).read_text() == records(71, 80)


@pytest.mark.slow
def test_a_new_run_in_a_remote_folder_is_found(sshd, tmp_path):
    write(tmp_path / "alpha/train.log", records(1, 5))
    with watching_live(f"box:{tmp_path}") as watch:
        watch.until(lambda: watch.run.records == 5)
        write(tmp_path / "omega/train.log", records(1, 7))
        watch.until(lambda: [run.records for run in watch.runs.values()] == [5, 7])


@pytest.mark.slow
def test_local_and_remote_runs_mix_and_a_host_gets_one_connection(sshd, tmp_path):
    for last, name in enumerate(("a.out", "b.out", "here.log", "deep/train.log"), 5):
        write(tmp_path / name, records(1, last))
    write(tmp_path / "deep/runwatch.toml", "total_steps = 99")
    logins = sshd.logins
    found = reports(f"box:{tmp_path}/*.out", tmp_path / "here.log", f"box:{tmp_path}/deep")
    assert [run["records"] for run in found] == [5, 6, 7, 8]
    assert found[0]["sources"] == [f"box:{tmp_path}/a.out"]
    assert found[3]["progress"]["total_steps"] == 99
    assert sshd.logins == logins + 1


@pytest.mark.slow
def test_ssh_may_ask_before_the_dashboard_opens_but_never_over_it(sshd, tmp_path):
    log = write(tmp_path / "train.log", records(1, 137))
    with runwatch_on_terminal(f"asking:{log}") as terminal:
        terminal.wait_for("Enter passphrase")
        terminal.press("sesame\n")
        terminal.wait_for(r"\b137\b")
        sshd.stop()
        sshd.start()
        terminal.wait_for("Disconnected.*Permission denied")
        assert terminal.output.count(b"Enter passphrase") == 1


@pytest.mark.slow
def test_a_refused_login_or_a_missing_file_is_one_line(sshd, tmp_path):
    assert "Permission denied (publickey)" in complaint("stranger:train.log")
    assert complaint(f"box:{tmp_path}/a.log") == f"box:{tmp_path}/a.log: no such file or folder"


@contextmanager
def users_own_session(host):
    """Gives a function that says whether the session still answers."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["ssh", host, "cat"], bufsize=0, **pipes) as session:

        def answers():
            session.stdin.write(b"hello\n")
            return session.stdout.readline() == b"hello\n"

        assert answers()
        yield answers


@pytest.mark.slow
def test_quitting_leaves_the_users_other_sessions_alone(sshd):
    with closing(Link("sharing")) as link, users_own_session("sharing") as answers:
        link.close()
        assert answers()


@pytest.mark.slow
def test_a_shared_connection_that_the_user_opened_is_used_and_outlives_us(sshd):
    with users_own_session("sharing") as answers:
        logins = sshd.logins
        with closing(Link("sharing")) as link:
            assert link.ask(b"printf here") == [b"here"]
        assert sshd.logins == logins and answers()


@pytest.mark.slow
def test_the_users_agent_stays_at_home(sshd, tmp_path_factory, monkeypatch):
    socket = tmp_path_factory.mktemp("agent") / "socket"
    monkeypatch.setenv("SSH_AUTH_SOCK", str(socket))
    question = 'printf %s "${SSH_AUTH_SOCK:+forwarded}"'
    command = [*installed("ssh-agent"), "-D", "-a", socket]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as agent:
        try:
            wait_until(socket.exists)
            assert subprocess.check_output(["ssh", "sharing", question]) == b"forwarded"
            with closing(Link("sharing")) as link:
                assert link.ask(question.encode()) == [b""]
        finally:
            agent.terminate()


@pytest.mark.slow
def test_what_is_shut_on_a_host_is_named(sshd, tmp_path):
    for name in ("open", "shut"):
        write(tmp_path / name / "train.log", records(1, 5))
    (tmp_path / "shut").chmod(0)
    with sshd.sessions_begin_with(f'exec {shlex.join(BOUND_BY_MODES)} sh -c "exec sh";'):
        for pattern in ("", "/*", "/*/train.log", "/**/*.log"):
            done = runwatch("--json", f"box:{tmp_path}{pattern}")
            assert done.stderr == f"runwatch: box:{tmp_path}/shut: Permission denied\n"
            assert (done.returncode, done.stdout.count('"records": 5')) == (2, 1)
        named = f"box:{tmp_path}/shut/train.log"
        assert complaint(named) == f"{named}: Permission denied"
    (tmp_path / "shut").chmod(0o700)


@pytest.mark.slow
def test_links_and_brackets_on_a_host_mean_what_they_mean_here(sshd, tmp_path):
    sweep = tmp_path / "sweep[a]"
    log = write(sweep / "run7/train.log", records(1, 5))
    write(tmp_path / "sweepa/run7/train.log", records(1, 9))
    (sweep / "latest.log").symlink_to("run7/train.log")
    (sweep / "latest").symlink_to("run7")
    for source in (sweep, sweep / "*/train.log"):
        assert [run["sources"] for run in reports(f"box:{source}")] == [[f"box:{log}"]]
