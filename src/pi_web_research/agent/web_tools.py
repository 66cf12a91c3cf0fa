"""`WebTools`: searching and fetching in the agent's own context, with no subagent."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic_ai import FunctionToolset, ModelRetry, RunContext, Tool, ToolDefinition, ToolFailed

from pi_web_research.agent.allowance import Briefing, parent_of
from pi_web_research.agent.researchers import WithResearcher
from pi_web_research.config.settings import Settings
from pi_web_research.funnel.sites import domain_rules
from pi_web_research.researcher import Researcher
from pi_web_research.run.prompts import framed
from pi_web_research.search.provider import ProviderError
from pi_web_research.search.selection import ProviderStatus
from pi_web_research.text.cleaning import without_controls
from pi_web_research.text.overflow import fit
from pi_web_research.types.errors import ReadError, UsageError
from pi_web_research.types.request import parse_request

# About 12,000 tokens: a long article whole, and not a manual.
_MAX_BYTES, _MAX_LINES = 50 * 1024, 2_000
# The ability that a provider must have for each tool to be offered.
_NEEDS = {"web_crawl": "crawl", "web_site_map": "site_map", "web_hosted_research": "research"}


@dataclass(kw_only=True)
class WebTools(WithResearcher):
    """Gives an agent `web_search` and `web_fetch`, and more where a provider can do more.

    Pages enter the agent's own context, and no citation is checked: prefer `WebResearch`.
    `settings` and `researcher` are as they are there.
    """

    id: str | None = "web_tools"

    @classmethod
    def from_spec(cls, *, settings: dict[str, Any] | None = None, **more: Any) -> "WebTools":
        """From an agent spec, where `settings` is a mapping."""
        return cls(settings=Settings(**settings) if settings else None, **more)

    def get_toolset(self) -> FunctionToolset[Any]:
        functions: list[Callable[..., Awaitable[str]]] = [
            self.web_search,
            self.web_fetch,
            self.web_crawl,
            self.web_site_map,
            self.web_hosted_research,
        ]
        tools = [Tool(function, prepare=self._prepare) for function in functions]
        return FunctionToolset(tools, id=self.id)

    async def web_search(
        self,
        ctx: RunContext[Any],
        query: str,
        provider: str | None = None,
        vertical: str | None = None,
        recent: bool = False,
        domains: list[str] | None = None,
    ) -> str:
        """Search the web. Results are labelled with their kind of site and their providers.

        Args:
            query: What to search for.
            provider: Ask this provider alone; by default all are asked.
            vertical: A kind of search that a provider offers.
            recent: Only results of the last month.
            domains: Only results from these sites.
        """

        async def search(researcher: Researcher) -> str:
            active = [status.name for status in await researcher.services.providers.active()]
            if provider and provider.lower() not in active:
                raise UsageError(f"There is no provider {provider!r}. Use {', '.join(active)}.")
            request = parse_request(query, recent=recent, domains=domains)
            parent = parent_of(ctx, Briefing())
            listing = await researcher.search(
                request, parent=parent, provider=provider, vertical=vertical
            )
            if listing.failure:
                raise ToolFailed(listing.text)
            return listing.text

        return await self._answer(ctx, search)

    async def web_fetch(self, ctx: RunContext[Any], url: str, query: str | None = None) -> str:
        """Read a web page or a PDF as Markdown.

        Args:
            url: The page's address.
            query: Return only the passages that best match this, which saves context.
        """

        async def fetch(researcher: Researcher) -> str:
            page = await researcher.read(url, query=query)
            return f"{page.header}\n\n{page.text}"

        return await self._answer(ctx, fetch)

    async def web_crawl(self, ctx: RunContext[Any], url: str, instructions: str = "") -> str:
        """Read several pages of a site, from `url` on. `instructions` say which ones."""

        async def crawl(researcher: Researcher) -> str:
            await _admit(researcher, url)
            rules = domain_rules(researcher.settings)
            client = await researcher.services.providers.able_to("crawl")
            pages = await client.crawl(url, instructions)
            return "\n\n".join(f"{p.header}\n\n{p.text}" for p in pages if not rules.refusal(p.url))

        return await self._answer(ctx, crawl)

    async def web_site_map(self, ctx: RunContext[Any], url: str, instructions: str = "") -> str:
        """List a site's addresses, from `url` on. `instructions` say which ones."""

        async def site_map(researcher: Researcher) -> str:
            await _admit(researcher, url)
            rules = domain_rules(researcher.settings)
            client = await researcher.services.providers.able_to("site_map")
            found = await client.site_map(url, instructions)
            return "\n".join(address for address in found if not rules.refusal(address))

        return await self._answer(ctx, site_map)

    async def web_hosted_research(self, ctx: RunContext[Any], question: str) -> str:
        """Have the search service write a report. It is slow, and its citations are unchecked."""

        async def research(researcher: Researcher) -> str:
            client = await researcher.services.providers.able_to("research")
            return await client.research(question)

        return await self._answer(ctx, research)

    async def _prepare(self, ctx: RunContext[Any], tool: ToolDefinition) -> ToolDefinition | None:
        async with self.source().for_call(ctx) as researcher:
            active = await researcher.services.providers.active()
        if tool.name == "web_search":
            return replace(tool, description=f"{tool.description}\n{_providers(active)}")
        needed = _NEEDS.get(tool.name)
        return tool if not needed or any(needed in s.abilities for s in active) else None

    async def _answer(
        self, ctx: RunContext[Any], work: Callable[[Researcher], Awaitable[str]]
    ) -> str:
        async with self.source().for_call(ctx) as researcher:
            try:
                text = await work(researcher)
            except UsageError as error:
                raise ModelRetry(str(error)) from None
            except (ReadError, ProviderError) as error:
                raise ToolFailed(str(error)) from None
        fitted = await fit(without_controls(text), max_bytes=_MAX_BYTES, max_lines=_MAX_LINES)
        if not fitted.truncated:
            return framed(fitted.text)
        whole = f" The whole is in {fitted.path}" if fitted.path else ""
        return f"{framed(fitted.text)}\nThe output was cut.{whole}"


async def _admit(researcher: Researcher, url: str) -> None:
    """A service may be told only of a URL that is public and within the domain lists."""
    if refusal := domain_rules(researcher.settings).refusal(url):
        raise ReadError(f"Refused {url}: {refusal}.", "refused")
    if not await researcher.services.reader.is_public(url):
        raise ReadError(f"Refused {url}: only public HTTP(S) addresses go to a service.", "refused")


def _providers(active: Sequence[ProviderStatus]) -> str:
    lines = ["Providers:"]
    for provider in (status.provider for status in active if "search" in status.abilities):
        verticals = f" Verticals: {', '.join(provider.verticals)}." if provider.verticals else ""
        lines.append(f"- {provider.name}: {provider.hint}{verticals}")
    return "\n".join(lines)
