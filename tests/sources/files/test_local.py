"""Files that are opened when descriptors are scarce."""

import resource

import psutil
import pytest

from runwatch.sources.files.disk import Span
from runwatch.sources.files.local import LocalFile
from support.logs import write


@pytest.fixture
def few_descriptors():
    """Half of them are taken, so the next file is not kept open."""
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    limit = 2 * psutil.Process().num_fds() + 32
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, before[1]))
    files = [LocalFile(__file__) for _ in range(limit)]
    yield limit
    for file in files:
        file.close()
    resource.setrlimit(resource.RLIMIT_NOFILE, before)


def test_more_files_than_descriptors_are_read_side_by_side(tmp_path, few_descriptors):
    texts = [b"file %d" % index for index in range(2 * few_descriptors)]
    files = [LocalFile(str(write(tmp_path / text.decode(), text))) for text in texts]
    assert [file.read(Span(0, 99))[0] for file in files] == texts


def test_a_file_that_is_not_kept_open_is_not_mixed_up_with_its_successor(tmp_path, few_descriptors):
    log = write(tmp_path / "train.log", "before")
    file = LocalFile(str(log))
    write(tmp_path / "new", "after!").rename(log)
    with pytest.raises(OSError, match="replaced"):
        file.read(Span(0, 6))
