"""The pages on options, clusters and the API say what the code does."""

import json
import re
import shlex
from pathlib import Path

import pytest

from runwatch.cli.arguments import build_parser, parse
from runwatch.cli.following import payload
from runwatch.core.watcher import Alert
from runwatch.engine.alerts import Incident
from runwatch.engine.options import OPTION_NAMES, Preferences
from runwatch.sources.found import ConfigFile
from support.logs import records, write
from support.watching import watching

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language=""):
    fenced = re.findall(
        r"^```(\w*)\n(.*?)^```", (DOCS / page).read_text(), re.DOTALL | re.MULTILINE
    )
    return [code for named, code in fenced if named == language]


@pytest.mark.parametrize("page", ["options.md", "clusters.md", "process.md"])
def test_every_command_is_a_valid_call(page):
    calls = re.findall(r"\brunwatch ([^\[\n].*?|-)(?: &)?$", "".join(blocks(page)), re.MULTILINE)
    assert calls
    for call in calls:
        parse(shlex.split(call.partition(" && ")[0], comments=True))


def test_every_flag_is_described():
    pages = (DOCS / "options.md").read_text() + (DOCS / "clusters.md").read_text()
    flags = re.findall(r"^  (--[a-z-]+)", build_parser().format_help(), re.MULTILINE)
    assert [flag for flag in flags if flag not in pages] == []


def test_the_config_examples_are_valid_and_cover_every_option():
    lines = re.findall(r"\| `([\w.]+ = .*?)` \|", (DOCS / "options.md").read_text())
    assert [re.match(r"\w+", line)[0] for line in lines] == list(OPTION_NAMES)
    Preferences({}, 0).options(ConfigFile("runwatch.toml", "\n".join(lines).encode()))


def test_the_example_of_an_alert_has_its_real_fields(tmp_path):
    with watching(write(tmp_path / "train.log", records(1, 5))) as watch:
        real = payload(Incident(Alert("sft", "stalled", "silent"), watch.run))
    assert list(json.loads(*blocks("clusters.md", "json"))) == list(json.loads(real))


def test_the_python_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(write(tmp_path / "train.log", records(1, 50)).parent)
    names = {}
    exec("".join(blocks("api.md", "python")), names)
    assert capsys.readouterr().out.startswith("running 50")
    assert list(names["table"].index) == list(range(1, 51))
