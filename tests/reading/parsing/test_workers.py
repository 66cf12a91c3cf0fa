import asyncio
import gc
import importlib
import inspect
import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from pi_web_research import Researcher, Settings
from pi_web_research.concurrency import processes
from pi_web_research.reading.parsing import workers
from pi_web_research.reading.parsing.parse import parse
from pi_web_research.reading.parsing.workers import Parsers, Workers, is_small
from pi_web_research.reading.time_limit import time_limit
from pi_web_research.types.page import Document
from tests.support.clock import skipping
from tests.support.documents import lines, pdf
from tests.support.reading import failure, until

# Workers import their parser by name, so it has to be a module on the import path.
PUPPET = """
import os, pathlib, signal, threading, time
from pi_web_research import Page, ReadError

release = threading.Event()

def parse(document):
    order = document.url
    if order == "crash":
        os._exit(1)
    if order == "interrupt":
        signal.raise_signal(signal.SIGINT)
    if order == "raise":
        raise KeyError("page text")
    if order == "wall":
        raise ReadError("A wall.", "blocked")
    if order == "print":
        print("noise", flush=True)
        os.write(2, b"noise")
    if order == "https://example.com/":
        with pathlib.Path(__file__).with_name("warmed").open("a") as file:
            print(os.getpid(), file=file)
    if order == "grow":
        held = b"x" * 200 * 2**20
        time.sleep(60)
    if order == "hold":
        release.wait(60)
    if order.endswith(".pid"):
        pathlib.Path(order).write_text(str(os.getpid()))
        time.sleep(60)
    return Page(url=order, title=str(os.getpid()), text=document.body.decode())
"""
PDF = b"%PDF-1.7"


@pytest.fixture(autouse=True)
def reused_parsers():
    """Here each process is new, and really ends."""


@pytest.fixture
def puppet(tmp_path, monkeypatch):
    (tmp_path / "puppet.py").write_text(PUPPET)
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("puppet")
    del sys.modules["puppet"]


@pytest.fixture
async def parsers(puppet, monkeypatch):
    monkeypatch.setattr(workers, "MAX_WORKERS", 2)
    monkeypatch.setattr(workers, "THREAD_PATIENCE_SECONDS", 3600)
    pool = Parsers(puppet.parse)
    yield pool
    await pool.aclose()


async def pid(parsers, order="", body=PDF):
    return int((await parsers.parse(Document(order, body))).title)


async def test_ctrl_c_does_not_fail_a_document(parsers):
    assert await pid(parsers, "interrupt") != os.getpid()


def is_alive(process):
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return False
    return True


def test_what_is_small():
    size, tags = workers.MAX_THREAD_BYTES, workers.MAX_THREAD_TAGS
    assert is_small(b"x" * size) and is_small(b"<" * tags)
    assert not any(map(is_small, [b"x" * (size + 1), b"<" * (tags + 1), PDF]))


async def test_small_pages_start_no_process(parsers):
    assert await asyncio.gather(*(pid(parsers, body=b"x") for _ in "123")) == [os.getpid()] * 3


async def test_a_stuck_thread_holds_up_no_other_page(parsers, puppet, monkeypatch):
    monkeypatch.setattr(workers, "THREAD_PATIENCE_SECONDS", 0.01)
    stuck = asyncio.create_task(pid(parsers, "hold", b"x"))
    await asyncio.sleep(0)
    assert await pid(parsers, body=b"x") != os.getpid()
    puppet.release.set()
    assert await stuck == await pid(parsers, body=b"x") == os.getpid()


async def test_a_busy_loop_gets_no_thread_beside_it(parsers):
    crowd = [asyncio.create_task(asyncio.sleep(60)) for _ in range(50)]
    assert await pid(parsers, body=b"x") != os.getpid()
    for task in crowd:
        task.cancel()


async def test_warming_up_loads_the_parser_here_and_in_one_process(parsers, tmp_path):
    await parsers.warm_up()
    await parsers.warm_up()
    warmed = sorted(map(int, (tmp_path / "warmed").read_text().split()))
    assert warmed == sorted([os.getpid(), await pid(parsers)])


async def test_waiting_for_a_parser_is_not_held_against_a_page(parsers, puppet, monkeypatch):
    async def limited(order):
        async with time_limit(100):
            return await pid(parsers, order, b"x")

    skip = skipping(monkeypatch)
    held = asyncio.create_task(pid(parsers, "hold", b"x"))
    waiting = asyncio.create_task(limited(""))
    await asyncio.sleep(0)
    skip(101)
    puppet.release.set()
    assert await held == await waiting
    puppet.release.clear()
    parsing = asyncio.create_task(limited("hold"))
    await asyncio.sleep(0)
    skip(101)
    with pytest.raises(TimeoutError):
        await parsing
    puppet.release.set()


async def test_a_page_comes_back_from_its_process_as_it_was_parsed():
    body = b"""<h1>Terns</h1><p>They <a href="/far">fly</a>:<ol start=2><li>north</ol><pre>go</pre>
        <dl><dt>Range<dd>Wide.</dl><table><tr><th>A<th>B<tr><td>1<td>2</table><nav>Home</nav>"""
    document, pool = Document("https://example.com/", body, "text/html"), Workers()
    sent, page = await pool.run(parse, document), parse(document)
    await pool.aclose()
    assert (sent, sent.blocks) == (page, page.blocks)
    assert [each.blocks for each in sent.passages] == [each.blocks for each in page.passages]


async def test_the_pool_is_bounded_reused_and_closed(parsers):
    bodies = [PDF + str(n).encode() * 100_000 for n in range(8)]
    pages = await asyncio.gather(*(parsers.parse(Document("", body)) for body in bodies))
    assert [page.text.encode() for page in pages] == bodies
    processes = {int(page.title) for page in pages}
    assert len(processes - {os.getpid()}) == 2
    await parsers.aclose()
    assert not any(map(is_alive, processes))


@pytest.mark.parametrize("body", [b"small", PDF])
async def test_errors_arrive_as_read_errors(parsers, body):
    first = await pid(parsers, body=body)
    assert await failure(pid(parsers, "wall", body)) == ("blocked", "A wall.")
    assert await failure(pid(parsers, "raise", body)) == (
        "unreadable",
        "Could not parse raise (KeyError). Use another source.",
    )
    assert await pid(parsers, body=body) == first


@pytest.mark.posix
async def test_a_crash_costs_one_page_and_a_death_while_idle_none(parsers):
    assert await failure(pid(parsers, "crash")) == (
        "unreadable",
        "Could not parse crash (the parser's process failed). Use another source.",
    )
    idle = await pid(parsers)
    os.kill(idle, signal.SIGKILL)
    await asyncio.to_thread(os.waitid, os.P_PID, idle, os.WEXITED | os.WNOWAIT)
    assert await pid(parsers) != idle


@pytest.mark.posix
async def test_where_no_limit_can_be_set_the_memory_is_watched(parsers, monkeypatch):
    monkeypatch.setattr(workers, "MEMORY_CHECK_SECONDS", 0.01)
    monkeypatch.setattr(workers, "MAX_MEMORY_BYTES", 150 * 2**20)
    first = await pid(parsers)
    async with asyncio.timeout(30):
        assert "the parser's process failed" in (await failure(pid(parsers, "grow")))[1]
    assert not is_alive(first)


@pytest.mark.posix
async def test_cancelling_kills_that_process_alone(parsers, tmp_path):
    file = tmp_path / "crawling.pid"
    crawl = asyncio.create_task(pid(parsers, str(file)))
    await asyncio.sleep(0)
    other = await pid(parsers)
    await until(lambda: file.exists() and file.read_text())
    crawl.cancel()
    await asyncio.wait([crawl])
    assert crawl.cancelled()
    assert not is_alive(int(file.read_text()))
    assert await pid(parsers) == other


async def test_workers_print_nothing_and_ignore_the_working_directory(
    parsers, tmp_path, monkeypatch, capfd
):
    (folder := tmp_path / "checkout").mkdir()
    for module in ("pickle", "dataclasses", "sitecustomize"):
        (folder / f"{module}.py").write_text("import os; os._exit(1)")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PYTHONPATH", ".")
    monkeypatch.setattr(sys, "path", ["", ".", str(folder), *sys.path])
    assert await pid(parsers, "print") != os.getpid()
    assert capfd.readouterr() == ("", "")


async def test_a_package_installed_in_the_working_directory_is_still_found(monkeypatch):
    others = [entry for entry in sys.path if not entry.endswith("src")]
    monkeypatch.setattr(sys, "path", ["", *others])
    monkeypatch.chdir(Path(workers.__file__).parents[3])
    pool = Workers()
    assert await pool.run(inspect.getfile, Parsers) == workers.__file__
    await pool.aclose()


async def test_the_working_directory_may_be_deleted(tmp_path, monkeypatch):
    (folder := tmp_path / "gone").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "path", ["", "lib", *sys.path])
    folder.rmdir()
    pool = Parsers()
    page = await pool.parse(Document("https://a.test/", b"<p>Terns fly far." * 4000, "text/html"))
    assert page.text.startswith("Terns fly far.")
    await pool.aclose()


def on_a_loop_closed_by_hand(work):
    with closing(asyncio.new_event_loop()) as loop:
        return loop.run_until_complete(work)


@pytest.mark.posix
@pytest.mark.parametrize("run", [asyncio.run, on_a_loop_closed_by_hand])
def test_no_worker_outlives_its_loop(run):
    pool = Workers()
    for _ in range(2):
        assert not is_alive(run(pool.run(os.getpid)))


@pytest.mark.posix
async def test_no_worker_outlives_its_owner(tmp_path, monkeypatch):
    started, start = [], processes._start
    monkeypatch.setattr(processes, "_start", lambda env: started.append(start(env)) or started[-1])
    (tmp_path / "a.pdf").write_bytes(pdf(lines("Terns fly far.")))
    researcher = Researcher("none", settings=Settings(docs=tmp_path))
    await researcher.read("docs:a.pdf")
    assert started and all(is_alive(process.pid) for process in started)
    del researcher
    await until(lambda: gc.collect() >= 0 and not any(is_alive(each.pid) for each in started))


@pytest.mark.slow
def test_a_script_needs_no_main_guard_and_exits_without_closing(puppet, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import asyncio, puppet\n"
        "from pi_web_research.types.page import Document\n"
        "from pi_web_research.reading.parsing.workers import Parsers\n"
        "print(asyncio.run(Parsers(puppet.parse).parse(Document('', b'%PDF-1.7'))).text)\n"
    )
    assert subprocess.check_output([sys.executable, script], timeout=30) == b"%PDF-1.7\n"
