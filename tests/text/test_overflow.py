import errno
import os
import tempfile
from pathlib import Path

import pytest

from pi_web_research.text.overflow import Fitted, cut, fit


@pytest.fixture(autouse=True)
def temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("", ""),
        ("12345678", "12345678"),
        ("123456789", "12345678"),
        ("中文字", "中文"),
        ("a\nb", "a\nb"),
        ("a\nb\n", "a\nb\n"),
        ("a\nb\nc", "a\nb"),
        ("a\n3456789\nc", "a\n345678"),
        ("\ud80023456789", "?2345678"),
    ],
)
def test_cut_keeps_the_longest_start(text, start):
    assert cut(text, max_bytes=8, max_lines=2) == start


async def test_text_that_fits_makes_no_file(tmp_path):
    assert await fit("a\nb", max_bytes=3, max_lines=2) == Fitted("a\nb", False, None)
    assert os.listdir(tmp_path) == []  # noqa: PTH208


def read(path):
    file = Path(path)
    return file.read_bytes(), file.stat().st_mode & 0o777, file.name[:16], file.suffix


@pytest.mark.posix
async def test_the_whole_goes_to_a_private_file():
    fitted = await fit("é\r\nb\ud800", max_bytes=2, max_lines=9)
    assert (fitted.text, fitted.truncated) == ("é", True)
    assert read(fitted.path) == ("é\r\nb?".encode(), 0o600, "pi-web-research-", ".txt")


async def test_the_start_survives_when_no_file_can_be_written(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert await fit("abc", max_bytes=2, max_lines=1) == Fitted("ab", True, None)


async def test_a_full_disk_leaves_no_part_of_a_file(tmp_path, monkeypatch):
    def full(descriptor, _mode):
        os.close(descriptor)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fdopen", full)
    assert await fit("abc", max_bytes=2, max_lines=1) == Fitted("ab", True, None)
    assert os.listdir(tmp_path) == []  # noqa: PTH208
