"""A folder of documents, and researchers on it."""

import asyncio
import os
import time
from pathlib import Path

from pi_web_research.concurrency.processes import Worker
from pi_web_research.folder.entries import entries_of


class Folder:
    """`search` and `read` use one researcher, until `restart` stands in for a new process."""

    def __init__(self, path):
        self.path, self.researchers = path, []
        path.mkdir(parents=True)
        self.restart()

    def restart(self, **settings):
        # Imported here, since the indexing processes load this module for `obstructed`.
        from pi_web_research import Researcher, Settings

        self.researcher = Researcher("none", settings=Settings.isolated(docs=self.path, **settings))
        self.researchers.append(self.researcher)

    def write(self, name, content="An owl."):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    async def search(self, text):
        from pi_web_research.types.request import parse_request

        listing = await self.researcher.search(parse_request(text))
        self.warnings, self.failure = list(listing.warnings), listing.failure
        return listing.results

    async def found(self, text="owl"):
        return [result.url.removeprefix("docs:") for result in await self.search(text)]

    async def read(self, path):
        return await self.researcher.read(f"docs:{path}")

    async def aclose(self):
        await asyncio.gather(*(researcher.aclose() for researcher in self.researchers))


def obstructed(files):
    """Indexing that dies on `crash.txt`, and waits at `slow.txt` until `.go` is beside it."""
    for file in files:
        if file.path == "crash.txt":
            os._exit(1)
        while file.path == "slow.txt" and not Path(file.real).with_name(".go").exists():
            time.sleep(0.01)
    return entries_of(files)


def obstruct(monkeypatch, elsewhere):
    """Index with `obstructed`, in new processes, which import nothing from the working folder."""
    from pi_web_research.folder import refresh
    from pi_web_research.reading.parsing import workers

    monkeypatch.chdir(elsewhere)
    monkeypatch.setattr(workers, "Worker", Worker)
    monkeypatch.setattr(refresh, "entries_of", obstructed)
    monkeypatch.setattr(refresh, "MAX_THREAD_BYTES", 0)
