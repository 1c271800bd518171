"""Marian, which abbreviates its names with full stops."""

from runwatch.parsers.framework import Format

FORMAT = Format(
    name="marian",
    line=r"Ep\. # : Up\. # : ",
    rewrites={
        r"Ep\. (#) : Up\. ": r"epoch \1 | update ",
        r"(?<=#) : ([\w-]{2,30}) : (#) : (?:new best|stalled.*)": r" | valid \1: \2",
        r"Sen\.": "sentences",
        r"L\.r\.": "lr",
        r"(?<=Cost )(#) \*.*?(?= : )": r"\1",
        " : ": " | ",
    },
    examples={
        "[2026-02-01 10:00:00] Ep. 1 : Up. 500 : Sen. 64,000 : Cost 7.25 : "
        "Time 80.00s : 9000.00 words/s : L.r. 1.0000e-04": {
            "update": 500,
            "Cost": 7.25,
            "lr": 0.0001,
        },
        "[2026-02-01 10:05:00] [valid] Ep. 1 : Up. 500 : chrf : 20.5 : new best": {
            "valid chrf": 20.5
        },
    },
)
