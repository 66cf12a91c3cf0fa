"""What every way of fetching a page shares: its interface, and the state of one read.

To add a way, subclass `Fetcher` in a file of its own, and add it to the list in `Reader.__init__`.
The reader then gives it a time limit, parses and caches what it returns, and closes it.
`hosted_readers.py` is the shortest example.
"""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

import httpx2

from pi_web_research.reading.fetching.locations import check_domains, raw_file
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import Document, Meter, Page
from pi_web_research.types.urls import DomainRules, shown

# A DOI link takes about five to get through a publisher's cookie checks.
MAX_REDIRECTS = 10


@dataclass(frozen=True)
class ReadRules:
    """Which addresses one read may request, and whom it may tell of them."""

    domains: DomainRules
    check_robots: Callable[[httpx2.URL], Awaitable[None]] | None = None
    """`None` when robots.txt does not apply, as for a URL that the user gave."""
    use_hosted: bool = False

    async def check(self, url: httpx2.URL) -> None:
        """Raise `ReadError` unless both the domain lists and robots.txt allow the URL."""
        self.check_domains(url)
        if self.check_robots:
            await self.check_robots(raw_file(url) or url)

    def check_domains(self, url: httpx2.URL) -> None:
        """Raise `ReadError` unless the domain lists allow the URL."""
        check_domains(str(url), self.domains)
        if raw := raw_file(url):
            # Allowing github.com allows its raw files too, unless their host is blocked.
            check_domains(str(raw), DomainRules(self.domains.blocked))


@dataclass
class Visit:
    """One read of a web address. Each fetcher sees what the earlier ones found out."""

    hops: list[httpx2.URL]
    """The address that was asked for, then each one that it led to."""
    rules: ReadRules
    meter: Meter | None = None
    """Pays for a hosted read."""
    page: Page | None = None
    """The best page so far. Parts of it may still need scripts."""
    error: ReadError | None = None
    """Why there is no page so far."""
    gap: str | None = None
    """Set by a fetcher whose document may lack something: a sentence that says what and why."""
    cookies: httpx2.Cookies = field(default_factory=httpx2.Cookies)
    """Some sites redirect until their cookie comes back. It goes no further than this visit."""
    requested: bool = False
    """Whether the last hop passed the rules, so that we tried to request it."""
    status: int | None = None
    """The HTTP status of the last hop, once it has answered."""
    is_html: bool = False
    """Whether the last hop answered with HTML."""
    throttled: bool = False
    """Whether a site told this visit to slow down."""
    script_page: httpx2.URL | None = None
    """The first hop that needed JavaScript. It may have led on to a "turn JavaScript on" page."""

    @property
    def url(self) -> httpx2.URL:
        """The last hop."""
        return self.hops[-1]

    @property
    def is_welcome(self) -> bool:
        """Whether no site has refused or throttled us. If one has, a second try would evade it."""
        return self.requested and not self.throttled and (self.status or 200) < 300

    def follow(self, target: httpx2.URL) -> None:
        """Make the target the last hop. Raises `ReadError` when there are too many."""
        if len(self.hops) > MAX_REDIRECTS:
            raise ReadError(
                f"{shown(self.hops[0])} redirects more than {MAX_REDIRECTS} times. "
                "Use another source.",
                "server",
            )
        self.hops.append(target)
        self.requested, self.status = False, None

    def return_to_script_page(self) -> None:
        """Go back to the page that needed JavaScript, if following it led to no text."""
        if not self.page and self.script_page and self.script_page != self.url:
            self.hops.append(self.script_page)


class Fetcher(ABC):
    """A way to get a page's bytes. The reader tries each in turn, with a time limit for each."""

    is_first_hand: bool = True
    """Whether the bytes come straight from the site. If they come through someone else, the
    reader follows no redirect in them, and ignores a failure, which says nothing of the page."""

    @abstractmethod
    def is_needed(self, visit: Visit) -> bool:
        """Whether to try this way, given the `page` or the `error` that earlier ones left."""

    @abstractmethod
    async def fetch(self, visit: Visit) -> Document:
        """The document at `visit.url`, or a `ReadError`. Each request must pass `visit.rules`."""

    async def aclose(self) -> None:  # noqa: B027
        """Release whatever the fetcher holds."""
