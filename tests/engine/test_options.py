"""The values of options, and the files that they can stand in."""

from datetime import datetime

import pytest

from runwatch.core.errors import UsageError
from runwatch.core.options import Options
from runwatch.core.roles import Role
from runwatch.engine.options import OPTION_NAMES, Preferences
from runwatch.sources.found import ConfigFile
from support.logs import records, write
from support.watching import watching

NOON = datetime(2026, 3, 4, 12).timestamp()
GIB = 2**30


def settings_from(beside=None, **flags):
    config = beside and ConfigFile("runwatch.toml", beside.encode())
    return Preferences(flags, NOON).options(config)[0]


@pytest.fixture
def own_config(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    return tmp_path / "config/runwatch/runwatch.toml"


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ({"total_steps": "20,000"}, {"total_steps": 20_000}),
        ({"total_steps": "1.1k"}, {"total_steps": 1100}),
        ({"total_steps": "1e5"}, {"total_steps": 100_000}),
        ({"gpu_memory": "80GiB"}, {"gpu_memory_bytes": 80 * GIB}),
        ({"gpu_memory": "24"}, {"gpu_memory_bytes": 24 * GIB}),
        ({"gpu_memory": "h100"}, {"gpu_memory_bytes": 81_559 * 2**20}),
        ({"deadline": "1h30m"}, {"deadline": NOON + 5400}),
        ({"deadline": "1-02:00:00"}, {"deadline": NOON + 26 * 3600}),
        ({"deadline": "18:30"}, {"deadline": datetime(2026, 3, 4, 18, 30).timestamp()}),
        ({"deadline": "9:00"}, {"deadline": datetime(2026, 3, 5, 9).timestamp()}),
        ({"deadline": "2026-03-06T08:00"}, {"deadline": datetime(2026, 3, 6, 8).timestamp()}),
        ({"stall_after": "90"}, {"stall_after_seconds": 90}),
        ({"map": ["loss=a=b", "LR=eta"]}, {"role_keys": {Role.LOSS: "a=b", Role.LR: "eta"}}),
    ],
    ids=str,
)
def test_values_are_read_as_people_write_them(flags, expected):
    assert settings_from(**flags) == Options(**expected)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("total_steps", value) for value in ("0", "-5", "2.5", "nan", "inf", "")),
        *(("gpu_memory", value) for value in ("A100", "0GB", "lots")),
        *(("deadline", value) for value in ("25:00", "4", "soon", "04:00:00")),
        *(("stall_after", value) for value in ("0", "-1m", "10 parsecs")),
        *(("map", [value]) for value in ("loss", "loss=", "cost=x")),
        ("theme", "blue"),
    ],
    ids=str,
)
def test_a_wrong_value_names_its_flag(name, value):
    with pytest.raises(UsageError, match=f"^--{name.replace('_', '-')} takes "):
        settings_from(**{name: value})


def test_the_options_of_a_config_file_are_these(own_config):
    text = """
        total_steps = 500
        gpu-memory = "40GiB"
        deadline = 18:30:00
        stall_after = "10m"
        pattern = 'loss (?P<loss>\\S+)'
        format = "text"
        on_event = "true"
        slurm_interval = 60
        theme = "light"
        ascii = true
        [map]
        loss = "nll"
    """
    write(own_config, text)
    assert {name: Preferences({}, NOON).get(name) for name in OPTION_NAMES} == {
        "total_steps": 500,
        "gpu_memory": 40 * GIB,
        "deadline": NOON + 6.5 * 3600,
        "stall_after": 600,
        "pattern": r"loss (?P<loss>\S+)",
        "format": "text",
        "on_event": "true",
        "slurm_interval": 60,
        "theme": "light",
        "ascii": True,
        "map": {Role.LOSS: "nll"},
    }


def test_a_flag_comes_before_the_file_beside_the_log_and_that_before_the_users(own_config):
    write(own_config, "total_steps = 1\nstall_after = 1\ngpu_memory = 1\nmap.lr = 'own'")
    beside = "total_steps = 2\nstall_after = 2\nmap.loss = 'beside'"
    assert settings_from(beside, total_steps="3") == Options(
        total_steps=3,
        stall_after_seconds=2,
        gpu_memory_bytes=GIB,
        role_keys={Role.LR: "own", Role.LOSS: "beside"},
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("total_step = 5", "unknown option 'total_step'; there are total_steps, "),
        ("total_steps = 'many'", "total_steps takes a positive whole number"),
        ("total_steps = ", "Invalid value"),
        ("a = " + "[" * 5000, ""),
    ],
    ids=["name", "value", "syntax", "nesting"],
)
def test_a_mistake_in_a_file_names_the_file_and_the_cause(text, cause):
    with pytest.raises(UsageError, match=f"^runwatch.toml: {cause}"):
        settings_from(text)


def test_the_nearest_file_up_to_the_named_folder_applies(tmp_path):
    for path in ("sweep/a/train.log", "sweep/b/train.log", "lone/train.log"):
        write(tmp_path / path, records(1, 5))
    for folder, total in ((".", 111), ("sweep", 222), ("sweep/b", 333)):
        write(tmp_path / folder / "runwatch.toml", f"total_steps = {total}")
    with watching(tmp_path / "sweep", tmp_path / "lone") as watch:
        totals = {name: run.progress.total_steps for name, run in watch.runs.items()}
    assert totals == {"a": 222, "b": 333, "lone": None}
