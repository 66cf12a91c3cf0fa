"""Jupyter notebooks."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pi_web_research.reading.parsing.extract import Extract
from pi_web_research.reading.parsing.html import read_fragment
from pi_web_research.reading.parsing.markdown_source import markdown_blocks
from pi_web_research.types.blocks import Block, Code, Heading, Place


def read_notebook(source: str, url: str) -> Extract | None:
    """The cells, each with its saved output. `None` if this is no notebook of the usual format."""
    try:
        notebook = json.loads(source)
        if not notebook["nbformat"]:
            return None
        about = notebook.get("metadata", {})
        language = about.get("language_info", {}).get("name") or ""
        found = [block for cell in notebook["cells"] for block in _cell(cell, language, url)]
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
    # A line in a cell is no line of the file.
    blocks = tuple(replace(block, place=Place()) for block in found)
    title = next((block.text.plain for block in blocks if isinstance(block, Heading)), "")
    return Extract(blocks=blocks, title=title)


def _cell(cell: dict[str, Any], language: str, url: str) -> Iterator[Block]:
    source = _text(cell["source"])
    if cell["cell_type"] == "markdown":
        yield from markdown_blocks(source, url)
    else:
        yield Code(source, language if cell["cell_type"] == "code" else "")
    for output in cell.get("outputs", ()):
        data = output.get("data", {})
        if "text/markdown" in data:
            yield from markdown_blocks(_text(data["text/markdown"]), url)
        elif "text/html" in data and (shown := read_fragment(_text(data["text/html"]), url).blocks):
            yield from shown
        elif "ename" in output:
            yield Code(f"{output['ename']}: {output['evalue']}", "output")
        elif not any(kind.startswith("image/") for kind in data):  # Its text only names the image.
            yield Code(_text(output.get("text") or data.get("text/plain", "")), "output")


def _text(lines: str | list[str]) -> str:
    return "".join(lines).strip("\n")
