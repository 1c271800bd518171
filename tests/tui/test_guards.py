"""A bug in the interface is told in one line, and its traceback goes to the debug log."""

from types import SimpleNamespace

import pytest

from runwatch.engine.rawlog import RawLog
from runwatch.tui.controller import Controller
from runwatch.tui.screens.dashboard import DashboardScreen
from support.screens import frame, piloted, plain, write_nothing
from support.snapshots import NOW, training


def broken(*_):
    raise ZeroDivisionError("on purpose")


def logged(caplog):
    return {(record.name, record.exc_info[0]) for record in caplog.records if record.exc_info}


def test_a_screen_that_cannot_be_drawn(monkeypatch, caplog):
    monkeypatch.setattr(DashboardScreen, "tiles", broken)
    controller = Controller(SimpleNamespace(wake=lambda: None), write_nothing)
    controller.update([training()], (), NOW)
    lines = [plain(line) for tile in controller.tiles(80, 24) for line in tile.lines]
    assert any("ZeroDivisionError: on purpose" in line for line in lines)
    assert logged(caplog) == {("runwatch.tui.controller", ZeroDivisionError)}


def test_a_raw_log_that_cannot_be_read(monkeypatch, caplog, tmp_path):
    monkeypatch.setattr(RawLog, "refresh", broken)
    frame(training(path=tmp_path / "run.log"), keys="l", until="cannot be read: ZeroDivisionError")
    assert logged(caplog) == {("runwatch.tui.pager", ZeroDivisionError)}


def test_a_crash_of_the_app(monkeypatch, caplog):
    monkeypatch.setattr(Controller, "press", broken)
    with pytest.raises(ZeroDivisionError), piloted(training()) as screen:
        screen.press("f")
    assert logged(caplog) == {("runwatch.tui.app", ZeroDivisionError)}
