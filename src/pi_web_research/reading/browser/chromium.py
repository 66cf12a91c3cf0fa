"""Finding, starting and stopping the browser's program."""

import asyncio
import os
import re
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from pi_web_research.concurrency.imports import load_in_thread
from pi_web_research.config.settings import Settings
from pi_web_research.reading.time_limit import queued, uncounted
from pi_web_research.types.errors import UsageError, missing_extra

if TYPE_CHECKING:
    from playwright import async_api as playwright

# Each open page is a process of about 100 MB. A run reads four pages at once.
MAX_OPEN_PAGES = 4
# A cold start takes a second or two; a first one under a virus scanner, much longer.
START_SECONDS = 60.0
# A browser that cannot close a page in this time is stuck, and is replaced.
CLOSE_SECONDS = 10.0
# As wide as a laptop, and as tall as a long page, so that what loads on scrolling loads at once.
WINDOW_WIDTH, WINDOW_HEIGHT = 1280, 6000

_COMMANDS = (
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"),
    *("microsoft-edge", "microsoft-edge-stable", "msedge"),
)
_MAC_APPS = ("Chromium", "Google Chrome", "Microsoft Edge")
_WINDOWS_FOLDERS = ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")
_WINDOWS_PROGRAMS = (
    "Chromium/Application/chrome.exe",
    "Google/Chrome/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
)
_NO_NETWORK = (
    # No host resolves, not even one that is written as an address. So whatever `Relay` does not
    # intercept fails: sockets, prefetches, pop-ups, and the browser's calls to its maker.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    # WebRTC needs no resolver. These confine it to a proxy, and name one that does not exist.
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--proxy-server=http://no-network.invalid",
    "--proxy-bypass-list=<-loopback>",
)
# A script that fills this much memory crashes its own page, and not the machine.
_MEMORY_LIMIT = "--js-flags=--max-old-space-size=512"
_SECRET_VARIABLE = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|PROXY|^PI_", re.IGNORECASE)


class BrowserGoneError(Exception):
    """The whole browser ended while a page was open. The next page gets a new one."""


def find_program(settings: Settings) -> str:
    """The browser's program. Raises `UsageError` if it or the extra is missing."""
    if not find_spec("playwright"):
        raise missing_extra("browser", f"`browser={settings.browser}`")
    if settings.browser_path:
        if program := shutil.which(str(settings.browser_path)):
            return program
        raise UsageError(
            f"Invalid `browser_path`, from {settings.origin('browser_path')}: "
            f"{settings.browser_path} is not a program that can be run."
        )
    if program := next(filter(None, map(shutil.which, _usual_places())), None):
        return program
    raise UsageError(
        f"`browser={settings.browser}` needs Chromium, Chrome or Edge, and none was found. Install "
        "one, or name its program in `browser_path` (PI_WEB_RESEARCH_BROWSER_PATH)."
    )


def is_sandboxed() -> bool:
    """Whether the browser's sandbox is on. Chromium refuses to start with it as root."""
    return not (hasattr(os, "geteuid") and os.geteuid() == 0)


def _usual_places() -> list[str]:
    folders = filter(None, map(os.environ.get, _WINDOWS_FOLDERS))
    return [
        *_COMMANDS,
        *(f"/Applications/{app}.app/Contents/MacOS/{app}" for app in _MAC_APPS),
        *(str(Path(folder, program)) for folder in folders for program in _WINDOWS_PROGRAMS),
    ]


class Chromium:
    """One browser, which starts with its first page, and again after a crash."""

    def __init__(self, program: str) -> None:
        self._program = program
        self._slots = asyncio.Semaphore(MAX_OPEN_PAGES)
        self._processes: list[_Process] = []

    @asynccontextmanager
    async def new_tab(self) -> AsyncIterator["playwright.Page"]:
        """A blank tab in a context of its own, so with no cookies, storage or cache."""
        async with queued(self._slots):
            process = self._running_process()
            with uncounted():
                browser = await asyncio.shield(process.started)
            # A task, so that a context that is made after we are cancelled is still closed.
            opening = asyncio.create_task(
                browser.new_context(
                    viewport={"width": WINDOW_WIDTH, "height": WINDOW_HEIGHT},
                    accept_downloads=False,
                    service_workers="block",
                    reduced_motion="reduce",
                )
            )
            try:
                try:
                    yield await (await asyncio.shield(opening)).new_page()
                finally:
                    await asyncio.shield(process.close_context(opening))
            except Exception as error:
                if process.is_over.is_set():
                    raise BrowserGoneError("the browser crashed") from error
                raise

    async def aclose(self) -> None:
        """Stop the browser, and wait until it has gone."""
        processes, self._processes = self._processes, []
        for process in processes:
            process.is_over.set()
        if processes:
            await asyncio.wait([process.task for process in processes])

    def _running_process(self) -> "_Process":
        self._processes = [process for process in self._processes if not process.task.done()]
        if not self._processes or self._processes[-1].is_over.is_set():
            self._processes.append(_Process(self._program))
        return self._processes[-1]


class _Process:
    """One life of the browser and of Playwright's driver, which runs it.

    The driver ends the browser when its pipe from us closes, so both end even if we are killed.
    """

    def __init__(self, program: str) -> None:
        self.started: asyncio.Future[playwright.Browser] = asyncio.Future()
        self.is_over = asyncio.Event()
        """Set when the browser has crashed, or to stop it."""
        self.task = asyncio.create_task(self._run(program))

    async def close_context(self, opening: "asyncio.Task[playwright.BrowserContext]") -> None:
        try:
            async with asyncio.timeout(CLOSE_SECONDS):
                context = await opening
                await context.close()
                # Closing a context succeeds even if the browser is dead, so ask it something.
                session = await self.started.result().new_browser_cdp_session()
                await session.detach()
        except Exception:
            self.is_over.set()

    async def _run(self, program: str) -> None:
        try:
            api = await load_in_thread(import_module, "playwright.async_api")
            async with api.async_playwright() as driver:
                browser = await _launch(driver, program)
                browser.on("disconnected", lambda _: self.is_over.set())
                self.started.set_result(browser)
                await self.is_over.wait()
        except Exception as error:
            with suppress(asyncio.InvalidStateError):
                self.started.set_exception(error)
                self.started.exception()  # Marks it as seen, in case no read waits any more.
        finally:
            self.is_over.set()


async def _launch(driver: "playwright.Playwright", program: str) -> "playwright.Browser":
    """Playwright gives it an empty profile in a temporary folder, and deletes that at the end."""
    return await driver.chromium.launch(
        executable_path=program,
        args=[*_NO_NETWORK, _MEMORY_LIMIT],
        ignore_default_args=["--disable-popup-blocking"],
        chromium_sandbox=is_sandboxed(),
        env={name: text for name, text in os.environ.items() if not _SECRET_VARIABLE.search(name)},
        handle_sigint=False,  # Ctrl-C is for our program to handle, which then closes the browser.
        timeout=START_SECONDS * 1000,
    )
