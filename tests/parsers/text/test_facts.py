"""What is remembered of one line must not be taken for another's."""

import pytest

from runwatch.parsers.config_lines import DECIMAL_MEMORY
from runwatch.parsers.lines import Lines
from runwatch.parsers.text.layers import without_layers
from support.parsing import parse


def test_banner_is_found_after_a_line_that_differs_only_in_digits():
    assert DECIMAL_MEMORY not in parse(["Ultralytics 8.3.99 on a host"]).facts
    assert DECIMAL_MEMORY in parse(["Ultralytics 8.3.10 on a host"]).facts


def test_lines_that_differ_only_in_digits_state_their_own_settings():
    lines = ["warmup=00", "warmup=70", "layer1_kind=conv", "layer2_kind=conv"]
    assert parse(lines).facts == {"warmup": "70", "layer1_kind": "conv", "layer2_kind": "conv"}


def test_a_phase_in_a_dump_is_no_part_of_the_names_after_it():
    facts = parse(["args: gen_subset='test', max_epoch=1, batch size: 8, fp16=True"]).facts
    assert (facts["max_epoch"], "test max_epoch" in facts) == ("1", False)


@pytest.mark.parametrize("prefix", ["", "[rank0]:", "3: "])
def test_a_printed_model_states_no_settings(prefix):
    model = [
        "  (stem): Conv2d(",
        "    3, 64, kernel_size=(7, 7), bias=False",
        "    (norm): BatchNorm2d(64, eps=1e-05, momentum=0.1)",
        "  (0-11): 12 x Linear(in_features=8, out_features=8)",
    ]
    lines = ["momentum: 0.9", *(prefix + line for line in model)]
    assert parse(lines).facts == {"momentum": "0.9"}


def test_what_is_set_for_one_weight_is_no_setting_of_the_run():
    lines = [
        "weight_decay: 0.05",
        "mmengine - INFO - paramwise_options -- head.norm.bias:weight_decay=0.0",
        "head.norm.bias - torch.Size([96]): ",
        "NormalInit: mean=0, std=0.01",
    ]
    assert parse(lines).facts == {"weight_decay": "0.05"}


@pytest.mark.parametrize("cuts", [(), range(7, 200, 7)])
def test_an_optimizer_counts_unless_it_follows_a_wrapper(cuts):
    wrapper = "optim_wrapper = dict(\n    optimizer=dict(lr=0.0004))\n"
    optimizer = "optimizer = dict(\n    lr=0.02, momentum=0.9)\nseed = 7\n"
    assert parse(wrapper + optimizer, cuts).facts == {"lr": "0.0004", "seed": "7"}
    assert parse(optimizer, cuts).facts == {"lr": "0.02", "momentum": "0.9", "seed": "7"}


@pytest.mark.parametrize(
    "line",
    [
        "  (train): step 3 loss 0.5 (0.75)",
        "  (val): Metrics(f1=0.7)",
        "  (3): Result(step=3, loss=0.4)",
        '  (0): RuntimeError("CUDA out of memory")',
        "ModelInit: CUDA out of memory. Tried to allocate 2.00 GiB",
        "TrainerInit: lr=0.001 max_steps=1000",
        "logits - torch.Size([8, 10]) step 3 loss 1.0",
        "KeyError: 'paramwise_options -- head.bias'",
    ],
)
def test_what_only_looks_like_a_layer_is_read(line):
    lines = Lines.of([(0, line.encode())])
    assert without_layers(lines).texts == lines.texts
