"""Files that take another's place only once they are whole."""

import os
import subprocess
import sys

import pytest

from wosr_kg.disk import replacing

KILLED_WHILE_WRITING = """
import os, pathlib, sys
from wosr_kg.disk import replacing
if sys.argv[2] == "named":
    del os.O_TMPFILE
with replacing(pathlib.Path(sys.argv[1])) as file:
    file.write(b"half")
    file.flush()
    os.kill(os.getpid(), 9)
"""


def kill_a_writer(path, drafts):
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, path, drafts]).returncode == -9


def test_a_killed_writer_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "a.wosr").write_text("old")
    kill_a_writer(path, "nameless")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_a_named_draft_that_was_abandoned_goes_at_the_next_write(tmp_path):
    path, other = tmp_path / "a[1].wosr", tmp_path / ".a[1].wosr.mine.part"
    other.write_text("not a draft")
    kill_a_writer(path, "named")
    assert len(list(tmp_path.iterdir())) == 2
    with replacing(path) as file:
        file.write(b"new")
    assert set(tmp_path.iterdir()) == {path, other}


@pytest.mark.parametrize("drafts", ["nameless", "named"])
def test_writers_at_once_leave_each_other_alone_and_keep_the_mode(tmp_path, monkeypatch, drafts):
    if drafts == "named":
        monkeypatch.delattr(os, "O_TMPFILE")
    (path := tmp_path / "a.wosr").touch(0o600)
    with replacing(path) as slow:
        slow.write(b"slow")
        with replacing(path) as quick:
            quick.write(b"quick")
    assert (list(tmp_path.iterdir()), path.read_text(), path.stat().st_mode & 0o777) == (
        [path],
        "slow",
        0o600,
    )
