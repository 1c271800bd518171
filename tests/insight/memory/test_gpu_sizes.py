"""The memory behind a GPU's name, as `nvidia-smi` lists it."""

import pytest

from runwatch.insight.memory.gpu_sizes import MIB, capacity_of


@pytest.mark.parametrize(
    ("text", "mebibytes"),
    [
        ("NVIDIA H200", 143771),
        ("NVIDIA H20", 97871),
        ("NVIDIA H100 80GB HBM3", 81559),
        ("NVIDIA H100 NVL", 95830),
        ("8xh100", 81559),
        ("NVIDIA A10", 23028),
        ("NVIDIA A100-SXM4-40GB", 40960),
        ("Tesla V100-PCIE-32GB", 32768),
        ("NVIDIA GH200 480GB", 97871),
        ("GeForce RTX 4090", 24564),
        ("NVIDIA-H100-80GB-HBM3", 81559),
        ("NVIDIA H100 PCIe", 81559),
        ("training on an H100 during the night", 81559),
        ("NVIDIA H20-3e", 143771),
        ("NVIDIA H800 NVL", 95830),
        ("NVIDIA GeForce RTX 5090 D", 32607),
        ("NVIDIA GeForce RTX 5090 D v2", 24455),
        ("NVIDIA A10-4Q", 4096),
        ("NVIDIA L40S-48C", 49152),
        ("GRID A100-2-10C", 10240),
        ("A100-SXM4-40GB MIG 1g.5gb", 4864),
        ("A100-SXM4-80GB MIG 1g.10gb", 9728),
        ("NVIDIA H200 MIG 1g.35gb", 32.5 * 1024),
        ("NVIDIA H100 NVL MIG 1c.3g.47gb", 46.125 * 1024),
        ("NVIDIA H20-4x", None),
        ("NVIDIA GeForce RTX 5090 D v3", None),
        ("NVIDIA GeForce RTX 4090 Ti", None),
        ("NVIDIA A100", None),
        ("RTX 4090 Laptop GPU", None),
        ("RTX A1000", None),
        ("resnet4", None),
    ],
)
def test_capacity_by_name(text, mebibytes):
    assert capacity_of(text) == (mebibytes and mebibytes * MIB)


def test_a_slice_that_is_not_listed_has_somewhat_less_than_its_name_says():
    assert 0.9 * 23 < capacity_of("NVIDIA B200 MIG 1g.23gb") / 2**30 < 23
