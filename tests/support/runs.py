"""A run's searches and reads, with no model, on a web that a test lays out."""

import asyncio
from types import SimpleNamespace

from pi_web_research import Document, Page, Provider, SearchResult, Settings
from pi_web_research.concurrency.tasks import Turnstile
from pi_web_research.funnel.questions import Classification
from pi_web_research.funnel.results import ResultPool
from pi_web_research.reading.reader import Reader
from pi_web_research.run.budget import budget_for
from pi_web_research.run.log import RunLog
from pi_web_research.run.run import Run
from pi_web_research.run.spending import Allowance, Spending
from pi_web_research.search.pool import ProviderPool
from pi_web_research.search.searcher import Searcher
from pi_web_research.testing import FakeWeb
from pi_web_research.types.request import parse_request


class Index(Provider):
    """Gives the URLs listed for a query, with the query as their snippet."""

    name = "index"

    def __init__(self, results, cost=None):
        self.results, self.cost, self.queries = results, cost, []

    async def search(self, query, connection):
        self.queries.append(query)
        connection.cost = self.cost
        return [SearchResult(url, "Title", query.text) for url in self.results.get(query.text, ())]


class Sorter:
    """A classifier for which every page is docs, and the end of its URL is its category."""

    name, last_error = "sorter", None

    async def classify(self, _request, pages):
        return [Classification(tier="docs", category=page.url.rpartition("/")[2]) for page in pages]

    async def classify_page(self, _request, url, _title, _text):
        return "docs", url.rpartition("/")[2]


CRITERIA = [
    {"category": "study", "description": "Studies"},
    {"category": "advert", "description": "Adverts", "discard": True},
]


def page(url, title="", **more):
    return Page(url=url, title=title, text="Text.", **more)


async def run_maker():
    """The body of a fixture. In `pages`, `None` stalls; any other URL is not found."""
    made = []

    def make(
        goal="Terns",
        *,
        results=None,
        pages=None,
        cost=None,
        settings=None,
        classifier=None,
        **request,
    ):
        pages, told, index = pages or {}, [], Index(results or {}, cost)
        settings = Settings.isolated(providers=[index], **settings or {})

        async def local(url, _read_web):
            if url not in pages:
                return await FakeWeb({}).open(url, None)
            if pages[url] is None:
                await asyncio.Event().wait()
            return Document(pages[url].url, url.encode())

        async def parse(document):
            return pages[document.body.decode()]

        asked, budget = parse_request(goal, **request), budget_for("quick", settings)
        spending = Spending(Allowance().within(settings))
        log = RunLog([lambda progress: told.append((progress.stage, progress.message))])
        providers, reader = ProviderPool(settings, parse), Reader(settings, parse, local=local)
        searcher = Searcher(providers)
        run = Run(
            request=asked,
            settings=settings,
            services=SimpleNamespace(
                searcher=searcher, reader=reader, turnstile=Turnstile(), parsing=()
            ),
            budget=budget,
            log=log,
            spending=spending,
            given=asked.urls,
        )
        run.equip(ResultPool(asked, settings, classifier, log.funnel))
        made.extend([run, reader, providers])
        return SimpleNamespace(
            run=run,
            log=log,
            searches=run.searches,
            reads=run.reads,
            queries=index.queries,
            told=told,
        )

    yield make
    for part in made:
        await part.aclose()
