"""Time and memory of parsing as pages grow: python -m benchmarks.scaling

Each page is parsed in a fresh process, whose start-up and imports are counted.
"""

import argparse
import resource
import signal
import subprocess
import sys
import time
from functools import partial

from pi_web_research.reading.parsing.parse import parse
from pi_web_research.types.page import Document

URL = "https://example.test/page"
LAST = "The last line holds the answer."
SENTENCE = "Terns fly far, rest little, and come back to the same beach in most years. "
# A media type, what opens the page, the piece that is repeated, and what closes the page.
SHAPES = {
    "article": (
        "text/html",
        "<meta property=og:type content=article><article>",
        f"<h2>Terns</h2><p>{SENTENCE * 4}<a href=/more>More</a></p>",
        f"<p>{LAST}</p></article>",
    ),
    "table": (
        "text/html",
        "<table><tr><th>Bird<th>Note",
        f"<tr><td>Tern<td>{SENTENCE}",
        f"<tr><td>End<td>{LAST}</table>",
    ),
    "markdown": ("text/markdown", "", f"## Terns\n\n{SENTENCE * 4}[More](/more)\n\n", LAST),
    "json": ("application/json", "[", f'{{"id":1,"note":"{SENTENCE}"}},', f'"{LAST}"]'),
}
CASES = [
    *((shape, size) for shape in SHAPES for size in (10**6, 10**7)),
    ("nested", 1_000),
    ("nested", 10_000),
]


def build(shape: str, size: int) -> Document:
    """A page of `size` bytes, or one that is `size` elements deep."""
    if shape == "nested":
        html = f"<div>{SENTENCE}" * size + f"<p>{LAST}</p>" + "</div>" * size
        return Document(URL, html.encode(), "text/html")
    media, head, piece, tail = SHAPES[shape]
    return Document(URL, (head + piece * (size // len(piece)) + tail).encode(), media)


def measure(system: str, shape: str, size: int) -> str:
    """CPU seconds, peak memory, and whether the end of the page survived."""
    document = build(shape, size)
    if system == "ours":
        text = parse(document).text
    else:
        import trafilatura

        text = trafilatura.extract(document.body.decode(), output_format="markdown") or ""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    lost = "" if LAST in text else ", end lost"
    return f"{time.process_time():.1f} s, {megabytes:.0f} MB{lost}"


def in_fresh_process(system: str, shape: str, size: int, patience: int) -> str:
    if system != "ours" and shape in ("markdown", "json"):
        return "not read"
    command = [sys.executable, "-m", "benchmarks.scaling", "--one", system, shape, str(size)]
    limit = partial(resource.setrlimit, resource.RLIMIT_CPU, (patience, patience))
    done = subprocess.run(command, text=True, capture_output=True, preexec_fn=limit)
    if done.returncode in (-signal.SIGXCPU, -signal.SIGKILL):
        return f"stopped at {patience} s"
    return done.stdout.strip() or f"failed: {done.stderr.splitlines()[-1:]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patience", type=int, default=15, help="CPU seconds for one page")
    parser.add_argument("--one", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.one:
        system, shape, size = arguments.one
        print(measure(system, shape, int(size)))
        return
    print("| Page | pi-web-research | trafilatura |\n|---|---|---|")
    for shape, size in CASES:
        name = f"{size:,} deep" if shape == "nested" else f"{size // 10**6} MB"
        cells = (in_fresh_process(s, shape, size, arguments.patience) for s in ("ours", "peer"))
        print(f"| {shape}, {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
