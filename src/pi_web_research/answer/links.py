"""Links that open a page at a quote: https://wicg.github.io/scroll-to-text-fragment/."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple
from urllib.parse import quote

from pi_web_research.types.blocks import Block, plain_text

# A browser matches each part of a directive within one block of what it shows. It also shows
# something else than we do for a footnote's mark and an exponent, and keeps a listing's spaces.
# To it "m" and a raised 2 are one word, inside which no part may start or end, so that word goes.
_LETTER = r"[^\W\u2e80-\U0003ffff]"
_BREAK = re.compile(
    rf" \| |\n|\t| {{2,}}|(?:(?<!{_LETTER}){_LETTER}++)?\[\d{{1,3}}\]{_LETTER}*+"
    rf"|(?:(?<![\w.,])(?:{_LETTER}|[.,](?=\d))++)?\^\S*+"
)
# "^14 C" stands for a raised 14 and a C with no space between them.
_AFTER_LEADING_SCRIPT = re.compile(r"(?<!\S)(\^\S++) (?=\w)")
# A part must start and end between words. Without spaces, only punctuation is sure to be there.
_WORD = re.compile(r"[^\s、。，！？；]++[、。，！？；]*+ ?")
# Lengths of a part, in characters. The shortest that finds the place is used, because a longer one
# is more likely to cross markup that a browser shows differently.
_LENGTHS = (25, 60, 150, 400)
# A shorter part may well occur in a menu, or in other text that we do not keep.
_DISTINCT = 15
_MOST_OCCURRENCES = 1_000


class _Directive(NamedTuple):
    prefix: str
    start: str
    end: str
    suffix: str

    @property
    def length(self) -> int:
        """Of what has to match in one piece."""
        return len(self.prefix + self.start + self.suffix)

    def __str__(self) -> str:
        # The directive's own syntax uses the hyphen, which `quote` would leave.
        prefix, start, end, suffix = (quote(part, safe="").replace("-", "%2D") for part in self)
        return ",".join(
            filter(None, (prefix and f"{prefix}-", start, end, suffix and f"-{suffix}"))
        )


class PageText:
    """A page's text as a browser searches it."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._lines = "\n".join(_runs(plain_text(blocks)))
        # `lower` would change the offsets for this one letter.
        self._searched = self._lines.replace("İ", "i").lower().replace("\n", " ")

    def directive(self, text: str, neighbours: Sequence[str]) -> str | None:
        """A directive that finds the text among these neighbours, and nowhere else."""
        if not (runs := _runs(text)):
            return None
        if (at := self._place("\n".join(runs), neighbours)) is None:
            return str(_range(runs, _LENGTHS[0]))
        unique = filter(self._is_unique, self._candidates(runs, at))
        first = next(unique, None)
        distinct = (each for each in chain([first], unique) if each and each.length >= _DISTINCT)
        best = next(distinct, first)
        return str(best) if best else None

    def _place(self, text: str, neighbours: Sequence[str]) -> int | None:
        """The occurrence of the text that is nearest to a neighbour which occurs once."""
        places = self._occurrences(text)
        for neighbour in neighbours if len(places) > 1 else ():
            if len(found := self._occurrences("\n".join(_runs(neighbour)))) == 1:
                after = [place for place in places if place >= found[0]]
                return after[0] if after else places[-1]
        return places[0] if places else None

    def _occurrences(self, text: str) -> list[int]:
        places: list[int] = []
        at = self._lines.find(text) if text else -1
        while at >= 0 and len(places) < _MOST_OCCURRENCES:
            places.append(at)
            at = self._lines.find(text, at + 1)
        return places

    def _candidates(self, runs: list[str], at: int) -> Iterator[_Directive]:
        """The text alone, then its longest cell alone, then the text with the words around it."""
        for part in (runs, [max(runs, key=len)]):
            yield from (_range(part, length) for length in _LENGTHS)
        reach, end = 2 * _LENGTHS[-1], at + len(runs[0])
        before = self._lines[max(0, at - reach) : at].rstrip().rpartition("\n")[2]
        after = self._lines[end : end + reach].lstrip().partition("\n")[0]
        for length in _LENGTHS:
            prefix, suffix = _last(before, length), _first(after, length)
            yield _range(runs, length)._replace(prefix=prefix)
            yield _Directive("", runs[0], "", suffix)
            yield _Directive(prefix, runs[0], "", suffix)

    def _is_unique(self, directive: _Directive) -> bool:
        parts = filter(None, (directive.prefix, directive.start, directive.suffix))
        words = [part.replace("İ", "i").lower() for part in parts]
        # `count` would miss the second of two that overlap.
        finds = (self._searched.find, self._searched.rfind)
        return len({find(gap.join(words)) for gap in (" ", "") for find in finds} - {-1}) == 1


def _runs(text: str) -> list[str]:
    return [
        " ".join(run.split())
        for run in _BREAK.split(_AFTER_LEADING_SCRIPT.sub(r"\1", text))
        if re.search(r"\w", run)
    ]


def _range(runs: list[str], length: int) -> _Directive:
    """From the start of the first run to the end of the last."""
    start, whole = _first(runs[0], length), " ".join(runs)
    for end in (_last(runs[-1], each) for each in _LENGTHS):
        if whole.lower().find(end.lower(), len(start)) == len(whole) - len(end):
            return _Directive("", start, end, "")
    return _Directive("", runs[0], "", "")


def _first(text: str, length: int) -> str:
    ends = (word.end() for word in _WORD.finditer(text))
    return text[: next((end for end in ends if end >= length), len(text))].strip()


def _last(text: str, length: int) -> str:
    starts = (word.start() for word in _WORD.finditer(text))
    return text[max((start for start in starts if len(text) - start >= length), default=0) :]
