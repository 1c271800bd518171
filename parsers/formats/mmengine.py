"""MMEngine and MMCV. `memory` is the peak allocated, in MiB."""

from runwatch.parsers.framework import Format

FORMAT = Format(
    name="mmengine",
    line=r"- mm\w{2,12} - INFO - (?:Iter|Epoch)",
    keys=("time", "data_time", "memory", "lr"),
    units={"memory": "MiB"},
    step_time="time",
    step_time_is_mean=True,
    first_epoch=1,
    examples={
        "2026/02/01 10:00:00 - mmengine - INFO - Epoch(train)  [2][ 50/400]  lr: 1.0000e-03  "
        "eta: 1:00:00  time: 0.5000  data_time: 0.0100  memory: 4096  loss: 0.7500": {
            "Epoch": 2,
            "batch": 50,
            "batch (of)": 400,
            "memory": 4096,
            "loss": 0.75,
        },
    },
)
