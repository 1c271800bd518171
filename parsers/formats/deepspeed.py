"""DeepSpeed's own timer. Its GB are GiB, and its running average spans the whole run."""

from runwatch.parsers.framework import Format

FORMAT = Format(
    name="deepspeed",
    line=r"/micro_step=#/global_step=",
    rewrites={r"(?<=#)/(?=\w+=)": ", "},
    keys=("RunningAvgSamplesPerSec", "MaxMemAllocated"),
    units={"MemAllocated": "GiB", "MaxMemAllocated": "GiB"},
    examples={
        "[2026-02-01 10:00:00,120] [INFO] [timer.py:260:stop] "
        "epoch=0/micro_step=20/global_step=10, "
        "RunningAvgSamplesPerSec=50.5, CurrSamplesPerSec=52.5, MemAllocated=4.5GB, "
        "MaxMemAllocated=20.25GB": {"global_step": 10, "MaxMemAllocated": 20.25},
    },
)
