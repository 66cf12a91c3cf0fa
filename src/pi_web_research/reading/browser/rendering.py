"""The second way to fetch a page: running it in a browser, and taking what that shows."""

import asyncio
import time
from contextlib import aclosing, suppress
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from pi_web_research.concurrency.tasks import cancel
from pi_web_research.config.settings import Settings
from pi_web_research.net.connections import Connections
from pi_web_research.reading.browser.chromium import BrowserGoneError, Chromium, find_program
from pi_web_research.reading.browser.relay import Relay
from pi_web_research.reading.fetching.download import Downloader
from pi_web_research.reading.fetching.fetcher import Fetcher, Visit
from pi_web_research.reading.fetching.locations import web_url
from pi_web_research.text.cleaning import one_line
from pi_web_research.text.secrets import without_secrets
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import MAX_PAGE_BYTES, MB, Document
from pi_web_research.types.urls import shown

if TYPE_CHECKING:
    from playwright.async_api import CDPSession

# A page is ready once it has made no request and no change for this long.
QUIET_SECONDS = 0.5
# A clock or a carousel never stops changing, so changes count only this long after a request.
GRACE_SECONDS = 3.5
# After this share of the read's time limit, a page is taken as it is. The rest is for parsing.
WAITING_SHARE = 0.5
POLL_SECONDS = 0.1
# A poll fails while one page leads to the next. This many in a row mean that the browser is gone.
MAX_FAILED_POLLS = 10
MAX_DETAIL_CHARS = 200

# `activity.js` defines the function. The `+` makes a number of whatever a page puts in its place.
_IDLE_MILLISECONDS = "+(window.piWebResearchIdleTime?.() ?? -1)"


class Renderer(Fetcher):
    """Fetches pages that need scripts. Raises `UsageError` if a wanted browser is missing."""

    def __init__(
        self, settings: Settings, connections: Connections, downloader: Downloader
    ) -> None:
        self._settings = settings
        self._connections = connections
        self._downloader = downloader
        self._chromium = None if settings.browser == "off" else Chromium(find_program(settings))

    def is_needed(self, visit: Visit) -> bool:
        if not self._chromium or not visit.is_welcome:
            return False
        cause = visit.error.cause if visit.error else None
        if cause == "needs_script" or (visit.page and visit.page.needs_script):
            return True
        # Never after a bot check or a login page, which running scripts might get round.
        is_always = self._settings.browser == "always"
        return is_always and visit.is_html and cause in (None, "unreadable")

    async def fetch(self, visit: Visit) -> Document:
        try:
            with suppress(BrowserGoneError):  # Another page may have crashed it, so try once more.
                return await self._render(visit)
            return await self._render(visit)
        except ReadError:
            raise
        except Exception as error:  # Playwright raises a bare `Exception` when its driver dies.
            raise _failure(visit, _reason(error)) from error

    async def aclose(self) -> None:
        """Stop the browser, if it was started."""
        if self._chromium:
            await self._chromium.aclose()

    async def _render(self, visit: Visit) -> Document:
        assert self._chromium, "`is_needed` is false when the browser is off"
        async with self._chromium.new_tab() as tab:
            await tab.add_init_script(_script("activity.js"))
            session = await tab.context.new_cdp_session(tab)
            relay = Relay(visit, session, self._connections, self._downloader)
            tab.on("websocket", lambda socket: relay.note_stream(socket.url))
            tab.on("crash", lambda _: relay.end(_failure(visit, "the page crashed")))
            tab.on("close", lambda _: relay.end(_failure(visit, "the page closed")))
            await relay.start()
            watching = asyncio.create_task(self._watch(visit, session, relay))
            try:
                either: list[asyncio.Future[Any]] = [watching, relay.ending]
                await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
                ending = relay.ending.result() if relay.ending.done() else watching.result()
            finally:
                await cancel([watching])
                await relay.aclose()
            if isinstance(ending, ReadError):
                raise ending
            return ending

    async def _watch(self, visit: Visit, session: "CDPSession", relay: Relay) -> Document:
        """Open the page, wait until it is ready, and copy it."""
        give_up = time.monotonic() + self._settings.read_timeout * WAITING_SHARE
        await session.send("Page.navigate", {"url": str(visit.url)})
        if not relay.has_page:
            raise _failure(visit, "it would not open the address")
        is_ready = await _wait_until_ready(session, relay, give_up)
        copy = await _copy_page(session, relay.main_frame)
        if len(body := copy["html"].encode(errors="replace")) > MAX_PAGE_BYTES:
            raise ReadError(
                f"{shown(visit.url)} is larger than {MAX_PAGE_BYTES // MB} MB once its scripts "
                "have run. Look for a version in smaller parts.",
                "too_large",
            )
        if relay.failures:
            visit.gap = (
                f"The page may be incomplete, since {len(relay.failures)} of its requests failed. "
                f"The first: {relay.failures[0]}"
            )
        elif not is_ready:
            visit.gap = (
                "The page may be incomplete, since it was still loading when it was read. "
                "To wait longer, raise PI_WEB_RESEARCH_READ_TIMEOUT."
            )
        # Unless all has loaded, the parser still looks out for placeholders, such as a price of $0.
        has_loaded = not visit.gap
        if has_loaded and (frame := copy["unreadFrame"]):
            visit.gap = f"The page shows {shown(frame)} in a frame, which was not read."
        # An app's addresses often carry a key in their query.
        visit.gap = visit.gap and without_secrets(visit.gap, self._settings.secrets())
        url = str(web_url(copy["url"]))
        return Document(url, body, "text/html; charset=utf-8", rendered=has_loaded)


async def start_fault(settings: Settings) -> str | None:
    """Why the browser cannot open a blank page; `None` when it can."""
    try:
        async with aclosing(Chromium(find_program(settings))) as chromium, chromium.new_tab():
            return None
    except Exception as error:
        return _reason(error)


async def _wait_until_ready(session: "CDPSession", relay: Relay, give_up: float) -> bool:
    """Whether the page came to rest before the time to give up."""
    last_loading, failed_polls = time.monotonic(), 0
    while time.monotonic() < give_up:
        await asyncio.sleep(POLL_SECONDS)
        try:
            idle, failed_polls = float(await _evaluate(session, _IDLE_MILLISECONDS)) / 1000, 0
        except Exception:
            idle, failed_polls = -1, failed_polls + 1
            if failed_polls == MAX_FAILED_POLLS:
                raise
        now = time.monotonic()
        if idle < 0 or relay.is_busy:
            last_loading = now
        since_loading = now - max(last_loading, relay.last_answer)
        if min(idle, since_loading) >= QUIET_SECONDS or since_loading >= GRACE_SECONDS:
            return True
    return False


async def _copy_page(session: "CDPSession", frame: str) -> dict[str, str]:
    """The result of `visible.js`, run in a scope of our own that the page cannot alter."""
    world = await session.send("Page.createIsolatedWorld", {"frameId": frame})
    # One character past the limit is enough to show that the page is too large.
    call = f"({_script('visible.js')})({MAX_PAGE_BYTES + 1})"
    return dict(await _evaluate(session, call, contextId=world["executionContextId"]))


async def _evaluate(session: "CDPSession", expression: str, **options: object) -> Any:
    arguments = {"expression": expression, "returnByValue": True, **options}
    outcome = await session.send("Runtime.evaluate", arguments)
    if "exceptionDetails" in outcome:
        raise RuntimeError("the page could not be copied")
    return outcome["result"]["value"]


def _script(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _reason(error: Exception) -> str:
    """The first line of Playwright's message, which goes on with the browser's whole log."""
    if "sandboxing failed" in str(error):
        return (
            "its sandbox cannot start on this system. Allow unprivileged user namespaces, or "
            "install Chrome or the system's chromium-sandbox package"
        )
    first_line = str(error).partition("\n")[0] or type(error).__name__
    return one_line(first_line, MAX_DETAIL_CHARS).rstrip(".")


def _failure(visit: Visit, reason: str) -> ReadError:
    # The page still needs its scripts run, so a hosted reader may try next.
    return ReadError(f"The browser could not read {shown(visit.url)}: {reason}.", "needs_script")
