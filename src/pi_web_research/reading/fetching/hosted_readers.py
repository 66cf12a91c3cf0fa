"""The last way to fetch a page: asking a service, such as Jina, to read it for us."""

from collections.abc import Awaitable, Callable

from pi_web_research.net.connections import Connections
from pi_web_research.reading.fetching.download import Downloader
from pi_web_research.reading.fetching.fetcher import Fetcher, Visit
from pi_web_research.reading.fetching.locations import check_domains, web_url
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import Document, Meter

ReadHosted = Callable[[str, Meter | None], Awaitable[Document | None]]
"""Has a service read the page at a URL, and gives `None` when none can."""


class HostedReaders(Fetcher):
    """Fetches public pages that need JavaScript or timed out."""

    is_first_hand = False

    def __init__(self, read: ReadHosted, connections: Connections, downloader: Downloader) -> None:
        self._read = read
        self._connections = connections
        self._downloader = downloader

    def is_needed(self, visit: Visit) -> bool:
        return (
            visit.rules.use_hosted
            and visit.error is not None
            and visit.error.cause in ("needs_script", "timeout")
            and visit.is_welcome
            and not self._downloader.is_paused(visit.url)
        )

    async def fetch(self, visit: Visit) -> Document:
        for hop in visit.hops:
            if not await self._connections.may_share(hop):
                raise ReadError("A private address is not given to a hosted reader.", "refused")
        if not (document := await self._read(str(visit.url), visit.meter)):
            raise ReadError("No hosted reader could read the page.")
        check_domains(str(web_url(document.url)), visit.rules.domains)
        return document
