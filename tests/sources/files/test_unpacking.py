"""Gzip, and the spool that keeps what cannot be read twice."""

import gzip
import stat
from contextlib import closing
from pathlib import Path

import pytest

from runwatch.sources.files.gunzip import RATIO_APPLIES_FROM_BYTES, Gunzip
from runwatch.sources.files.spool import Spool, SpoolFolder
from support.logs import records

TEXT = records(1, 500).encode()


def unpacked(content, cut):
    gunzip = Gunzip(chunk_bytes=1000)
    chunks = (content[start : start + cut] for start in range(0, len(content), cut))
    return [text for chunk in chunks for text in gunzip.unpack(chunk)]


@pytest.mark.parametrize("cut", [1, 7, 10**6])
def test_gzip_members_come_out_in_small_pieces_however_they_are_cut(cut):
    pieces = unpacked(gzip.compress(TEXT) + gzip.compress(b"more\n"), cut)
    assert b"".join(pieces) == TEXT + b"more\n"
    assert max(map(len, pieces)) <= 1000


def test_other_content_passes_through():
    assert b"".join(unpacked(b"\x1f" + TEXT, 1)) == b"\x1f" + TEXT


def test_gzip_that_is_still_being_written_gives_what_it_holds():
    text = b"".join(unpacked(gzip.compress(TEXT)[:2000], 100))
    assert text and TEXT.startswith(text)


def test_damaged_gzip_is_refused():
    content = gzip.compress(TEXT)
    with pytest.raises(OSError, match="damaged"):
        unpacked(content[:-8] + bytes(8), 100)


def test_gzip_that_unpacks_beyond_any_log_is_refused_early():
    size = 0
    with pytest.raises(OSError, match="times its size"):
        for text in Gunzip(2**20).unpack(gzip.compress(bytes(2**20)) * 100):
            size += len(text)
    assert size <= RATIO_APPLIES_FROM_BYTES


def test_a_full_spool_keeps_the_latest_lines_and_knows_their_numbers():
    with closing(SpoolFolder(max_spool_bytes=1000)) as folder:
        spool = Spool(folder)
        *_, place = (each for line in range(1, 2001) for each in spool.append(b"%d\n" % line))
        path = Path(place.path)
        assert path.read_text().split() == list(map(str, range(place.first_line, 2001)))
        assert 400 < path.stat().st_size <= 1000
        assert list(path.parent.iterdir()) == [path]
        assert stat.S_IMODE(path.parent.stat().st_mode) == 0o700
    assert not path.parent.exists()
