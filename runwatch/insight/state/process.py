"""What the job's process adds to the state that its log shows."""

from runwatch.core.outside import Outside
from runwatch.insight.state.state import Judgement, Signs


def by_process(judgement: Judgement, signs: Signs, outside: Outside) -> Judgement:
    return judgement
