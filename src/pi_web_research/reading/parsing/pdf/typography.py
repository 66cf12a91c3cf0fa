"""How a document sets its ordinary text, and how its wrapped lines are made whole again."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from pi_web_research.reading.parsing.pdf.runs import TextRun, drop, links_in
from pi_web_research.types.blocks import Text

_LARGER = 1.14  # Type this much larger than the body's is a heading's.
_COMPOUND = re.compile(r"\b(\w++)-(?=(\w++))")
_FIRST_HALF = re.compile(r"\W*+([^\W\d_]++)\W")
_SECOND_HALF = re.compile(r"([^\W\d_]++)(?![\w-]|\.\w)")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3000-\u9fff\uff00-\uffef]{2}")  # Thai, Chinese, Japanese.


@dataclass(frozen=True)
class Typography:
    """How a document sets its ordinary text, against which headings and gaps stand out."""

    size: float
    leading: float
    """From one baseline to the next, in ems."""
    is_bold: bool
    is_monospaced: bool
    heading_sizes: list[int]
    """From the largest down."""
    compounds: set[tuple[str, str]]
    """The halves of the words that it writes with a hyphen."""

    def stands_out(self, run: TextRun) -> bool:
        """Whether the run is set as a heading would be: larger than the body, or bolder."""
        is_bold = run.is_bold and not self.is_bold and run.size > 0.85 * self.size
        return is_bold or run.size > _LARGER * self.size

    def is_code(self, run: TextRun) -> bool:
        """Whether the run is monospaced, in a document that is not all so."""
        return run.is_monospaced and not self.is_monospaced

    def text_of(self, lines: Sequence[TextRun]) -> Text:
        """The lines as one text, with their links."""
        words = self.unwrap([run.text for run in lines])
        return Text(words, links_in(words, lines))

    def unwrap(self, lines: Sequence[str]) -> str:
        """The lines as one, with words that were broken made whole."""
        if len(lines) == 1:
            return lines[0].replace("\xad", "-")
        parts = list(lines[:1])
        for line in lines[1:]:
            above = parts[-1]
            if above.endswith(("-", "‐", "\xad")) and above[-2:-1].strip():
                if above[-1] == "\xad" or self._is_one_word(above.split()[-1], line.split()[0]):
                    parts[-1] = above[:-1]
            elif not _UNSPACED.match(above[-1] + line[0]):
                parts.append(" ")
            parts.append(line)
        return "".join(parts).replace("\xad", "-")

    def _is_one_word(self, start: str, end: str) -> bool:
        """A hyphen at a line's end stays in a URL, a code, or a word that has it elsewhere too."""
        first, second = _FIRST_HALF.fullmatch(start), _SECOND_HALF.match(end)
        if not first or not second or (second[1].istitle() and len(second[1]) > 1):
            return False
        return (first[1].lower(), second[1].lower()) not in self.compounds


def typography_of(pages: Iterable[list[TextRun]]) -> Typography:
    """The type that most of the text is set in, and the sizes that stand out from it."""
    exact: dict[tuple[float, bool, bool], int] = defaultdict(int)
    drops: list[float] = []
    hyphenated: list[str] = []
    for runs in pages:
        for run in runs:
            exact[run.size, run.is_bold, run.is_monospaced] += len(run.text)
        hyphenated += [run.text for run in runs if "-" in run.text]
        drops += [drop(above, below) for above, below in pairwise(runs) if below.text[0].islower()]
    styles: Counter[tuple[float, bool, bool]] = Counter()
    for (size, is_bold, is_monospaced), length in exact.items():
        styles[round(size, 1), is_bold, is_monospaced] += length
    size, is_bold, is_monospaced = max(styles, key=styles.__getitem__, default=(10, False, False))
    larger = {round(each) for each, *_ in styles if each > _LARGER * size}
    leadings: Counter[float] = Counter()
    for distance, count in Counter(drops).items():
        if 1 <= distance < 2.6:
            leadings[round(distance, 1)] += count
    leading = max(leadings, key=leadings.__getitem__, default=1.2)
    words = {word for word in " ".join(hyphenated).split() if "-" in word}
    compounds = set(_COMPOUND.findall(" ".join(words).lower()))
    is_all_monospaced = is_monospaced and all(each for *_, each in styles)
    return Typography(
        size, leading, is_bold, is_all_monospaced, sorted(larger, reverse=True), compounds
    )
