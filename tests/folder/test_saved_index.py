"""The index is only a cache: whatever happens to it or to the folder, a search is right."""

import asyncio
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from pi_web_research.folder import entries, files, index, indexer, refresh
from tests.support.folders import obstruct


@pytest.fixture
def cache(folder, tmp_path):
    folder.restart(cache=tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture
def parsed(monkeypatch):
    """The files that are indexed, as that happens."""
    paths, entries_of = [], refresh.entries_of

    def noting(batch):
        paths.extend(file.path for file in batch)
        return entries_of(batch)

    monkeypatch.setattr(refresh, "entries_of", noting)
    return paths


def saved(cache):
    [path] = cache.rglob("*.sqlite3")
    return path


async def test_only_what_changed_is_indexed_again(folder, cache, parsed):
    changed, moved = folder.write("a.txt"), folder.write("b.txt")
    folder.write("c.txt")
    folder.write("blank.txt", " ")
    first, second = await asyncio.gather(folder.found(), folder.found())
    assert (first, second, len(parsed)) == (["a.txt", "b.txt", "c.txt"], first, 4)
    parsed.clear()
    changed.write_text("A cat.")
    moved.rename(folder.path / "d.txt")
    folder.restart(cache=cache)
    assert (await folder.found(), await folder.found("cat")) == (["c.txt", "d.txt"], ["a.txt"])
    assert sorted(parsed) == ["a.txt", "d.txt"]


async def test_deleted_text_leaves_the_answers_and_the_saved_file(folder, cache):
    folder.write("a.txt")
    gone = folder.write("b.txt", "An owl is Paid Ninety Pounds.")
    assert await folder.found() == ["a.txt", "b.txt"]
    assert b"Paid Ninety" in saved(cache).read_bytes()
    gone.unlink()
    assert await folder.found() == ["a.txt"]
    assert b"Paid Ninety" not in saved(cache).read_bytes()


async def test_a_change_that_no_timestamp_shows_is_caught_in_a_hit(folder, monkeypatch):
    monkeypatch.setattr(files, "_file", lambda path, real, _: files.File(path, real, 7, "same"))
    folder.write("a.txt")
    assert await folder.found() == ["a.txt"]
    folder.write("a.txt", "An ant.")
    assert await folder.found() == []
    assert "1 of the folder's 1 files are not yet indexed" in folder.warnings[0]
    assert await folder.found("ant") == ["a.txt"]


async def test_what_was_included_once_is_not_served_without_the_glob(folder, cache):
    folder.write("a.txt")
    folder.write("b.yaml")
    folder.restart(cache=cache, include=["*.yaml"])
    assert await folder.found() == ["a.txt", "b.yaml"]
    folder.restart(cache=cache)
    assert await folder.found() == ["a.txt"]


async def test_searches_with_other_globs_keep_each_other_s_files(folder, cache, parsed):
    folder.write("a.txt", "A cat, a dog and an owl.")
    folder.write("broken.yaml", bytes(range(256)))
    for number in range(30):
        folder.write(f"{number}.yaml", f"owl: {number}")
    (folder.path / "link.md").symlink_to("0.yaml")
    folder.restart(cache=cache, include=["*.yaml"])
    found, with_glob = await folder.found(), folder.researcher
    parsed.clear()

    folder.restart(cache=cache)
    assert await folder.found() == ["a.txt"]
    assert [warning.split()[0] for warning in folder.warnings] == ["Skipped"]
    folder.researcher = with_glob
    assert (await folder.found(), parsed) == (found, [])


async def test_a_search_without_the_glob_erases_deleted_text_too(folder, cache):
    folder.write("a.txt")
    gone, changed = (folder.write(name, "owl: Ninety Pounds") for name in ("b.yaml", "c.yaml"))
    folder.restart(cache=cache, include=["*.yaml"])
    await folder.search("owl")
    assert b"Ninety Pounds" in saved(cache).read_bytes()
    gone.unlink()
    changed.write_text("owl: unpaid")
    folder.restart(cache=cache)
    assert await folder.found() == ["a.txt"]
    assert b"Ninety Pounds" not in saved(cache).read_bytes()


@pytest.mark.posix
async def test_only_its_owner_can_read_it(folder, cache):
    folder.write("a.txt")
    await folder.search("owl")
    assert [path.stat().st_mode & 0o777 for path in (saved(cache), saved(cache).parent)] == [
        0o600,
        0o700,
    ]


async def test_isolated_settings_save_nothing(folder, home):
    folder.write("a.txt")
    assert await folder.found() == ["a.txt"]
    assert list(home.parent.rglob("*")) == []


def altered(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute(statement)


DAMAGE = {
    "overwritten": lambda path: path.write_bytes(b"nonsense" * 1000),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:6000]),
    "garbled inside": lambda path: path.write_bytes(
        path.read_bytes()[:12288].ljust(path.stat().st_size, b"\xff")
    ),
    "garbled schema": lambda path: path.write_bytes(
        path.read_bytes().replace(b"CREATE TABLE files", b"CREATE T\xffBLE files")
    ),
    "garbled row": lambda path: altered(path, "update files set published = -1"),
    "older": lambda path: altered(path, "pragma user_version = 7"),
    "removed": lambda path: shutil.rmtree(path.parent),
}


@pytest.mark.parametrize(
    ("damage", "is_open"),
    [*((damage, False) for damage in DAMAGE), ("overwritten", True), ("removed", True)],
)
async def test_a_damaged_or_older_index_is_rebuilt(folder, cache, parsed, damage, is_open):
    folder.write("a.txt")
    await folder.search("owl")
    if not is_open:
        await folder.aclose()
    DAMAGE[damage](saved(cache))
    folder.write("b.txt")
    assert await asyncio.gather(folder.found(), folder.found()) == [["a.txt", "b.txt"]] * 2
    assert (folder.warnings, parsed.count("a.txt")) == ([], 2)
    parsed.clear()
    folder.restart(cache=cache)
    assert (await folder.found(), parsed) == (["a.txt", "b.txt"], [])


async def test_with_a_cache_that_cannot_be_written_it_lives_in_memory(folder, parsed):
    # Permissions would not stop a test that runs as root, and a file in the way does.
    folder.restart(cache=folder.write("../cache"))
    folder.write("a.txt")
    assert [await folder.found(), await folder.found()] == [["a.txt"]] * 2
    assert parsed == ["a.txt"]
    assert "cannot be saved" in folder.warnings[0]


async def test_a_file_that_failed_to_open_is_tried_again(folder, monkeypatch):
    folder.write("a.txt")
    folder.write("b.txt")

    def failing(head):
        raise OSError(5, "Input/output error")

    with monkeypatch.context() as patch:
        patch.setattr(files, "size_limit", failing)
        assert await folder.found() == []
    assert await folder.found() == ["a.txt", "b.txt"]


async def test_a_search_answers_from_what_is_indexed_and_indexing_goes_on(
    folder, cache, monkeypatch
):
    folder.write("a.txt")
    await folder.search("owl")
    obstruct(monkeypatch, folder.path)
    folder.write("slow.txt")
    folder.restart(cache=cache, deadline=3)
    report = await folder.researcher.research("owl")
    assert [source.url for source in report.sources] == ["docs:a.txt"]
    assert "1 of the folder's 2 files are not yet indexed" in report.text

    folder.write(".go")
    async with asyncio.timeout(20):
        with closing(sqlite3.connect(saved(cache))) as database:
            while database.execute("select count(*) from files").fetchone() != (2,):  # noqa: ASYNC110
                await asyncio.sleep(0.02)
    assert (await folder.found(), folder.warnings) == (["a.txt", "slow.txt"], [])


async def test_closing_stops_the_indexing_and_the_next_start_goes_on(folder, cache, monkeypatch):
    obstruct(monkeypatch, folder.path)
    monkeypatch.setattr(indexer, "WAIT_SECONDS", 0.1)
    monkeypatch.setattr(refresh, "_BATCH_FILES", 1)
    folder.write("a.txt")
    folder.write("slow.txt", "A slower owl.")
    running = asyncio.all_tasks()
    async with asyncio.timeout(20):
        while await folder.found() != ["a.txt"]:  # noqa: ASYNC110
            await asyncio.sleep(0.02)
    await folder.aclose()
    assert asyncio.all_tasks() == running
    folder.restart(cache=cache)
    assert await folder.found() == ["a.txt"]


async def test_a_file_that_kills_the_parser_costs_no_other(folder, monkeypatch):
    obstruct(monkeypatch, folder.path)
    folder.write("a.txt")
    folder.write("crash.txt", "A longer owl.")
    assert await folder.found() == ["a.txt"]
    assert "docs:crash.txt broke the parser." in folder.warnings[0]


async def test_a_file_whose_process_died_is_tried_again(folder, cache, monkeypatch):
    folder.write("crash.txt")
    with monkeypatch.context() as patch:
        obstruct(patch, folder.path)
        assert await folder.found() == []
    folder.restart(cache=cache)
    assert await folder.found() == ["crash.txt"]


async def test_a_file_that_never_parses_is_given_up(folder, cache, monkeypatch):
    folder.write("a.txt")
    await folder.search("owl")
    obstruct(monkeypatch, folder.path)
    folder.write("slow.txt")
    folder.restart(cache=cache, read_timeout=0.05)
    assert await folder.found() == ["a.txt"]
    assert "docs:slow.txt takes too long to read" in folder.warnings[0]
    assert "index DIR` tries it again" in folder.warnings[0]


async def test_a_file_that_timed_out_is_tried_again_an_hour_later(folder, cache, monkeypatch):
    folder.write("slow.txt")
    with monkeypatch.context() as patch:
        obstruct(patch, folder.path)
        folder.restart(cache=cache, read_timeout=0.05)
        assert await folder.found() == []
    folder.restart(cache=cache)
    assert await folder.found() == []
    later = time.time() + 3601
    monkeypatch.setattr(time, "time", lambda: later)
    assert await folder.found() == ["slow.txt"]


async def test_a_fault_of_ours_is_not_saved_as_the_file_s(folder, cache, monkeypatch):
    folder.write("a.txt")
    with monkeypatch.context() as patch:
        patch.setattr(entries, "parse", lambda _: {}["package"])
        assert await folder.found() == []
        assert "(KeyError)" in folder.failure
    folder.restart(cache=cache)
    assert await folder.found() == ["a.txt"]


async def test_another_version_s_index_that_cannot_be_deleted_is_no_obstacle(
    folder, cache, monkeypatch
):
    def in_use(path, missing_ok=False):
        raise PermissionError(13, "The file is being used by another process")

    folder.write("a.txt")
    await folder.search("owl")
    monkeypatch.setattr(index, "_stamp", lambda: 7)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", in_use)
        folder.restart(cache=cache)
        assert (await folder.found(), folder.warnings) == (["a.txt"], [])
    folder.restart(cache=cache)
    await folder.search("owl")
    assert saved(cache).name == "index-7.sqlite3"


async def test_a_python_without_fts5_is_explained(folder, monkeypatch):
    monkeypatch.setattr(index, "_SCHEMA", ["create virtual table a using fts5_absent(b)"])
    folder.write("a.txt")
    assert await folder.found() == []
    assert "needs SQLite's FTS5" in folder.failure
