"""What every test shares."""

import os

import pytest

from support.servers import Sshd


@pytest.fixture(autouse=True)
def own_config_folder(tmp_path_factory, monkeypatch):
    """The developer's own `runwatch.toml` must not reach a test."""
    folder = tmp_path_factory.getbasetemp() / "no-config"
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder))


@pytest.fixture(scope="session")
def running_sshd(tmp_path_factory):
    server = Sshd(tmp_path_factory.mktemp("sshd"))
    yield server
    server.stop()


@pytest.fixture
def sshd(running_sshd, monkeypatch):
    """`box` is this machine, reached through a real sshd."""
    monkeypatch.setenv("PATH", f"{running_sshd.bin}{os.pathsep}{os.environ['PATH']}")
    return running_sshd
