"""A real sshd and a real Slurm on loopback, each living in one temporary folder."""

import getpass
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from support.waiting import wait_until

_SEARCHED = os.pathsep.join((os.environ.get("PATH", ""), "/usr/sbin", "/usr/local/sbin"))
_NODES = ("node", "spare")


def installed(*programs):
    """Their paths. Without them the test is skipped, or fails where servers are required."""
    paths = [shutil.which(program, path=_SEARCHED) for program in programs]
    if missing := [name for name, path in zip(programs, paths, strict=True) if not path]:
        give_up = pytest.fail if os.environ.get("RUNWATCH_REQUIRE_SERVERS") else pytest.skip
        give_up(f"not installed: {', '.join(missing)}")
    return paths


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _start(command, log, **options):
    with log.open("a") as output:
        return subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options
        )


def _kill_descendants(process):
    for child in psutil.Process(process.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            child.kill()


def _stop(process):
    if process.poll() is None:
        _kill_descendants(process)
        process.kill()
        process.wait()


class Sshd:
    """With `bin` first on the PATH, `ssh box` reaches it through a configuration of our own.

    The same server is `asking` with a key whose passphrase is "sesame", `stranger` with a key
    that it refuses, `impostor` with another host key, and `sharing` with a shared connection
    and a forwarded agent.
    """

    def __init__(self, folder):
        self._sshd, ssh, keygen = installed("sshd", "ssh", "ssh-keygen")
        self._folder, self._port = folder, free_port()
        for key in ("host", "user", "other"):
            subprocess.run(
                [keygen, "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True
            )
        shutil.copy(folder / "user", folder / "locked")
        lock = [keygen, "-p", "-a", "1", "-P", "", "-N", "sesame", "-f", folder / "locked"]
        subprocess.run(lock, check=True, capture_output=True)
        self.bin = folder / "bin"
        self.bin.mkdir()
        (self.bin / "ssh").write_text(f'#!/bin/sh\nexec {ssh} -F {folder}/ssh_config "$@"\n')
        (self.bin / "ssh").chmod(0o755)
        (folder / "known_hosts").write_text(
            f"real {(folder / 'host.pub').read_text()}fake {(folder / 'other.pub').read_text()}"
        )
        hosts = {
            "box": ("user", "real"),
            "asking": ("locked", "real"),
            "stranger": ("other", "real"),
            "impostor": ("user", "fake"),
            "sharing": ("user", "real"),
        }
        (folder / "ssh_config").write_text(
            "".join(
                f"Host {host}\nIdentityFile {folder / key}\nHostKeyAlias {alias}\n"
                for host, (key, alias) in hosts.items()
            )
            + f"Host sharing\nControlMaster auto\nControlPath {folder}/master\n"
            "ForwardAgent yes\nIdentityAgent SSH_AUTH_SOCK\n"
            f"Host *\nHostName 127.0.0.1\nPort {self._port}\nIdentitiesOnly yes\n"
            f"IdentityAgent none\nUserKnownHostsFile {folder}/known_hosts\n"
            "StrictHostKeyChecking yes\nKexAlgorithms curve25519-sha256\n"
        )
        if os.geteuid() == 0:  # Debian's sshd wants this, and only its service makes it
            Path("/run/sshd").mkdir(exist_ok=True)
        self.start()

    def start(self, command_prefix=""):
        """`command_prefix` is shell code that runs before each session's own command."""
        config = self._folder / "sshd_config"
        config.write_text(
            f"ListenAddress 127.0.0.1:{self._port}\nHostKey {self._folder}/host\nPidFile none\n"
            f"AuthorizedKeysFile {self._folder}/user.pub\nStrictModes no\nUsePAM no\n"
            "PasswordAuthentication no\nKbdInteractiveAuthentication no\n"
            f'ForceCommand {command_prefix} eval "$SSH_ORIGINAL_COMMAND"\n'
        )
        self._process = _start([self._sshd, "-D", "-e", "-f", config], self._folder / "sshd.log")
        wait_until(lambda: _is_listening(self._port), "sshd to listen")

    @contextmanager
    def sessions_begin_with(self, shell_code):
        self.stop()
        self.start(shell_code)
        try:
            yield
        finally:
            self.stop()
            self.start()

    @property
    def logins(self):
        return (self._folder / "sshd.log").read_text().count("Accepted publickey")

    def stop(self):
        """Its connections die with it."""
        _stop(self._process)


class Slurm:
    """Two nodes, as a heterogeneous job needs. Clients find it through `environment`."""

    def __init__(self, folder):
        munged, self._slurmctld, slurmd, *_ = installed(
            "munged", "slurmctld", "slurmd", "sbatch", "squeue"
        )
        self._folder = folder
        self.environment = {"SLURM_CONF": str(folder / "slurm.conf")}
        self._processes = []
        self._configure()
        key = folder / "munge.key"
        key.write_bytes(os.urandom(128))
        key.chmod(0o600)
        files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
        try:
            self._launch(munged, "--foreground", "--force", f"--socket={folder}/munge", *files)
            wait_until((folder / "munge").exists, "munged to listen")
            self._controller = self._launch(self._slurmctld, "-D")
            for node in _NODES:
                self._launch(slurmd, "-D", "-N", node)
            wait_until(lambda: self.run("sinfo", "-ho", "%t") == "idle", "the nodes to be idle")
        except BaseException:
            self.stop()
            raise

    def run(self, *command, cwd=None):
        done = subprocess.run(
            list(map(str, command)),
            env={**os.environ, **self.environment},
            cwd=cwd,
            capture_output=True,
            text=True,
        )
        return done.stdout.strip()

    def submit(self, folder, script, *flags):
        """The job's id."""
        job = self.run("sbatch", "--parsable", *flags, "--wrap", script, cwd=folder)
        assert job.isdigit()
        return job

    def wait_for(self, job, state):
        def states():
            return set(self.run("squeue", "-h", "-t", "all", "-j", job, "-o", "%T").split())

        wait_until(lambda: states() == {state}, f"job {job} to be {state}")

    def cancel_all(self):
        self.run("scancel", "--user", getpass.getuser())
        wait_until(lambda: not self.run("squeue", "-h"), "the queue to empty")

    def freeze_controller(self):
        psutil.Process(self._controller.pid).suspend()

    def thaw_controller(self):
        psutil.Process(self._controller.pid).resume()

    def stop(self):
        for process in reversed(self._processes):
            _stop(process)

    def _launch(self, *command):
        log = self._folder / f"{Path(command[0]).name}.log"
        self._processes.append(_start(command, log, env={**os.environ, **self.environment}))
        return self._processes[-1]

    def _configure(self):
        folder, user = self._folder, getpass.getuser()
        for name in ("state", *_NODES):
            (folder / name).mkdir()
        settings = {
            "ClusterName": "test",
            "SlurmctldHost": f"{socket.gethostname().partition('.')[0]}(127.0.0.1)",
            "SlurmctldPort": free_port(),
            "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
            "SlurmUser": user,
            "SlurmdUser": user,
            "AuthInfo": f"socket={folder}/munge",
            "StateSaveLocation": folder / "state",
            "SlurmdSpoolDir": folder / "%n",
            "SlurmctldPidFile": folder / "slurmctld.pid",
            "SlurmdPidFile": folder / "%n.pid",
            "MailProg": "/bin/true",
            "MpiDefault": "none",
            "ProctrackType": "proctrack/pgid",
            "TaskPlugin": "task/none",
            "SelectType": "select/cons_tres",
            "SelectTypeParameters": "CR_CPU_Memory",
            "DefMemPerCPU": 1000,
            "JobAcctGatherType": "jobacct_gather/linux",
            "JobAcctGatherFrequency": 1,
            "SlurmdParameters": "config_overrides",
            "SchedulerParameters": "batch_sched_delay=0,sched_min_interval=0,bf_interval=1",
            "MessageTimeout": 5,
            "KillWait": 1,
        }
        lines = [f"{name}={value}" for name, value in settings.items()]
        lines += [
            f"NodeName={node} NodeAddr=127.0.0.1 Port={free_port()} CPUs=16 RealMemory=16000"
            for node in _NODES
        ]
        lines += ["PartitionName=p Nodes=ALL Default=YES", "PartitionName=hid Nodes=ALL Hidden=YES"]
        (folder / "slurm.conf").write_text("\n".join(lines) + "\n")
