"""All that a researcher does with its providers, on one object."""

from pi_web_research.search.pool import ProviderPool, open_local, read_hosted
from pi_web_research.search.searcher import Searcher


async def no_parsing(document):
    raise AssertionError("nothing here should be parsed")


class Providers(ProviderPool):
    def __init__(self, settings, parse=no_parsing):
        super().__init__(settings, parse)
        self.search = Searcher(self).search

    async def open(self, url):
        return await open_local(self, url, None)

    async def read_hosted(self, url, meter=None):
        return await read_hosted(self, url, meter)

    async def crawl(self, *arguments):
        return await (await self.able_to("crawl")).crawl(*arguments)

    async def site_map(self, *arguments):
        return await (await self.able_to("site_map")).site_map(*arguments)

    async def research(self, question):
        return await (await self.able_to("research")).research(question)
