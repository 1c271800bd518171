"""However a log was saved, the metrics, the raw log and a folder's search read the same text."""

import codecs
import random
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runwatch.core.encoding import NARROW, decoded, decoded_lines
from runwatch.core.errors import UsageError
from runwatch.engine.rawlog import LineFilter, RawLog
from runwatch.sources.is_log import looks_like_log
from support.parsing import parse
from support.runs import read, values

# The first accent comes long after any sample of the file's start.
LINES = [f"step {step} loss {1000 / step:.2f}" for step in range(1, 301)]
LINES += [f"step {step} loss 2.5 précision 0.{step}" for step in range(301, 305)]
TEXT = "".join(f"{line}\n" for line in LINES)
WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le")
SAVED = {name: TEXT.encode(name) for name in ("utf-8", "utf-8-sig", "cp1252", *WIDE)} | {
    "marked big-endian": codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
    "mixed": b"".join(
        f"{line}\n".encode("cp1252" if at % 2 else "utf-8") for at, line in enumerate(LINES)
    ),
}


@pytest.mark.parametrize("way", SAVED)
def test_the_metrics_and_the_raw_log_agree(way, tmp_path):
    snapshot = read(SAVED[way])
    assert values(snapshot, "précision") == [0.301, 0.302, 0.303, 0.304]
    (tmp_path / "log").write_bytes(SAVED[way])
    log = RawLog(str(tmp_path / "log"), encoding=snapshot.sources[0].encoding)
    log.refresh()
    assert [text for _, text in log.lines(1, 1, LineFilter(), lambda: False)] == LINES
    log.close()


@pytest.mark.parametrize("way", SAVED)
def test_bytes_that_come_one_by_one_read_the_same(way):
    data = SAVED[way]
    assert parse(data, [*range(40), *range(len(data) - 200, len(data))]) == parse(data)


@pytest.mark.parametrize("way", SAVED)
def test_a_search_knows_it_for_a_log(way):
    assert looks_like_log(SAVED[way][:1000])


@pytest.mark.slow
@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.text())
def test_utf8_is_never_taken_for_anything_else(text):
    assert decoded(text.encode()) == text


def test_any_bytes_can_be_decoded():
    rng = random.Random(0)
    for size in [1, 2, 3, 5, 40, 5000] * 50:
        assert decoded(b"<" + rng.randbytes(size) + b">").endswith(">")


@pytest.mark.parametrize("text", ["é", "cost: 5 €", "“Größe” – 3 µs", "ÿþ", "a\0é\0 \0 \0"])
def test_a_line_from_windows(text):
    assert decoded(text.encode("cp1252")) == text


def test_a_torn_redraw_spoils_no_other():
    bar = " 50%|█████▏    | 5/10"
    text = decoded_lines(bar.encode()[:7] + b"\r" + bar.encode() + b"\n", NARROW)
    assert text.endswith(f"\r{bar}\n")


@pytest.mark.parametrize("start", [b"\x07\0", b"\0\x07", b"\xff\xfe"])
def test_binary_data_that_starts_like_wide_text_is_refused(start):
    with pytest.raises(UsageError, match="binary data"):
        parse(start + random.Random(0).randbytes(4096))


@pytest.mark.slow
def test_a_log_in_ascii_does_not_load_the_detector(tmp_path):
    (tmp_path / "train.log").write_text("step 1 loss 2\n")
    program = "import runwatch, sys; runwatch.read('train.log'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path).split()
    assert b"runwatch.core.encoding" in loaded
    assert b"charset_normalizer" not in loaded
