"""A text to verify, in whichever format it came, as Markdown that knows where each line was."""

import json
import re
from bisect import bisect
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

from pi_web_research.answer.markers import SOURCES_HEADING
from pi_web_research.drafts.notes import Footnotes, Line, Position
from pi_web_research.reading.parsing import formats
from pi_web_research.reading.parsing.extract import Extract
from pi_web_research.reading.parsing.grid import read_csv
from pi_web_research.reading.parsing.parse import decoded, read_binary
from pi_web_research.reading.passages.markdown import write
from pi_web_research.text.cleaning import one_line
from pi_web_research.text.tables import TableError
from pi_web_research.types.blocks import (
    Block,
    Code,
    Heading,
    Item,
    Prose,
    Table,
    Text,
    joined,
    plain_text,
    with_texts,
)
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import Document
from pi_web_research.types.report import Statement
from pi_web_research.types.urls import DRAFT_SCHEME, is_http

_JSON_STRING = re.compile(r'"(?:[^"\\\n]++|\\.)*+"')
_INDENTATION = re.compile(r"(?m)^[^\S\n]++")
_NOTE_NUMBER = re.compile(r"\^?(?:\d{1,3}|[ivx]+)\.?|\[\d{1,3}\]")
_TAG = re.compile(r"<[^<>]*+>")
_OPENING_CHARS = 60
# A statement is sought in an HTML file by its first words, within this many characters of the last.
_WORDS_TO_FIND, _LONGEST_GAP = 3, 2_000


@dataclass(frozen=True)
class Draft:
    """A text to verify."""

    markdown: str
    positions: Sequence[Position] = ()
    """Where each line of `markdown` was in the file. Empty if the file's lines are its own."""
    warnings: Sequence[str] = ()
    """What the file holds that is not in `markdown`."""
    title: str = ""
    address: str | None = None
    """The URL that its relative links start from."""
    html_text: str = ""
    """An HTML file without its tags. `positions` has only the line on which each block starts."""

    def located(self, statements: Sequence[Statement]) -> Iterator[Statement]:
        """The statements with their positions in the file, and not their lines of `markdown`."""
        text, done = self.html_text, 0
        starts = [0, *(end.end() for end in re.finditer("\n", text))]
        for statement in statements:
            if not (self.positions and statement.line):
                yield statement
                continue
            position = self.positions[statement.line - 1]
            if text and position.line:
                done = max(done, starts[min(position.line, len(starts)) - 1])
                words = r"\W+".join(re.findall(r"\w+", statement.text)[:_WORDS_TO_FIND])
                if found := re.compile(rf"\b{words}\b").search(text, done, done + _LONGEST_GAP):
                    position, done = Position(line=bisect(starts, found.start())), found.end()
            yield statement.model_copy(update=position._asdict())


def draft_of(document: Document) -> Draft:
    """All of the document, with nothing masked. Raises `ReadError`. It runs as a parser does."""
    is_on_a_site = is_http(document.url)
    as_draft = replace(document, url=DRAFT_SCHEME + document.url.removeprefix(DRAFT_SCHEME))
    if formats.is_binary_document(document.body):
        return _from_blocks(read_binary(as_draft), has_lines=False)
    kind, source = decoded(document)
    name = re.split("[?#]", document.url)[0].lower()
    if kind == "html":
        from pi_web_research.reading.parsing.html import read_html_draft

        draft = _from_blocks(read_html_draft(source, is_on_a_site=is_on_a_site), has_lines=True)
        text = _TAG.sub(lambda tag: "\n" * tag[0].count("\n") or " ", source)
        return replace(draft, html_text=text)
    if name.endswith(tuple(formats.NOTEBOOK_SUFFIXES)):
        return _from_notebook(source, document.url)
    if name.endswith(tuple(formats.TABLE_SUFFIXES)):
        try:
            return _from_blocks(read_csv(source), has_lines=False)
        except TableError as error:
            raise ReadError(f"{document.url} is no table that can be read. {error}") from None
    # People indent the paragraphs of a plain text, which Markdown would take for code.
    return Draft(_INDENTATION.sub("", source) if name.endswith(".txt") else source)


def _from_lines(paragraphs: Sequence[Sequence[Line]], warnings: Sequence[str] = ()) -> Draft:
    lines = [line for each in paragraphs if each for line in (*each, each[-1]._replace(text=""))]
    text = "\n".join(line.text.replace("\r", " ") for line in lines)
    return Draft(text, [line.position for line in lines], warnings)


def _from_blocks(extract: Extract, *, has_lines: bool) -> Draft:
    blocks, left_out = _without_margins(list(_with_notes_as_prose(extract.blocks)))
    # A typewritten page, or a text file that a word processor saved, is all one listing.
    is_typewritten = all(isinstance(block, Code) for block in blocks)
    footnotes, numbers = Footnotes(), count(1)
    paragraphs = []
    for block in blocks:
        if isinstance(block, Code) and is_typewritten:
            markdown = _INDENTATION.sub("", block.source)
        else:
            marked = with_texts(block, lambda text: footnotes.marked(_without_emphasis(text)))
            markdown = write([replace(marked, depth=0, quoted=False)])
        paragraphs.append(list(_lines(block, markdown, numbers, has_lines=has_lines)))
    warnings = [extract.notice] if extract.notice else []
    if left_out:
        opening = one_line(plain_text(left_out), _OPENING_CHARS)
        warnings.append(
            "What stands outside the text, such as menus, headers, footers and comments, was not "
            f"checked. It starts with “{opening}”"
        )
    return _from_lines(footnotes.tied(paragraphs), warnings)


def _with_notes_as_prose(blocks: Sequence[Block]) -> Iterator[Block]:
    """In a PDF, notes whose numbers hang in the margin look like a table of two columns."""
    for block in blocks:
        rows = []
        if isinstance(block, Table) and block.place.page:
            rows = [row for row in (block.header, *block.rows) if row]
        if rows and all(len(row) == 2 and _NOTE_NUMBER.fullmatch(row[0].plain) for row in rows):
            yield from (Prose(joined(row, " "), place=block.place) for row in rows)
        else:
            yield block


def _without_margins(blocks: Sequence[Block]) -> tuple[list[Block], list[Block]]:
    """The text's own blocks and the others. A list of sources is its own, even in a footer."""
    own: list[Block] = []
    others: list[Block] = []
    is_under_sources = False
    for block in blocks:
        if not (words := plain_text([block]).strip()):
            continue
        if isinstance(block, Heading) or not block.marginal:
            is_under_sources = bool(re.fullmatch(f"{SOURCES_HEADING}:?", words))
        is_numbered = isinstance(block, Item) and block.number is not None
        is_source = is_under_sources or (is_numbered and "://" in write([block]))
        (others if block.marginal and not is_source else own).append(block)
    return own, others


def _without_emphasis(text: Text) -> Text:
    """Its marks would only clutter a statement. A line that is all bold may be a heading."""
    whole = (0, len(text.plain), "strong", "")
    spans = (s for s in text.spans if s.style not in ("strong", "emphasis") or s == whole)
    return Text(text.plain, tuple(spans))


def _lines(
    block: Block, markdown: str, paragraphs: Iterator[int], *, has_lines: bool
) -> Iterator[Line]:
    """Each row of a table counts as a paragraph."""
    page = block.place.page or block.place.slide
    position = Position(page=page) if page else Position(line=block.place.line)
    is_counted = not (page or has_lines)
    for index, text in enumerate(markdown.split("\n")):
        is_row = isinstance(block, Table) and (index > 1 or (index == 0 and bool(block.header)))
        if is_counted and (is_row or not (index or isinstance(block, Table))):
            position = Position(paragraph=next(paragraphs))
        yield Line(text, position)


def _from_notebook(source: str, url: str) -> Draft:
    """Its Markdown, in cells and in their outputs, with the lines that it has in the file."""
    cells: list[list[str]] = []
    try:
        for cell in json.loads(source)["cells"]:
            shown = (each.get("data", {}).get("text/markdown") for each in cell.get("outputs", ()))
            texts = [cell["source"] if cell["cell_type"] == "markdown" else None, *shown]
            cells += [[text] if isinstance(text, str) else text for text in texts if text]
        lines_of: defaultdict[str, deque[int]] = defaultdict(deque)
        for number, line in enumerate(source.split("\n"), 1):
            for string in _JSON_STRING.findall(line):
                lines_of[json.loads(string)].append(number)
        parts = [[(part, lines_of[part].popleft()) for part in cell] for cell in cells]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ReadError(
            f"{url} is a broken notebook, or one from before 2015. Try another copy."
        ) from None
    return _from_lines(
        [
            [Line(text, Position(line=n)) for part, n in cell for text in part.splitlines()]
            for cell in parts
        ]
    )
