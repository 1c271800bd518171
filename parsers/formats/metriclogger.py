"""The MetricLogger of torchvision, DETR and DINO. `max mem` is in MiB."""

from runwatch.parsers.framework import Format

FORMAT = Format(
    name="metriclogger",
    line=r"\[ *#/#\]\s+eta:? #.{0,600}\btime:? #",
    units={"max mem": "MiB"},
    step_time="time",
    step_time_is_mean=True,
    first_epoch=0,
    examples={
        "Epoch: [3]  [ 10/500]  eta: 0:04:05  lr: 0.010000  loss: 2.5000 (2.7500)  time: 0.5000  "
        "data: 0.0010  max mem: 8000": {"Epoch": 3, "batch": 10, "loss": 2.5, "max mem": 8000},
    },
)
