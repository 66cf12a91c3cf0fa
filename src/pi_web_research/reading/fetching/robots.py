"""What each site's robots.txt lets us read, after RFC 9309."""

import asyncio
import re
from dataclasses import dataclass

import httpx2
from protego import Protego

from pi_web_research.concurrency.cache import Cache
from pi_web_research.net.bounds import read_start
from pi_web_research.net.identity import PRODUCT
from pi_web_research.reading.fetching.download import Downloader, Visit
from pi_web_research.reading.fetching.locations import check_domains
from pi_web_research.reading.time_limit import time_limit, uncounted
from pi_web_research.types.errors import ReadError
from pi_web_research.types.urls import DomainRules, shown

# As much as the RFC has a client read.
MAX_ROBOTS_BYTES = 500 * 1024
# Of text; parsed rules take about ten times that. Room for a thousand ordinary files.
CACHE_BYTES = 4 * 2**20
ENTRY_BYTES = 1024

# The RFC matches a whole product token, but Protego also applies a group for `pi` or `pi-web` to
# us. So our group is renamed to something that no token is a prefix of.
_OUR_GROUP = re.compile(rf"\s*user[- ]?agent[\s:]+{PRODUCT}(?![\w-])", re.IGNORECASE)
_ALIAS = "<us>"


@dataclass(frozen=True)
class _Rules:
    parsed: Protego
    size: int


class Robots:
    """Fetches each origin's robots.txt once, as it would a page."""

    def __init__(self, downloader: Downloader, domains: DomainRules, timeout: float) -> None:
        self._downloader = downloader
        self._domains = domains
        self._timeout = timeout
        self._rules: Cache[_Rules] = Cache(CACHE_BYTES, weigh=lambda r: r.size + ENTRY_BYTES)

    async def check(self, url: httpx2.URL) -> None:
        """Raise `ReadError` unless the site lets us read the URL."""
        file = url.join("/robots.txt")
        # Many reads may share this download, so it has a time limit of its own.
        with uncounted():
            rules = await self._rules.get(file, lambda: self._load(file))
        if not rules.parsed.can_fetch(str(url), _ALIAS):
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
            async with time_limit(self._timeout):
                body = (await self._downloader.download(visit, check_hop, _read)).body
        except ReadError as error:
            if _leaves_rules_unknown(error, visit.status):
                raise
            body = b""
        return _Rules(await asyncio.to_thread(_parse, body), len(body))


def _parse(body: bytes) -> Protego:
    lines = body.decode("utf-8-sig", "replace").splitlines()
    return Protego.parse(
        "\n".join(f"User-agent: {_ALIAS}" if _OUR_GROUP.match(line) else line for line in lines)
    )


def _leaves_rules_unknown(error: ReadError, status: int | None) -> bool:
    """A site that is down or busy may have rules. One that shows us no file has none."""
    if status is None or error.cause == "network":
        return error.cause != "refused"
    return status == 429 or status // 100 == 5


async def _read(response: httpx2.Response) -> bytes:
    body = await read_start(response, MAX_ROBOTS_BYTES)
    # A line that the limit cut short is dropped: its path would match more than was meant.
    return body.rpartition(b"\n")[0] if len(body) == MAX_ROBOTS_BYTES else body
