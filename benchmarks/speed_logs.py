"""Large logs of one healthy job, and how each other tool is asked to read them."""

import json
import math
import random
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

TOTAL_STEPS = 20_000_000
BAR_REDRAWS_PER_RECORD = 10
SETTINGS_LINES = 1000
SENTENCES_PER_RECORD = 9


class Kind(NamedTuple):
    """`pandas` and `polars` are expressions that load the file at `path` into numeric columns."""

    line: Callable[[int], str]
    pandas: str
    polars: str
    header: str = ""
    lines_per_point: int = 1
    smaller_by: int = 1  # than the others, as such logs are


def _values(step: int) -> dict[str, float]:
    return {
        "step": step,
        "loss": 2 + 5 / step**0.25 + math.sin(step * 12.9898) / 50,
        "lr": 3e-4 * (1 - step / TOTAL_STEPS),
        "grad_norm": 1 + math.sin(step * 78.233) / 10,
        "memory_gib": 61.25,
        "elapsed_sec": round(step * 0.75 + math.sin(step) / 100, 3),
    }


def _json_line(step: int) -> str:
    return json.dumps(_values(step)) + "\n"


def _csv_line(step: int) -> str:
    return ",".join(map(str, _values(step).values())) + "\n"


def _megatron_line(step: int) -> str:
    row, stamp = _values(step), datetime(2026, 1, 1) + timedelta(seconds=2 * step)
    return (
        f" [{stamp}] iteration {step:8}/{TOTAL_STEPS:8} | consumed samples: {step * 256:12} | "
        f"elapsed time per iteration (ms): {2000 + step % 7:.1f} | learning rate: {row['lr']:.6E} "
        f"| global batch size:   256 | lm loss: {row['loss']:.6E} | loss scale: 1.0 | "
        f"grad norm: {row['grad_norm']:.3f} | number of nan iterations:   0 |\n"
    )


def _trainer_line(step: int) -> str:
    def dial(seconds: int) -> str:
        return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"

    share = 100 * step // TOTAL_STEPS
    times = f"{dial(step * 2)}<{dial((TOTAL_STEPS - step) * 2)}"
    bar = f"\r{share:3}%|{'█' * (share // 10):10}| {step}/{TOTAL_STEPS} [{times},  2.00s/it]"
    if step % BAR_REDRAWS_PER_RECORD:
        return bar
    row = _values(step)
    record = {"loss": round(row["loss"], 4), "grad_norm": row["grad_norm"]}
    record |= {"learning_rate": row["lr"], "epoch": round(3 * step / TOTAL_STEPS, 2)}
    return f"{bar}\r{' ' * 60}\r{record}\n"


def _word(rng: random.Random) -> str:
    return "".join(rng.choices("abcdefghiklmnoprstuvw", k=rng.randint(3, 8)))


def _settings() -> str:
    """As a framework prints them before it starts: no two lines have the same shape."""
    rng = random.Random(0)
    values = ("None", "True", "0.1", "256", "'relu'", "[1, 2, 4]")
    return "".join(
        f"  {_word(rng)}_{_word(rng)}: {rng.choice(values)}\n" for _ in range(SETTINGS_LINES)
    )


def _realistic_line(step: int) -> str:
    row, stamp = _values(step), datetime(2026, 1, 1) + timedelta(seconds=2 * step)
    said = [f"step {step} | loss: {row['loss']:.4f} | lr: {row['lr']:.3g} | mem: {step % 97} MiB"]
    if step % 100 == 0:
        said += ["Evaluating", f"val_loss: {row['loss'] + 0.1:.4f} val_acc: {1 / row['loss']:.4f}"]
        said += [f"Saving checkpoint to out/step_{step}.pt"]
    return "".join(f"{stamp},{step % 1000:03} - train - INFO - {each}\n" for each in said)


def _samples_line(step: int) -> str:
    rng = random.Random(step)
    sentences = (" ".join(_word(rng) for _ in range(12)) for _ in range(SENTENCES_PER_RECORD))
    prose = "".join(f"{each.capitalize()}.\n" for each in sentences)
    return f"{prose}step {step} | loss: {_values(step)['loss']:.4f}\n"


def _by_pattern(line: Callable[[int], str], pattern: str, lines_per_point: int = 1) -> Kind:
    """Neither library reads such text by itself, so each is given a pattern written for it."""
    texts = "open(path, newline='\\n').read().split('\\n')"
    return Kind(
        line,
        f"pandas.Series({texts}).str.extract({pattern!r}).astype(float)",
        f"polars.Series({texts}).str.extract_groups({pattern!r})"
        ".struct.unnest().cast(polars.Float64)",
        lines_per_point=lines_per_point,
    )


_STEP_AND_LOSS = r"step (\d+) \| loss: (\S+)"
KINDS = {
    "realistic": _by_pattern(_realistic_line, _STEP_AND_LOSS)._replace(
        header=_settings(), smaller_by=100
    ),
    "samples": _by_pattern(_samples_line, _STEP_AND_LOSS)._replace(smaller_by=100),
    "jsonl": Kind(_json_line, "pandas.read_json(path, lines=True)", "polars.read_ndjson(path)"),
    "csv": Kind(
        _csv_line, "pandas.read_csv(path)", "polars.read_csv(path)", ",".join(_values(1)) + "\n"
    ),
    "megatron": _by_pattern(
        _megatron_line,
        r"iteration +(\d+)/.*?samples: +(\d+) .*?\(ms\): (\S+) \| learning rate: (\S+) "
        r".*?lm loss: (\S+) .*?grad norm: (\S+)",
    ),
    "trainer": _by_pattern(
        _trainer_line,
        r"(\d+)/\d+ [^\r]*\r *\r\{'loss': ([^,]+), 'grad_norm': ([^,]+), 'learning_rate': ([^,]+)",
        BAR_REDRAWS_PER_RECORD,
    ),
}


def write_log(path: Path, kind: Kind, lines: int) -> None:
    with path.open("w", newline="") as file:
        file.write(kind.header)
        file.writelines(map(kind.line, range(1, lines + 1)))
