"""Pages and passages made from Markdown, by the real parser."""

from dataclasses import replace

from pi_web_research.reading.parsing.extract import Extract, page_of
from pi_web_research.reading.parsing.markdown_source import markdown_blocks

URL = "https://a.test/"


def markdown_page(markdown, title="", url=URL):
    page = page_of(url, Extract(blocks=markdown_blocks(markdown, url)))
    return replace(page, title=title)


def passages_in(markdown):
    return markdown_page(markdown).passages
