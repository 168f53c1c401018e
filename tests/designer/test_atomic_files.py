"""Replacing a user's file keeps what the user set up around it."""

import os
import stat

from designer.files import write_atomically


def test_a_private_file_stays_private(tmp_path):
    (path := tmp_path / "run.jsonl").touch(mode=0o600)
    write_atomically(path, b"new")
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"new", 0o600)


def test_a_link_leads_to_the_new_content(tmp_path):
    (target := tmp_path / "kept").write_bytes(b"old")
    (link := tmp_path / "link").symlink_to(target)
    write_atomically(link, b"new")
    assert link.is_symlink() and target.read_bytes() == b"new"


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(pipe, b"new")
        assert pipe.is_fifo() and reader.read() == b"new"
