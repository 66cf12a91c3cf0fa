"""One browser serves a reader, survives its pages, and ends with its owner."""

import asyncio
import subprocess
import sys
import threading
from contextlib import suppress

import psutil
import pytest

from pi_web_research.reading.browser import chromium as chromium_module
from tests.support.browsing import PROSE, app
from tests.support.clock import skipping
from tests.support.reading import failure, until

pytestmark = pytest.mark.slow


def programs(mark, parent=None):
    """The living descendants of this test's process whose command line has the mark."""
    found = []
    for child in psutil.Process(parent).children(recursive=True):
        with suppress(psutil.Error):
            found += [child] if mark in " ".join(child.cmdline()) else []
    return found


def browsers():
    return [
        p for p in programs("--remote-debugging-pipe") if "--type=" not in " ".join(p.cmdline())
    ]


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


async def test_one_browser_runs_a_few_pages_at_once_and_ends_with_the_reader(
    browsing, server, monkeypatch
):
    def gate(_request):
        opened.wait()
        return b"Read."

    monkeypatch.setattr(chromium_module, "MAX_OPEN_PAGES", 2)
    opened = threading.Event()
    server["/gate"], server["*"] = gate, app("show(await (await fetch('/gate')).text())")
    reader = browsing()
    reads = asyncio.gather(*(reader.read(f"{server.url}/{n}") for n in range(4)))
    await until(lambda: len(server.received("/gate")) == 2)
    await asyncio.sleep(1)
    assert (len(server.received("/gate")), len(browsers())) == (2, 1)
    opened.set()
    assert [page.text for page in await reads] == ["Read."] * 4
    started = [*programs("chromium"), *programs("run-driver")]
    await reader.aclose()
    await until(lambda: not any(map(is_alive, started)))


async def test_a_page_that_crashes_costs_only_itself(browsing, server):
    def after_the_crash(_request):
        has_crashed.wait(60)
        return b"Read."

    has_crashed = threading.Event()
    server["/crashes"] = app("for (const all = []; ; ) all.push(new Array(1e6).fill(0.5))")
    server["/data"] = after_the_crash
    server["/works"] = app("show(await (await fetch('/data')).text())")
    reader = browsing(read_timeout=120)
    other = asyncio.create_task(reader.read(f"{server.url}/works"))
    await until(lambda: server.received("/data"))
    assert "the page crashed" in (await failure(reader.read(f"{server.url}/crashes")))[1]
    has_crashed.set()
    assert ((await other).text, len(server.received("/data"))) == ("Read.", 1)


async def test_a_page_that_hangs_is_timed_out_and_the_next_is_read(browsing, server, monkeypatch):
    server["/hangs"], server["/works"] = app("fetch('/began'); for (;;);"), app("show('Read.')")
    reader, skip = browsing(read_timeout=120), skipping(monkeypatch)
    hanging = asyncio.create_task(reader.read(f"{server.url}/hangs"))
    await until(lambda: server.received("/began"))
    skip(121)
    assert (await failure(hanging))[0] == "timeout"
    assert (await reader.read(f"{server.url}/works")).text == "Read."


@pytest.mark.parametrize("victims", [browsers, lambda: programs("run-driver")])
async def test_pages_are_read_again_when_the_browser_dies(browsing, server, victims):
    logged = []
    asyncio.get_running_loop().set_exception_handler(lambda _, fault: logged.append(fault))
    server["/data"] = server.stall
    server["/"] = app("show(await (await fetch('/data')).text())")
    read = asyncio.create_task(browsing().read(server.url))
    await until(lambda: server.received("/data"))
    server["/data"] = b"Read."
    (victim,) = victims()
    victim.kill()
    assert (await read).text == "Read."
    # When its driver dies, Playwright leaves this error in a future of its own, which asyncio logs.
    assert all("reading from the driver" in str(fault.get("exception")) for fault in logged)


async def test_a_cancelled_read_leaves_no_page_running(browsing, server):
    server["/"] = app("setInterval(() => fetch('/beat'), 50)")
    read = asyncio.create_task(browsing().read(server.url))
    await until(lambda: server.received("/beat"))
    pages = programs("--type=renderer")
    read.cancel()
    await asyncio.gather(read, return_exceptions=True)
    await until(lambda: not all(map(is_alive, pages)))
    beats = len(server.requests)
    await asyncio.sleep(0.3)
    assert len(server.requests) == beats


async def test_a_reader_that_is_closed_while_the_browser_starts_leaves_nothing(browsing, server):
    server["/"] = app("show('Read.')")
    reader = browsing()
    read = asyncio.create_task(reader.read(server.url))
    await until(lambda: programs("run-driver"))
    read.cancel()
    await asyncio.gather(read, return_exceptions=True)
    await reader.aclose()
    assert programs("run-driver") == browsers() == []


OWNER = """
import asyncio, sys
from pi_web_research import Researcher, Settings

async def main():
    settings = Settings.isolated(browser="auto", allow_private="127.0.0.1", read_timeout=60)
    print((await Researcher(settings=settings).read(sys.argv[1])).text, flush=True)
    await asyncio.to_thread(sys.stdin.read)

asyncio.run(main())
"""


@pytest.mark.parametrize("is_killed", [False, True])
def test_the_browser_ends_with_a_program_that_never_closes_it(server, chromium, is_killed):
    server["/"] = app("show('Read.')")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", OWNER, server.url], text=True, **pipes) as owner:
        assert owner.stdout.readline() == "Read.\n"
        started = programs("", owner.pid)
        assert any("chromium" in process.name() for process in started)
        if is_killed:
            owner.kill()
        assert owner.communicate(timeout=60)[1] == ""
    asyncio.run(until(lambda: not any(map(is_alive, started))))


async def test_a_browser_that_cannot_start_is_named_and_the_download_stands(
    browsing, server, tmp_path
):
    program = tmp_path / "browser"
    program.write_text("#!/bin/sh\nexit 1\n")
    program.chmod(0o755)
    server["/app"], server["/plain"] = app("show('Read.')"), PROSE
    reader = browsing(browser="always", browser_path=program)
    assert "The browser could not read" in (await failure(reader.read(f"{server.url}/app")))[1]
    page = await reader.read(f"{server.url}/plain")
    assert page.text.startswith("The workshop")
    assert "The browser could not read" in page.warnings[0]
