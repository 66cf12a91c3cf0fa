"""What each site's robots.txt lets us read, after RFC 9309."""

import asyncio
from dataclasses import dataclass

import httpx2
from protego import Protego

from pi_web_research.concurrency.cache import Cache
from pi_web_research.net.bounds import read_start
from pi_web_research.net.identity import PRODUCT
from pi_web_research.reading.fetching.download import Downloader, Visit
from pi_web_research.reading.fetching.locations import check_domains
from pi_web_research.types.errors import ReadError
from pi_web_research.types.urls import DomainRules, shown

# As much as the RFC has a client read.
MAX_ROBOTS_BYTES = 500 * 1024
# Of text; parsed rules take about ten times that. Room for a thousand ordinary files.
CACHE_BYTES = 4 * 2**20
ENTRY_BYTES = 1024


@dataclass(frozen=True)
class _Rules:
    parsed: Protego
    size: int


class Robots:
    """Fetches each origin's robots.txt once, as it would a page."""

    def __init__(self, downloader: Downloader, domains: DomainRules) -> None:
        self._downloader = downloader
        self._domains = domains
        self._rules: Cache[_Rules] = Cache(CACHE_BYTES, weigh=lambda r: r.size + ENTRY_BYTES)

    async def check(self, url: httpx2.URL) -> None:
        """Raise `ReadError` unless the site lets us read the URL."""
        file = url.join("/robots.txt")
        rules = await self._rules.get(file, lambda: self._load(file))
        if not rules.parsed.can_fetch(str(url), PRODUCT):
            raise ReadError(
                f"The site's robots.txt does not allow reading {shown(url)}. "
                "Use another source, or ask for this URL yourself.",
                "robots",
            )

    async def _load(self, file: httpx2.URL) -> _Rules:
        visit = Visit([file])

        async def check_hop(url: httpx2.URL) -> None:
            if url != file:
                check_domains(str(url), self._domains)

        try:
            body = (await self._downloader.download(visit, check_hop, _read)).body
        except ReadError as error:
            if _leaves_rules_unknown(error, visit.status):
                raise
            body = b""
        text = body.decode("utf-8-sig", "replace")
        return _Rules(await asyncio.to_thread(Protego.parse, text), len(body))


def _leaves_rules_unknown(error: ReadError, status: int | None) -> bool:
    """A site that is down or busy may have rules. One that shows us no file has none."""
    if status is None or error.cause == "network":
        return error.cause != "refused"
    return status == 429 or status // 100 == 5


async def _read(response: httpx2.Response) -> bytes:
    body = await read_start(response, MAX_ROBOTS_BYTES)
    # A line that the limit cut short is dropped: its path would match more than was meant.
    return body.rpartition(b"\n")[0] if len(body) == MAX_ROBOTS_BYTES else body
