"""A full-text index of local documents, in any language."""

import sqlite3
import threading
from collections.abc import Collection
from urllib.parse import unquote

from pi_web_research.reading.parsing.markdown_source import read_markdown
from pi_web_research.search.providers.docs.folder import HTML, MARKDOWN, File
from pi_web_research.search.results import SearchResult
from pi_web_research.text.cleaning import one_line, without_controls
from pi_web_research.text.decoding import decode, is_text
from pi_web_research.text.slices import slices
from pi_web_research.text.words import fold, query_terms, sentences, terms
from pi_web_research.types.blocks import plain_text
from pi_web_research.types.errors import ReadError
from pi_web_research.types.page import Document
from pi_web_research.types.urls import DOCS_SCHEME

# `terms` has done the tokenizing, so SQLite only splits at spaces.
_SCHEMA = """create virtual table pages using fts5(
    name, body, url unindexed, title unindexed, text unindexed, tokenize="ascii tokenchars '._-+#'"
)"""
_SEARCH = "select rowid from pages where pages match ? order by bm25(pages, 5, 1), rowid limit ?"
_LONGEST_TITLE = 200
_LONGEST_SNIPPET = 300


class Index:
    """Methods block, and may be called from any thread."""

    def __init__(self) -> None:
        # An empty name is a private database that spills to an unnamed file when it grows.
        self._database = sqlite3.connect("", check_same_thread=False, isolation_level=None)
        self._database.execute(_SCHEMA)
        self._lock = threading.Lock()
        self._rows: dict[File, int] = {}

    def __contains__(self, file: File) -> bool:
        return file in self._rows

    def add(self, file: File, title: str, text: str) -> None:
        """Index the file's text, unless another search just has."""
        path = unquote(file.url.removeprefix(DOCS_SCHEME))
        name = " ".join(terms(f"{title} {path.rpartition('.')[0]}"))
        body = " ".join(" ".join(terms(piece)) for piece in slices(text))
        row = (name, body, file.url, one_line(title or path, _LONGEST_TITLE), text)
        with self._lock:
            if file not in self._rows:
                added = self._database.execute("insert into pages values (?, ?, ?, ?, ?)", row)
                self._rows[file] = added.lastrowid or 0

    def keep_only(self, files: Collection[File]) -> None:
        """Forget the files that have changed or gone."""
        with self._lock:
            for file in self._rows.keys() - files:
                self._database.execute("delete from pages where rowid = ?", [self._rows.pop(file)])

    def search(self, query: str, limit: int) -> list[SearchResult]:
        """The files that hold any of the query's content words, best first."""
        wanted = list(dict.fromkeys(query_terms(query)))
        if not wanted:
            return []
        # One Chinese character can be a word, but is indexed as the start of a pair.
        match = " OR ".join(
            f'"{t}"*' if len(t) == 1 and not t.isascii() else f'"{t}"' for t in wanted
        )
        with self._lock:
            rows = [
                self._database.execute(
                    "select url, title, text from pages where rowid = ?", found
                ).fetchone()
                for found in self._database.execute(_SEARCH, [match, limit]).fetchall()
            ]
        return [SearchResult(url, title, _snippet(text, wanted)) for url, title, text in rows]

    def close(self) -> None:
        """Free the database."""
        with self._lock:
            self._database.close()


def rough_text(document: Document) -> tuple[str, str]:
    """The title and the words of a text or HTML file, at a fraction of the cost of parsing it."""
    text = decode(document.body, document.content_type, is_markup=document.content_type == HTML)
    if not is_text(text):
        raise ReadError(f"{document.url} is not text.", "unsupported")
    title, text = "", "".join(map(without_controls, slices(text)))
    if document.content_type == HTML:
        title, text = _html_text(text)
    elif document.content_type == MARKDOWN:
        extract = read_markdown(text, document.url)
        title, text = extract.title, "\n\n".join(plain_text([block]) for block in extract.blocks)
    if not text.strip():
        raise ReadError(f"{document.url} has no text.")
    return title, text


def _html_text(html: str) -> tuple[str, str]:
    from pi_web_research.reading.parsing.html.hidden import remove_unseen
    from pi_web_research.reading.parsing.html.loading import load
    from pi_web_research.reading.parsing.html.tree import remove

    root = load(html)
    title = root.findtext(".//title")
    # A snippet reaches the subagent, so it may hold nothing that a read would leave out as hidden.
    remove_unseen(root)
    for menu in list(root.iter("nav")):
        remove(menu)
    return title or root.findtext(".//h1") or "", " ".join(root.itertext())


def _snippet(text: str, wanted: Collection[str]) -> str:
    """The first of the sentences with the most of the terms. A stem mostly starts its word."""

    stems = list(map(fold, wanted))

    def matches(passage: str) -> int:
        folded = fold(passage)
        return sum(term in folded for term in stems)

    piece = max(slices(text), key=matches)
    return one_line(max(sentences(piece), key=matches, default=""), _LONGEST_SNIPPET)
