"""The lines into which a source turns a tracker's store, so that it is read as any log is.

A line that starts with `{` is a record, or with `{"@` a remark. Any other is the job's own output.
"""

import re
from enum import StrEnum


class Tracker(StrEnum):
    """Each value is the name of its format."""

    WANDB = "wandb"
    MLFLOW = "mlflow"
    TRACKIO = "trackio"

    @property
    def brand(self) -> str:
        return {"wandb": "W&B", "mlflow": "MLflow"}.get(self.value, self.value)


class Remark(StrEnum):
    STORE = "@store"  # the first line, which names the tracker
    NAME = "@name"
    SETTINGS = "@settings"
    SKIPPED = "@skipped"
    END = "@end"
    REOPENED = "@reopened"  # the run goes on after its end


class Outcome(StrEnum):
    FINISHED = "finished"
    FAILED = "failed"
    STOPPED = "was stopped"


_END = re.compile(f"says that the run ({'|'.join(Outcome)})")


def is_transcript(start: bytes) -> bool:
    return start.startswith(b'{"%b":"' % Remark.STORE.encode())


def end_words(tracker: Tracker, outcome: Outcome, exit_code: int = 0) -> str:
    code = f", with exit code {exit_code}" if exit_code else ""
    return f"{tracker.brand} says that the run {outcome}{code}"


def outcome_in(words: str) -> Outcome | None:
    found = _END.search(words)
    return Outcome(found[1]) if found else None
