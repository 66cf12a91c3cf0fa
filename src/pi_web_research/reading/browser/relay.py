"""Making a page's requests for it, under the same rules as our own.

The browser pauses each request and tells us of it, through the `Fetch` part of its DevTools
protocol. Playwright's own `route` will not do: it is not told of redirects, and it answers
cross-origin preflights with "allow" by itself.
"""

import asyncio
import time
from base64 import b64decode, b64encode
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import httpx2

from pi_web_research.concurrency.tasks import cancel
from pi_web_research.net.connections import ANONYMOUS, PUBLIC_ONLY, Connections
from pi_web_research.reading.fetching.download import Downloader, read_page
from pi_web_research.reading.fetching.failures import login_advice, status_error
from pi_web_research.reading.fetching.fetcher import Visit
from pi_web_research.reading.fetching.locations import refused, web_url
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import MB, Document
from pi_web_research.types.urls import shown, site_of

if TYPE_CHECKING:
    from playwright.async_api import CDPSession

# For all the parts of one page. A heavy app takes about 200 requests and 10 MB, without pictures.
MAX_REQUESTS = 500
MAX_BYTES = 30 * MB

# The kinds of request that can change a page's text. Pictures, fonts, video, beacons and
# prefetches cannot, and an event stream never ends. A worker's script is of the kind `Other`.
_CONTENT_KINDS = ("Script", "Stylesheet", "XHR", "Fetch")
_RELAYED_KINDS = ("Document", *_CONTENT_KINDS, "Preflight", "Other")
# Many apps ask for their data by POST. The other methods only change things.
_METHODS = ("GET", "HEAD", "OPTIONS", "POST")
# We unpack the body, so these no longer describe it.
_TRANSFER_HEADERS = ("content-encoding", "content-length", "transfer-encoding")


@dataclass(frozen=True)
class _PausedRequest:
    """A request that the browser is holding for us."""

    id: str
    kind: str
    method: str
    url: str
    headers: dict[str, str]
    body: bytes
    frame: str

    @classmethod
    def from_event(cls, event: dict[str, Any]) -> "_PausedRequest":
        request = event["request"]
        return cls(
            id=event["requestId"],
            kind=event["resourceType"],
            method=request["method"],
            url=request["url"] + request.get("urlFragment", ""),
            headers={name.lower(): value for name, value in request["headers"].items()},
            body=b"".join(
                b64decode(p.get("bytes", "")) for p in request.get("postDataEntries", ())
            ),
            frame=event["frameId"],
        )

    @property
    def is_icon(self) -> bool:
        return self.kind == "Other" and self.headers.get("accept", "").startswith("image/")


class Relay:
    """Answers the requests of one tab, its frames and its workers."""

    def __init__(
        self, visit: Visit, session: "CDPSession", connections: Connections, downloader: Downloader
    ) -> None:
        self._visit = visit
        self._session = session
        self._connections = connections
        self._downloader = downloader
        # A request's `domains` choose the sites to read, whose scripts may well be elsewhere.
        self._rules_for_parts = replace(visit.rules, domains=replace(visit.rules.domains, asked=()))
        self._tasks: set[asyncio.Task[None]] = set()
        self._requests = self._bytes = 0
        self._has_navigated = False
        # Once a public page has run in the tab, it may reach no private address; once a page with
        # no login has, it sends no `site_headers`. Leading on to another page undoes neither.
        self._public_only = self._anonymous = False
        self.main_frame = ""
        self.has_page = False
        """Whether the tab has been given a page to run."""
        self.last_answer = time.monotonic()
        self.failures: list[str] = []
        """Why each request that may have held content went unanswered."""
        self.ending: asyncio.Future[Document | ReadError] = asyncio.Future()
        """Set if there will be no page to look at: it led to a file such as a PDF, or failed."""

    @property
    def is_busy(self) -> bool:
        """Whether a request is waiting for its answer."""
        return bool(self._tasks)

    async def start(self) -> None:
        """Intercept every request from now on."""
        tree = await self._session.send("Page.getFrameTree")
        self.main_frame = tree["frameTree"]["frame"]["id"]
        self._session.on("Fetch.requestPaused", self._on_request)
        await self._session.send("Fetch.enable")

    async def aclose(self) -> None:
        """Drop the requests in flight, and answer no more."""
        self._session.remove_listener("Fetch.requestPaused", self._on_request)
        await cancel(list(self._tasks))

    def end(self, ending: Document | ReadError) -> None:
        """Set `ending`, unless it is set."""
        if not self.ending.done():
            self.ending.set_result(ending)

    def note_stream(self, url: str) -> None:
        """Note a refused WebSocket or event stream. Another site's is seldom more than a chat."""
        if self._is_same_site(url):
            self.failures.append(str(refused(url, "live connections are not opened.")))

    def _on_request(self, event: dict[str, Any]) -> None:
        task = asyncio.create_task(self._answer(_PausedRequest.from_event(event)))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _answer(self, paused: _PausedRequest) -> None:
        reply = None
        if paused.kind == "Document" and paused.frame == self.main_frame:
            reply = await self._navigate(paused)
        elif paused.kind in _RELAYED_KINDS and not paused.is_icon:
            reply = await self._load_part(paused)
        elif paused.kind == "EventSource":
            self.note_stream(paused.url)
        with suppress(Exception):  # The page may have dropped the request, or have crashed.
            if reply:
                await self._session.send("Fetch.fulfillRequest", {"requestId": paused.id, **reply})
                self.last_answer = time.monotonic()
            else:
                refusal = {"requestId": paused.id, "errorReason": "Aborted"}
                await self._session.send("Fetch.failRequest", refusal)

    async def _navigate(self, paused: _PausedRequest) -> dict[str, Any] | None:
        """The reply for the tab's own address: the first one, or where a page or a server leads."""
        if paused.method != "GET":  # We read pages, and submit no forms.
            return None
        visit = self._visit
        try:
            url = web_url(paused.url)
            if self._has_navigated:
                visit.follow(url)
            self._has_navigated = True
            await self._check_reach(url)
            await visit.rules.check(url)
            visit.requested = True
            async with self._downloader.open(self._request(paused, url)) as response:
                visit.status = response.status_code
                if response.has_redirect_location:
                    return _reply(response, b"")
                if not response.is_success:
                    raise status_error(url, response.status_code)
                body = await read_page(response)
        except ReadError as error:
            self.end(error)
            return None
        content_type = response.headers.get("content-type", "")
        is_attachment = "attachment" in response.headers.get("content-disposition", "").lower()
        if is_attachment or "html" not in (content_type.lower() or "html"):
            self.end(Document(str(url), body, content_type))
            return None
        self._public_only |= await self._connections.is_public(url)
        self._anonymous |= not self._connections.has_login(url)
        self.has_page = True
        self.failures.clear()
        return _reply(response, body)

    async def _load_part(self, paused: _PausedRequest) -> dict[str, Any] | None:
        """The reply for a script, a style sheet, a frame or some data."""
        try:
            url = web_url(paused.url)
            self._requests += 1
            self._check_limits()
            if paused.method not in _METHODS:
                raise refused(url, f"a page may not send {paused.method} requests.")
            await self._check_reach(url)
            is_frame = paused.kind == "Document"
            await (self._visit.rules if is_frame else self._rules_for_parts).check(url)
            async with self._downloader.open(self._request(paused, url)) as response:
                body = await self._read_part(response)
        except ReadError as error:
            self._note_failure(paused, str(error))
            return None
        except TimeoutError:
            self._note_failure(paused, f"The robots.txt for {shown(paused.url)} timed out.")
            return None
        if response.is_error:
            why = str(status_error(url, response.status_code))
            if response.status_code == 401:
                why += f" {await login_advice([url], self._connections)}"
                if self._anonymous and url.host != self._visit.url.host:
                    why += f" Name the page's own host, {self._visit.url.host}, there too."
            self._note_failure(paused, why)
        return _reply(response, body)

    async def _check_reach(self, url: httpx2.URL) -> None:
        """A public page's script could read an intranet, and send out what it finds there."""
        if self._public_only and not await self._connections.is_public(url):
            raise refused(url, "a public page may load only from addresses known to be public.")

    def _check_limits(self) -> None:
        if self._requests > MAX_REQUESTS or self._bytes > MAX_BYTES:
            raise ReadError(
                f"The page went past the limit of {MAX_REQUESTS} requests or {MAX_BYTES // MB} MB.",
                "too_large",
            )

    async def _read_part(self, response: httpx2.Response) -> bytes:
        body = bytearray()
        async with aclosing(response.aiter_bytes()) as chunks:
            async for chunk in chunks:
                self._bytes += len(chunk)
                if self._bytes > MAX_BYTES:
                    self._check_limits()
                body += chunk
                await asyncio.sleep(0)  # One packet can unpack into many chunks.
        return bytes(body)

    def _request(self, paused: _PausedRequest, url: httpx2.URL) -> httpx2.Request:
        headers = paused.headers | {"accept-encoding": "gzip, deflate"}
        anonymous = self._anonymous or not self._may_use_login(headers.get("origin"))
        return httpx2.Request(
            paused.method,
            url,
            headers=[(name.encode(), value.encode()) for name, value in headers.items()],
            content=paused.body,
            extensions={PUBLIC_ONLY: self._public_only, ANONYMOUS: anonymous},
        )

    def _may_use_login(self, origin: str | None) -> bool:
        """Another site's frame inside a logged-in page must not act as the user."""
        try:
            return origin is None or self._connections.has_login(web_url(origin))
        except ReadError:
            return False

    def _note_failure(self, paused: _PausedRequest, why: str) -> None:
        # What a page posts to another site is nearly always analytics, and its frames are not read.
        if self._is_same_site(paused.url):
            matters = paused.kind != "Other"
        else:
            matters = paused.kind in _CONTENT_KINDS and paused.method != "POST"
        if matters:
            self.failures.append(why)

    def _is_same_site(self, url: str) -> bool:
        return site_of(url) == site_of(str(self._visit.url))


def _reply(response: httpx2.Response, body: bytes) -> dict[str, Any]:
    """A response in the form that `Fetch.fulfillRequest` takes."""
    headers = (
        name + b": " + value
        for name, value in response.headers.raw
        if name.decode().lower() not in _TRANSFER_HEADERS
    )
    return {
        "responseCode": response.status_code,
        "responsePhrase": response.reason_phrase or "Unknown",
        "binaryResponseHeaders": b64encode(b"\0".join(headers) + b"\0").decode(),
        "body": b64encode(body).decode(),
    }
