"""What each site's robots.txt lets us read, after RFC 9309."""

import asyncio
import re
from dataclasses import dataclass, replace

import httpx2
from protego import Protego

from pi_web_research.concurrency.cache import Cache
from pi_web_research.net.clients import PRODUCT
from pi_web_research.net.responses import read_start
from pi_web_research.reading.fetching.download import Downloader
from pi_web_research.reading.fetching.fetcher import ReadRules, Visit
from pi_web_research.reading.time_limit import time_limit, uncounted
from pi_web_research.types.errors import ReadError
from pi_web_research.types.urls import DomainRules, shown

# The RFC asks a client to read at least this much.
MAX_ROBOTS_BYTES = 500 * 1024
# Room for the text of a thousand ordinary files. Their parsed rules take about ten times that.
CACHE_BYTES = 4 * 2**20
ENTRY_BYTES = 1024

# The RFC matches a whole product token, but Protego also applies a group for `pi` or `pi-web` to
# us. So our group is renamed to something that no token is a prefix of.
_OUR_GROUP = re.compile(rf"\s*user[- ]?agent[\s:]+{PRODUCT}(?![\w-])", re.IGNORECASE)
_ALIAS = "<us>"
# Protego lets any other record, such as `Crawl-delay`, end a group, which the RFC forbids (2.2.4).
# So it is given only these records, in the spellings that it accepts.
_GROUP_RECORD = re.compile(r"(?i)\s*(?:user[- ]?agent|allow|di[as]{2,3}l{1,2}[oa]w)[\s:]")
# Protego takes `Allow: /d/index.html` to allow `/d/` too, unless the rule ends in a wildcard.
_ALLOWED_INDEX = re.compile(r"(?i:\s*allow)[\s:][^#]*/index\.html(?=\s*(?:#|$))")


@dataclass(frozen=True)
class _RobotsFile:
    parsed: Protego
    size: int


class Robots:
    """Fetches each origin's robots.txt once, as it would a page."""

    def __init__(self, downloader: Downloader, domains: DomainRules, timeout: float) -> None:
        self._downloader = downloader
        self._domains = domains
        self._timeout = timeout
        self._rules: Cache[_RobotsFile] = Cache(CACHE_BYTES, weigh=lambda r: r.size + ENTRY_BYTES)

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

    async def _load(self, file: httpx2.URL) -> _RobotsFile:
        # The file's own host has been checked, and may be GitHub's host for raw files, which
        # counts as github.com. A redirect to any other host is held to the domain lists.
        allowed = self._domains.allowed and (*self._domains.allowed, file.raw_host.decode())
        visit = Visit([file], ReadRules(replace(self._domains, allowed=allowed)))
        try:
            async with time_limit(self._timeout):
                body = (await self._downloader.fetch(visit, _read)).body
        except ReadError as error:
            if _leaves_rules_unknown(error, visit.status):
                raise
            body = b""
        return _RobotsFile(await asyncio.to_thread(_parse, body), len(body))


def _parse(body: bytes) -> Protego:
    lines = body.decode("utf-8-sig", "replace").splitlines()
    return Protego.parse("\n".join(map(_for_protego, filter(_GROUP_RECORD.match, lines))))


def _for_protego(record: str) -> str:
    """The record, written so that Protego reads it as the RFC does."""
    if _OUR_GROUP.match(record):
        return f"User-agent: {_ALIAS}"
    return f"{index[0]}*" if (index := _ALLOWED_INDEX.match(record)) else record


def _leaves_rules_unknown(error: ReadError, status: int | None) -> bool:
    """True when the site is down or busy. A 404 or a 403 means that it has no rules (2.3.1)."""
    if status is None or error.cause == "network":
        return error.cause != "refused"
    return status == 429 or status // 100 == 5


async def _read(response: httpx2.Response) -> bytes:
    body = await read_start(response, MAX_ROBOTS_BYTES)
    # A line that the limit cut short is dropped: its path would match more than was meant.
    return body.rpartition(b"\n")[0] if len(body) == MAX_ROBOTS_BYTES else body
