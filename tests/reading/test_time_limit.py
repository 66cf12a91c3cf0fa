"""A read's time limit belongs to the read alone."""

import asyncio

from pi_web_research import Document, Provider, Researcher, Settings


async def test_a_task_that_a_read_started_can_parse_after_the_read_has_ended():
    read_is_over, tasks = asyncio.Event(), []
    page = Document("wiki:tern", b"<p>A tern can weigh 4 kg.</p>", "text/html")

    class Prefetching(Provider):
        name = "wiki"

        async def open(self, url, connection):
            async def parse_later():
                await read_is_over.wait()
                return await connection.parse(page)

            tasks.append(asyncio.create_task(parse_later()))
            return Document(url, b"The first page.", "text/plain")

    async with Researcher(settings=Settings.isolated(providers=[Prefetching()])) as researcher:
        await researcher.read("wiki:index")
        read_is_over.set()
        assert "4 kg" in (await tasks[0]).text
