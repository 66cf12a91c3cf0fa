import os
import signal
import subprocess
import sys

import pytest

from tests.support.cli import command


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PI_WEB_RESEARCH_CACHE", str(tmp_path / "cache"))
    (tmp_path / "docs").mkdir()
    for name in ("a.md", "b.py", "c.yaml", "d.doc", ".env"):
        (tmp_path / "docs" / name).write_text("An owl.")
    (tmp_path / "docs" / "blank.txt").write_text(" ")
    return tmp_path / "docs"


def test_it_says_what_was_indexed_and_what_was_skipped(folder, capsys):
    ended = command(capsys, "index", folder)
    [saved] = (folder.parent / "cache").rglob("*.sqlite3")
    assert (ended.code, ended.err) == (0, "")
    assert ended.out.splitlines() == [
        f"Indexed 2 of the files in {folder}: 2 new or changed.",
        "Skipped 3:",
        "  in a format that is not read: 1 .doc",
        "  read only with --include: 1 .yaml",
        "  hidden or generated: 1",
        "Could not read 1:",
        "  docs:blank.txt has no text.",
        f"The index holds the files' text, and is saved in {saved.parent}.",
    ]
    again = command(capsys, "index", folder, "--include", "*.yaml", "-v").out
    assert f"Indexed 3 of the files in {folder}: 1 new or changed." in again
    assert "  d.doc: in a format that is not read" in again


def test_a_question_saves_the_index_in_the_users_cache_until_it_is_removed(
    folder, home, capsys, monkeypatch
):
    monkeypatch.delenv("PI_WEB_RESEARCH_CACHE")
    assert "docs:a.md" in command(capsys, "search", "owl", "--docs", folder).out
    assert ": 0 new or changed." in command(capsys, "index", folder).out
    assert len(list(home.parent.rglob("*.sqlite3"))) == 1
    folder.rename(folder.with_name("moved"))
    assert "Removed the index" in command(capsys, "index", "--remove", folder).out
    assert list(home.parent.rglob("*.sqlite3*")) == []
    assert "has no saved index" in command(capsys, "index", "--remove", folder).out


def test_it_fails_when_it_has_nothing_to_index_or_nowhere_to_save(folder, capsys, monkeypatch):
    assert command(capsys, "index", folder / "missing").code == 2
    (folder / "empty").mkdir()
    assert command(capsys, "index", folder / "empty").code == 1
    monkeypatch.setenv("PI_WEB_RESEARCH_CACHE", str(folder / "a.md"))
    ended = command(capsys, "index", folder)
    assert (ended.code, "PI_WEB_RESEARCH_CACHE" in ended.err) == (2, True)


def test_a_terminal_gets_a_progress_bar(folder, capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    assert "━" in command(capsys, "index", folder).err


def start(folder):
    arguments = [sys.executable, "-m", "pi_web_research", "index", folder]
    return subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def fill(folder, count):
    for number in range(count):
        (folder / f"{number}.md").write_text(f"Owl {number} hunts by night.\n\n" * 5)


@pytest.mark.slow
def test_two_processes_build_one_index(folder, capsys):
    fill(folder, 1000)
    for process in [start(folder), start(folder)]:
        out, err = process.communicate()
        assert (process.returncode, err, "Indexed 1,002 of" in out) == (0, "", True)
    assert ": 0 new or changed." in command(capsys, "index", folder).out


@pytest.mark.slow
@pytest.mark.parametrize(("sent", "code"), [(signal.SIGINT, 130), (9, -9)])  # 9 is SIGKILL.
def test_an_interrupted_build_goes_on_where_it_stopped(folder, capsys, sent, code):
    fill(folder, 3000)
    process = start(folder)
    while sum(map(os.path.getsize, (folder.parent / "cache").rglob("*.sqlite3"))) < 300_000:
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.02)
    process.send_signal(sent)
    _, err = process.communicate()
    assert (process.returncode, "Traceback" in err) == (code, False)
    summary = command(capsys, "index", folder).out
    assert "Indexed 3,002 of" in summary
    assert 0 < int(summary.split(": ")[1].split()[0].replace(",", "")) < 3000
