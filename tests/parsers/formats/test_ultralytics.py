"""The unit of Ultralytics' `G`."""

import pytest

from support.runs import read

TABLE = [
    "      Epoch    GPU_mem   box_loss   cls_loss  Instances       Size",
    "       3/50       2.5G       1.25        1.5         40        640: "
    "50%|█████     | 4/8 [00:02<00:02,  2.00it/s]",
]


@pytest.mark.parametrize(
    ("banner", "unit"),
    [
        ("", 2**30),
        ("YOLOv5 🚀 v7.0-1-g0 Python-3.10.1 torch-2.0.1 CUDA:0 (Tesla T4, 15095MiB)", 1e9),
        ("Ultralytics YOLOv8.0.196 🚀 Python-3.10.1 torch-2.0.1 CUDA:0 (Tesla T4, 15095MiB)", 1e9),
        ("Ultralytics 8.3.75 🚀 Python-3.11.9 torch-2.6.0 CUDA:0 (Tesla T4, 15095MiB)", 1e9),
        ("Ultralytics 8.3.76 🚀 Python-3.11.9 torch-2.6.0 CUDA:0 (Tesla T4, 15095MiB)", 2**30),
        ("Ultralytics 8.3.100 🚀 Python-3.11.9 torch-2.6.0 CUDA:0 (Tesla T4, 15095MiB)", 2**30),
    ],
)
def test_memory_is_in_the_unit_of_the_version(banner, unit):
    assert read([banner, *TABLE]).memory.peak_bytes == 2.5 * unit
