"""Keeping the copies of one document from taking the reads that other documents need.

Like words alone make no copy: two years' policies, or two contracts, differ in only a few.
"""

from collections.abc import Callable, Sequence
from datetime import date

from pi_web_research.folder.index import Match
from pi_web_research.folder.kinds import Kind, kind_of, media_type_of, suffix_of
from pi_web_research.text.words import terms

# Two formats of a document have this share of their words in common. The rest is markup.
_SHARED_WORDS = 0.7
# These have lost the headings and tables that another format keeps.
_FLAT_TYPES = ("text/plain", "application/pdf")


def copies_last(
    matches: Sequence[Match], asked: Sequence[str], terms_of: Callable[[str], set[str]]
) -> list[Match]:
    """Each document's best file at the rank of its first, and then the other files."""

    def adds_nothing(match: Match, original: Match) -> bool:
        own, known = terms_of(match.path), terms_of(original.path)
        figures = {term for term in terms(match.text) if term[0].isdigit()}
        telling = figures | own.intersection(asked)
        return telling <= known and len(own & known) > _SHARED_WORDS * len(own | known)

    documents: list[Match] = []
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


def _merit(match: Match) -> tuple[date, bool]:
    """The newer file comes first, so that an old export never stands for a revised document."""
    return match.published or date.min, media_type_of(match.path) not in _FLAT_TYPES


def _are_named_as_formats(first: str, second: str) -> bool:
    """As `api/csv.html` and `_sources/api/csv.rst.txt` are, unlike `a/x.pdf` and `b/x.docx`."""
    (*folders, name), (*others, other_name) = first.split("/"), second.split("/")
    is_beside = {*folders} <= {*others} or {*others} <= {*folders}
    return is_beside and suffix_of(first) != suffix_of(second) and _stem(name) == _stem(other_name)


def _stem(name: str) -> str:
    return _stem(name.rpartition(".")[0]) if kind_of(name) is Kind.DOCUMENT else name
