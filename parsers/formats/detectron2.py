"""Detectron2. On its screen `time` is a mean over the whole run, so it times no step."""

from runwatch.parsers.framework import Format

FORMAT = Format(
    name="detectron2",
    line=r"d2\.utils\.events",
    keys=("iteration", "total_loss", "eta_seconds"),
    units={"max_mem": "MiB"},
    step_time_is_mean=True,
    examples={
        "[02/01 10:00:00] d2.utils.events INFO:  eta: 0:10:00  iter: 19  total_loss: 2.5  "
        "loss_cls: 1.5  time: 0.5000  lr: 0.0004  max_mem: 3000M": {
            "iter": 19,
            "total_loss": 2.5,
            "max_mem": 3000,
        },
    },
)
