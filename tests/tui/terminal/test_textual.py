"""The private parts of Textual that we rely on. Run these before its pin is moved."""

import inspect
import re
from pathlib import Path

import pytest
from textual._xterm_parser import XTermParser
from textual.app import App
from textual.drivers.linux_driver import LinuxDriver

from runwatch import tui
from runwatch.tui.app import RunwatchApp
from runwatch.tui.terminal.driver import TerminalDriver


def source_of(kind):
    bases = (base for base in kind.__mro__ if base.__module__.startswith("textual"))
    return "".join(Path(inspect.getfile(base)).read_text(encoding="utf-8") for base in bases)


@pytest.mark.parametrize(
    ("theirs", "ours", "name"),
    [
        (App, RunwatchApp, "_handle_exception"),
        (App, RunwatchApp, "_print_error_renderables"),
        (LinuxDriver, TerminalDriver, "_enable_mouse_support"),
        (LinuxDriver, TerminalDriver, "_query_in_band_window_resize"),
    ],
)
def test_a_method_that_we_replace_is_still_called_with_the_same_arguments(theirs, ours, name):
    old, new = (list(inspect.signature(getattr(kind, name)).parameters) for kind in (theirs, ours))
    assert old == new
    assert f"self.{name}(" in source_of(theirs)


@pytest.mark.parametrize(
    ("theirs", "name"),
    [
        (App, "_driver"),
        (LinuxDriver, "_debug"),
        (LinuxDriver, "_file"),
        (LinuxDriver, "_must_signal_resume"),
        (LinuxDriver, "_writer_thread"),
    ],
)
def test_an_attribute_that_we_use_is_still_set(theirs, name):
    assert re.search(rf"self\.{name}(?:: [^=\n]+)? = ", source_of(theirs))


def test_its_parser_still_turns_text_into_keys():
    parser = XTermParser(False)
    assert [event.key for event in (*parser.feed("q\x1b[A"), *parser.tick())] == ["q", "up"]


def test_only_the_driver_imports_a_private_module():
    paths = Path(tui.__file__).parent.rglob("*.py")
    private = re.compile(r"\b(?:textual|plotext)(?:\.\w+)*\._")
    assert [path.name for path in paths if private.search(path.read_text())] == ["driver.py"]
