import json

import pytest

from runwatch.core.errors import UsageError
from runwatch.core.options import Options
from runwatch.core.roles import Role
from runwatch.run.checks import check_options
from support.runs import read, steps, values

GIB = 2**30


def log(count=12, **columns):
    """Each column is a constant, or a function of the record's number."""
    rows = (
        {k: v(n) if callable(v) else v for k, v in columns.items()} for n in range(1, count + 1)
    )
    return list(map(json.dumps, rows))


def falling(n):
    return 1 / n


@pytest.mark.parametrize(
    ("keys", "role", "wanted"),
    [
        (["loss_cls", "total_loss", "loss_scale"], Role.LOSS, "total_loss"),
        (["val_loss", "train/loss"], Role.LOSS, "train/loss"),
        (["loss_scale", "best_loss"], Role.LOSS, None),
        (["test_loss", "val_loss", "loss"], Role.EVAL_LOSS, "val_loss"),
        (["loss", "v_loss"], Role.EVAL_LOSS, None),
        (["loss", "v_loss", "kl", "v_kl"], Role.EVAL_LOSS, "v_loss"),
        (["loss", "acc", "val_acc", "val_loss"], Role.SCORE, "val_acc"),
        (["loss", "val_acc", "mean_reward"], Role.SCORE, "mean_reward"),
        (["loss", "val_loss"], Role.SCORE, "val_loss"),
        (["loss", "base_lr", "LearningRate"], Role.LR, "LearningRate"),
        (["loss", "allocated_gb", "reserved_gb", "cpu_mem_gb"], Role.MEMORY, "reserved_gb"),
        (["loss", "gb_free"], Role.MEMORY, None),
    ],
)
def test_roles_by_name(keys, role, wanted):
    run = read(log(step=int, **dict.fromkeys(keys, falling)))
    assert getattr(run.roles.get(role), "key", None) == wanted


@pytest.mark.parametrize(
    ("key", "cell", "wanted"),
    [
        ("memory(GiB)", 12.5, 12.5 * GIB),
        ("gpu_mem_mb", 2048, 2 * GIB),
        ("vram_gb", 512 * 7_654_321 / 1e9, 512 * 7_654_321),
        ("vram_gb", 512 * 7_654_321 / GIB, 512 * 7_654_321),
        ("max_memory", "3000M", 3000 * 2**20),
        ("peak_memory", 5_000_000_000, 5e9),
        ("memory", 45, None),
    ],
)
def test_unit_of_memory(key, cell, wanted):
    peak = read(log(step=int, loss=falling, **{key: cell})).memory.peak_bytes
    assert peak == (wanted and pytest.approx(wanted))


def test_capacity_follows_from_a_percentage():
    run = read(["step 1 loss 2 memory: 20.00GiB(25.00%)"])
    assert run.memory.capacity_bytes == 80 * GIB


@pytest.mark.parametrize(
    ("columns", "rate"),
    [
        ({"time": lambda n: 20.0 * n}, 0.5),
        ({"elapsed_ms": lambda n: 20_000 * n}, 0.5),
        ({"ts": lambda n: 1.8e12 + 20_000 * n}, 0.5),
        ({"timestamp": lambda n: 46_000 + 20 * n / 86_400}, 0.5),
        ({"step_time_ms": 2000}, 0.5),
        ({"it/s": 0.5}, 0.5),
        ({"wall": lambda n: 20.0 * n, "it/s": 9}, 0.5),
        ({"time": lambda n: 2 + n % 2}, None),
    ],
)
def test_clock(columns, rate):
    run = read(log(step=lambda n: 10 * n, loss=falling, **columns))
    assert run.throughput.steps_per_second == (rate and pytest.approx(rate))


def test_counter_for_the_whole_run_beats_one_that_starts_again():
    lines = log(
        epoch=lambda n: (n - 1) // 4, step=lambda n: (n - 1) % 4, num_updates=int, loss=falling
    )
    assert read(lines).roles[Role.STEP].key == "num_updates"


def test_length_of_an_episode_is_no_step():
    run = read(log(40, episode=int, steps=lambda n: 20 + n * 7 % 5 * (-1) ** n, reward=falling))
    assert run.roles[Role.STEP].key == "episode"


def test_step_that_equals_the_tokens_counts_tokens():
    run = read(log(step=lambda n: n * 4096, token_count=lambda n: n * 4096, loss=falling))
    assert run.progress.unit == "token"


def test_roles_come_first_and_constants_last():
    run = read(log(step=int, batch_size=8, speed=falling, lr=falling, loss=falling))
    assert list(run.metrics) == ["loss", "lr", "speed", "batch_size"]


def test_map_overrides_in_any_spelling():
    lines = log(n=lambda n: 5 * n, Free_Energy=falling, loss=7)
    run = read(lines, role_keys={Role.LOSS: "free energy", Role.STEP: "n"})
    assert (steps(run)[-1], values(run)[-1], run.mistakes) == (60, 1 / 12, ())


def test_map_to_a_missing_key_names_those_that_exist():
    (mistake,) = read(log(step=int, loss=falling), role_keys={Role.LOSS: "lost"}).mistakes
    assert "loss=lost" in mistake
    assert "step, loss" in mistake


def test_pattern_gives_the_only_records():
    lines = ["<7> ~~ 0.5", "step 8 loss 9", "<9> ~~ 0.25", "MemoryError"]
    run = read(lines, pattern=r"<(?P<step>\d+)> ~~ (?P<loss>\S+)")
    assert (steps(run), values(run), run.state) == ([7, 9], [0.5, 0.25], "oom")


def test_format_limits_what_is_read():
    lines = ['{"step": 1, "loss": 2}', "step 2 loss 1"]
    assert (steps(read(lines)), steps(read(lines, format="jsonl"))) == ([1, 2], [1])
    assert read(lines, format="csv").mistakes == ("--format csv finds no record",)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (Options(format="yaml"), "megatron"),
        (Options(pattern="("), "--pattern"),
        (Options(pattern="loss (.*)"), "named groups"),
    ],
)
def test_wrong_setting_is_named(options, words):
    with pytest.raises(UsageError, match=words):
        check_options(options)


@pytest.mark.parametrize(
    ("lines", "kind"),
    [
        (["Compiling 3 files", "Linking, 2 warnings"], "text"),
        (log(loss=falling, lr=lambda n: 0.1 / n), "training"),
        (
            log(lr=lambda n: 10.0 ** -(n % 3), dropout=lambda n: n // 4 / 10, val_acc=falling),
            "sweep",
        ),
        (log(4, batch_size=lambda n: 2**n, latency_ms=float), "sweep"),
    ],
)
def test_kind(lines, kind):
    assert read(lines).kind == kind


@pytest.mark.slow
def test_pattern_that_backtracks_is_stopped():
    with pytest.raises(UsageError, match="too long"):
        read(["a" * 60 + "!"], pattern=r"^(?P<loss>(a|aa)+)+$")


@pytest.mark.parametrize(
    ("sound", "broken", "cell", "severity"),
    [
        ("loss_d", "loss_g", float("nan"), "critical"),
        ("loss", "val_loss", float("nan"), "warning"),
        ("lr", "loss", None, "warning"),
    ],
)
def test_nan_that_the_first_loss_does_not_show(sound, broken, cell, severity):
    lines = log(40, step=int, **{sound: 0.5, broken: lambda n: 0.5 if n < 25 else cell})
    nans = [event for event in read(lines).events if event.kind == "nan"]
    assert [(event.step, event.severity) for event in nans] == [(25, severity)]


def test_term_that_was_never_finite_is_no_incident():
    assert read(log(step=int, loss=falling, loss_mask=float("nan"))).events == ()


def test_nan_that_stands_in_between_evaluations_is_no_incident():
    lines = log(29, step=int, loss=0.5, val_loss=lambda n: float("nan") if n % 10 else 1)
    assert read(lines).events == ()
