"""Event files from a real writer."""

import numpy as np
import pytest
from tensorboardX import SummaryWriter
from tensorboardX.proto.summary_pb2 import Summary
from tensorboardX.proto.tensor_pb2 import TensorProto

from runwatch.parsers.trackers.tfevents import LARGEST_RECORD_BYTES
from support.parsing import parse
from support.runs import read


@pytest.fixture
def written(tmp_path):
    def write(fill):
        with SummaryWriter(str(tmp_path)) as writer:
            fill(writer)
        (path,) = tmp_path.iterdir()
        return path.read_bytes()

    return write


def add_losses(writer, steps=range(1, 6)):
    for step in steps:
        writer.add_scalar("train/loss", step / 4, step, walltime=1000.0 + step)


def losses(steps=range(1, 6)):
    return [{"train/loss": s / 4, "step": s, "timestamp": 1000 + s} for s in steps]


def test_scalars_are_read_and_the_rest_passed_over(written):
    def fill(writer):
        writer.add_text("args", '{"max_steps": 500}')
        writer.add_histogram("weights", np.arange(9.0), 1)
        add_losses(writer)

    found = parse(written(fill))
    assert (found.records, found.skipped, found.facts) == (losses(), [], {"max_steps": "500"})


@pytest.mark.parametrize(
    "tensor",
    [
        TensorProto(dtype="DT_FLOAT", tensor_content=np.float32(3).tobytes()),
        TensorProto(dtype="DT_FLOAT", float_val=[3]),
        TensorProto(dtype="DT_DOUBLE", double_val=[3]),
        TensorProto(dtype="DT_INT32", int_val=[3]),
    ],
)
def test_scalar_in_a_tensor(written, tensor):
    summary = Summary(value=[Summary.Value(tag="loss", tensor=tensor)])
    data = written(lambda writer: writer.file_writer.add_summary(summary, 7, 1000.0))
    assert parse(data).records == [{"loss": 3, "step": 7, "timestamp": 1000}]


def test_huge_record_is_passed_over(written):
    def fill(writer):
        writer.add_text("dump", "x" * LARGEST_RECORD_BYTES)
        add_losses(writer)

    data = written(fill)
    found = parse(data, range(0, len(data), 50_000))
    assert (found.records, len(found.skipped)) == (losses(), 1)


@pytest.mark.parametrize("offset", [12, -12, -24])
def test_damage_costs_one_record_and_is_counted(written, offset):
    """From its tag: in the value, in the time, and in the length."""
    data = bytearray(written(add_losses))
    third = [at for at in range(len(data)) if data.startswith(b"train/loss", at)][2]
    data[third + offset] ^= 0x55
    found = parse(bytes(data))
    assert (found.records, len(found.skipped)) == (losses([1, 2, 4, 5]), 1)


def test_half_written_record_waits(written):
    found = parse(written(add_losses)[:-9])
    assert (found.records, found.skipped) == (losses(range(1, 5)), [])


@pytest.mark.parametrize("copy", ["train/loss vs samples", "evaluation_loss_vs_iterations"])
def test_copies_on_another_axis_are_left_out(written, copy):
    def fill(writer):
        for step in range(1, 6):
            add_losses(writer, [step])
            writer.add_scalar(copy, step / 4, step * 256)

    assert parse(written(fill)).records == losses()


@pytest.mark.parametrize(("tag", "ends"), [("runtime", False), ("samples_per_second", True)])
def test_only_the_trainers_summary_ends_a_run(written, tag, ends):
    def fill(writer):
        add_losses(writer)
        writer.add_scalar(f"train/train_{tag}", 9.5, 5)

    assert (read(written(fill)).state == "finished") is ends


@pytest.mark.parametrize("length", [1, 118, 119, 300])
@pytest.mark.parametrize("step", [0, 127, 128, 2**53, -1])
def test_tags_and_steps_of_any_length(written, length, step):
    data = written(lambda writer: writer.add_scalar("x" * length, 0.5, step, walltime=1000.0))
    assert parse(data).records == [{"x" * min(length, 200): 0.5, "step": step, "timestamp": 1000}]


def test_a_scalar_with_no_tag_is_passed_over(written):
    def fill(writer):
        for step in (1, 2):
            writer.add_scalar("loss", 1 / step, step)
            writer.add_scalar("", 7.0, step)

    assert list(read(written(fill)).metrics) == ["loss"]
