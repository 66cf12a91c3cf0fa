"""Reordering a search's results for what its words cannot tell: copies, and older editions.

Similar words alone make no copy: two years' policies, or two contracts, differ in only a few.
"""

import re
from collections.abc import Callable, Sequence
from datetime import date
from itertools import combinations

from pi_web_research.folder.index import FileMatch
from pi_web_research.folder.kinds import FileKind, kind_of, media_type_of, suffix_of
from pi_web_research.text.words import terms

# Two formats of a document have this share of their words in common. The rest is markup.
_SHARED_WORDS = 0.7
# Two editions of a document have this share in common. Less will do if their paths differ only in
# numbers, as `leave-2024.docx` and `leave-2025.docx` do.
_SHARED_BY_EDITIONS, _SHARED_BY_NAMESAKES = 0.5, 0.25
# These have lost the headings and tables that another format keeps.
_FLAT_TYPES = ("text/plain", "application/pdf")


def copies_last(
    matches: Sequence[FileMatch], asked: Sequence[str], terms_of: Callable[[str], set[str]]
) -> list[FileMatch]:
    """One file for each document, at the best rank that any of its copies had. Then the copies."""

    def adds_nothing(match: FileMatch, original: FileMatch) -> bool:
        own, known = terms_of(match.path), terms_of(original.path)
        figures = {term for term in terms(match.text) if term[0].isdigit()}
        essential = figures | own.intersection(asked)
        return essential <= known and _overlap(own, known) > _SHARED_WORDS

    documents: list[FileMatch] = []
    copies = []
    for match in matches:
        for rank, earlier in enumerate(documents):
            if match.checksum == earlier.checksum:
                copies.append(match)
                break
            best, other = sorted([earlier, match], key=_merit, reverse=True)
            if _are_named_as_formats(best.path, other.path) and adds_nothing(other, best):
                documents[rank] = best
                copies.append(other)
                break
        else:
            documents.append(match)
    return documents + copies


def newest_first(
    matches: Sequence[FileMatch], asked: Sequence[str], terms_of: Callable[[str], set[str]]
) -> list[FileMatch]:
    """The matches, with a newer edition of a document swapped ahead of an older one.

    An older one stays ahead if it alone has a word of the question, such as its year.
    """

    def supersedes(new: FileMatch, old: FileMatch) -> bool:
        if not (new.published and old.published and new.published > old.published):
            return False
        own, older = terms_of(new.path), terms_of(old.path)
        are_namesakes = re.sub(r"\d+", "", new.path) == re.sub(r"\d+", "", old.path)
        needed = _SHARED_BY_NAMESAKES if are_namesakes else _SHARED_BY_EDITIONS
        return older.intersection(asked) <= own and _overlap(own, older) > needed

    ranked = list(matches)
    for higher, lower in combinations(range(len(ranked)), 2):
        if supersedes(ranked[lower], ranked[higher]):
            ranked[higher], ranked[lower] = ranked[lower], ranked[higher]
    return ranked


def _overlap(first: set[str], second: set[str]) -> float:
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared or 1)


def _merit(match: FileMatch) -> tuple[date, bool]:
    """The newer file comes first, so that an old export never stands for a revised document."""
    return match.published or date.min, media_type_of(match.path) not in _FLAT_TYPES


def _are_named_as_formats(first: str, second: str) -> bool:
    """As `api/csv.html` and `_sources/api/csv.rst.txt` are, unlike `a/x.pdf` and `b/x.docx`."""
    (*folders, name), (*others, other_name) = first.split("/"), second.split("/")
    is_beside = {*folders} <= {*others} or {*others} <= {*folders}
    return is_beside and suffix_of(first) != suffix_of(second) and _stem(name) == _stem(other_name)


def _stem(name: str) -> str:
    return _stem(name.rpartition(".")[0]) if kind_of(name) is FileKind.DOCUMENT else name
