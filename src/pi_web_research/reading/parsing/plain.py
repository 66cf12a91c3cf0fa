"""Plain text and source code."""

import re
from collections.abc import Iterator

from pi_web_research.reading.parsing.extract import Extract
from pi_web_research.reading.parsing.hrefs import resolve
from pi_web_research.types.blocks import Block, Code, Heading, Place, Prose, Text, joined
from pi_web_research.types.urls import find_urls

# The few marks that plain text shares with Markdown and reStructuredText, or else a paragraph.
_BLOCK = re.compile(
    r"^(?:(?P<fence>```++)(?P<language>[^`\n]*+)\n(?P<code>(?s:.*?))\n?(?:^(?P=fence) *$|\Z)"
    r"|(?P<hashes>#{1,6}) ++(?P<title>.++)"
    r"|(?:[=~*#-]{3,}+\n)?(?P<underlined>[^\w\n]*+\w.*+)\n(?P<rule>[=~*#^-])(?P=rule){2,}+ *$"
    r"|[^\S\n]*+.++(?:\n(?!```)[^\S\n]*+.++)*+)",
    re.MULTILINE,
)
_BACKTICKED = re.compile(r"(?<!`)``?([^`\n]++)``?(?!`)")


def read_code(source: str, language: str) -> Extract:
    """The file as one listing."""
    code = source.lstrip("\n")
    place = Place(line=len(source) - len(code) + 1)
    return Extract(blocks=(Code(code, language, place=place),))


def read_text(source: str, url: str) -> Extract:
    """Paragraphs with their lines as they are. The addresses in them may be followed."""
    found = (resolve(url, link) for link in find_urls(source) if link.startswith("http"))
    blocks = tuple(_blocks(source.replace("\xa0", " ")))
    return Extract(blocks=blocks, links=tuple(dict.fromkeys(filter(None, found))))


def _blocks(source: str) -> Iterator[Block]:
    line, counted = 1, 0
    levels: dict[str, int] = {}  # Each kind of underline is a level, in the order of first use.
    for found in _BLOCK.finditer(source):
        line += source.count("\n", counted, found.start())
        counted, place = found.start(), Place(line=line)
        if found["fence"]:
            yield Code(found["code"], found["language"].strip(), place=place)
        elif found["hashes"]:
            yield Heading(_text(found["title"].strip()), len(found["hashes"]), place=place)
        elif found["rule"]:
            level = levels.setdefault(found["rule"], len(levels) + 1)
            yield Heading(_text(found["underlined"].strip()), level, place=place)
        else:
            yield Prose(_text(found[0]), place=place)


def _text(words: str) -> Text:
    parts = enumerate(_BACKTICKED.split(words))
    return joined(Text(part).styled("code") if index % 2 else part for index, part in parts)
