"""BasicSR. It prints the time of a step and of its data as one value."""

from runwatch.parsers.framework import Format

FORMAT = Format(
    name="basicsr",
    line=r"time \(data\): # \(#\)",
    rewrites={r"time \(data\): (#) \((#)\)": r"time: \1, data_time: \2"},
    step_time="time",
    step_time_is_mean=True,
    examples={
        "2026-02-01 10:00:00,120 INFO: [sr..][epoch: 12, iter:   1,200, lr:(2.000e-04,)] "
        "[eta: 1 day, 2:00:00, time (data): 0.500 (0.010)] l_pix: 2.5000e-02": {
            "iter": 1200,
            "lr": 0.0002,
            "data_time": 0.01,
            "l_pix": 0.025,
        },
    },
)
