"""Of the main content's lines, the share that `read(url, query=line)` returns.

python -m benchmarks.findability DATA_FOLDER
"""

import argparse
import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

from lxml import etree

from benchmarks.score import holds, load, tokens
from pi_web_research import ReadError, Researcher, Settings

FEWEST_WORDS = 5  # A shorter line is a label, which nobody would ask for.
EVERY = 10


@contextmanager
def serving(rows: list[dict]) -> Iterator[str]:
    """A loopback server that has each page at its index."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            name = self.path[1:]
            self.send_response(200 if name.isdecimal() else 404)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(rows[int(name)]["html"].encode() if name.isdecimal() else b"")

        def log_message(self, *_: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


async def trials(rows: list[dict], every: int) -> AsyncIterator[tuple[int, str, bool, bool]]:
    """Each line asked for: its row, the line, whether the HTML has it, and whether a read does."""
    settings = Settings.isolated(allow_private=["127.0.0.1"], readers=[])
    with serving(rows) as site:
        async with Researcher(settings=settings) as researcher:
            for index, row in enumerate(rows):
                root = etree.HTML(row["html"].encode(), etree.HTMLParser(encoding="utf-8"))
                etree.strip_elements(root, "script", "style", etree.Comment, with_tail=False)
                source = "".join(tokens(" ".join(root.itertext())))
                lines = [s for s in row["text"].splitlines() if len(tokens(s)) >= FEWEST_WORDS]
                for line in lines[index % every :: every]:
                    try:
                        text = (await researcher.read(f"{site}/{index}", query=line)).text
                    except ReadError:
                        text = ""
                    yield index, line, "".join(tokens(line)) in source, holds(text, line)


async def findability(rows: list[dict], every: int = EVERY, *, misses: bool = False) -> str:
    """The measure, in a sentence. Some labelled lines were reworded, so that no page has them."""
    results = [result async for result in trials(rows, every)]
    on_page = [found for _, _, is_there, found in results if is_there]
    for index, line, is_there, found in results:
        if misses and is_there and not found:
            print(index, line[:150])
    return (
        f"Lines found: {sum(on_page) / len(on_page):.1%} of the {len(on_page)} that their page's"
        f" HTML has, and {sum(found for *_, found in results) / len(results):.1%}"
        f" of all {len(results)}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of extraction-wcxb.jsonl.gz")
    parser.add_argument("--every", type=int, default=EVERY, help="ask for one line in so many")
    parser.add_argument("--misses", action="store_true", help="print the lines that are not found")
    arguments = parser.parse_args()
    rows = list(load(arguments.data / "extraction-wcxb.jsonl.gz"))
    print(asyncio.run(findability(rows, arguments.every, misses=arguments.misses)))


if __name__ == "__main__":
    main()
