"""In a log full of a model's samples, the kinds of line that recur and so are the job's own."""

from runwatch.parsers.config_lines import HAS_SAMPLES
from runwatch.run.decide.kinds import FEWEST_RECURRENCES
from runwatch.run.store.evidence import Evidence
from runwatch.run.store.extract import may_be_a_sample

# Among many samples, some are alike by chance.
_CHANCE_SHARE = 128


def recurring_kinds(evidence: Evidence) -> frozenset[float] | None:
    """Those that are the job's own all the same. None for a log with no samples."""
    if HAS_SAMPLES not in evidence.stated.traits:
        return None
    counts = {code: len(evidence.kind_rows[code]) for code in evidence.record_codes}
    # Rounded down to a power of two, so that the answer seldom changes while the log grows.
    most = 1 << max(counts.values(), default=1).bit_length() - 1
    fewest = max(FEWEST_RECURRENCES, most // _CHANCE_SHARE)
    return frozenset(
        code for code in counts if counts[code] >= fewest and may_be_a_sample(evidence.kinds[code])
    )
