"""What a search provider is, what it is handed, and how it says that it failed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from pi_web_research.config.settings import Settings
from pi_web_research.reading.parsing.extract import Parse
from pi_web_research.search.results import Query, SearchResult
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import Document, Page, ReadWeb

if TYPE_CHECKING:
    import httpx2

Ability = Literal["search", "read", "crawl", "site_map", "research"]
Fault = Literal[
    "key_refused",
    "out_of_quota",
    "rate_limited",
    "unreachable",
    "timed_out",
    "bad_reply",
    "failed",
]


class ProviderError(Exception):
    """A call to a provider failed. The message names the cause and, if there is one, the fix."""

    def __init__(
        self,
        message: str,
        fault: Fault = "failed",
        *,
        retry_after: float | None = None,
        response: "httpx2.Response | None" = None,
    ) -> None:
        super().__init__(message)
        self.fault: Fault = fault
        self.retry_after = retry_after
        self.response = response


async def _outside_open(url: str) -> Page:
    raise ReadError(f"{url} was not read: `read_web` works only in a provider's `open`.")


@dataclass(kw_only=True)
class Connection:
    """All that a provider needs for one call."""

    key: str = field(repr=False)
    """Empty when there is none."""
    base_url: str = field(repr=False)
    """The service's address, with no final slash."""
    http: "httpx2.AsyncClient" = field(repr=False)
    """Takes paths under `base_url`. It applies the proxy, the size bound and the retries, follows
    no redirect, and raises `ProviderError` for any status but 2xx."""
    settings: Settings = field(repr=False)
    parse: Parse = field(repr=False)
    """Turns a document into Markdown and passages."""
    read_web: ReadWeb = field(default=_outside_open, repr=False)
    """In `open`: reads any address under the address guard, the domain rules and robots.txt."""
    cost: float | None = None
    """Set this to the US dollars that the call cost, if the service says; 0 if it is free."""
    warnings: list[str] = field(default_factory=list)
    """Append a sentence that the report's reader should see."""


class Provider:
    """A place to search. Set `name`, override the declarations that differ, and write `search`.

    It is constructed with no arguments, and that does no I/O.
    """

    name: str
    """Lower case, as `PI_WEB_RESEARCH_PROVIDERS` spells it."""
    hint: str = ""
    """One sentence that tells a model what this provider is good for."""
    abilities: tuple[Ability, ...] = ("search",)
    """Each is the name of a method."""
    keyed_abilities: tuple[Ability, ...] = ()
    """What else it can do when it has a key."""
    verticals: tuple[str, ...] = ()
    """The values of `Query.vertical` that it takes, such as `news`."""
    priority: int = 50
    """The higher is asked first."""
    only_when_named: bool = False
    local: bool = False
    """It searches this machine and sends nothing away. It is then used offline, always waited for,
    and never cached."""

    key_variable: str | None = None
    needs_key: bool = False
    base_url: str = ""
    """The usual address, which `base_urls` or `url_variable` replaces."""
    url_variable: str | None = None
    """By default `NAME_BASE_URL`."""
    needs_url: bool = False

    timeout: float = 15.0
    """Seconds for one call, retries included."""
    max_query_chars: int = 400
    """Longer queries are shortened before `search` sees them."""
    goal_only: bool = False
    """Its query is the caller's goal, and nothing that a page could have shaped."""

    async def prepare(self, connection: Connection) -> None:
        """Runs before each call, and is not counted in its time: the place for a slow import."""

    async def search(self, query: Query, connection: Connection) -> Sequence[SearchResult]:
        """The results, best first. Any exception is reported, and harms no other provider."""
        raise NotImplementedError

    async def read(self, url: str, connection: Connection) -> Page:
        """As a hosted reader: the service's rendering of a public page, as Markdown."""
        raise NotImplementedError

    async def crawl(self, url: str, instructions: str, connection: Connection) -> Sequence[Page]:
        """The pages of a site, from `url` on. `instructions` may be empty."""
        raise NotImplementedError

    async def site_map(self, url: str, instructions: str, connection: Connection) -> Sequence[str]:
        """The addresses of a site, from `url` on. `instructions` may be empty."""
        raise NotImplementedError

    async def research(self, question: str, connection: Connection) -> str:
        """The service's own report on a question, as Markdown."""
        raise NotImplementedError

    async def open(self, url: str, connection: Connection) -> Document | Page | None:
        """A page that this provider holds itself, or `None`. A `ReadError` reaches the caller."""
        return None

    async def aclose(self) -> None:
        """Free what it holds. Not called on an instance that the settings were given."""
