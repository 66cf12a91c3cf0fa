"""How likely a sentence, row or listing is to be the answer, beyond the words that it matches."""

import re
from collections.abc import Sequence

from pi_web_research.reading.passages.units import Unit
from pi_web_research.types.blocks import Code, Table, links_of

_FIGURE_LIFT = 1.3
# A label, a caption or an entry of an index matches well, being short, and says nothing.
_FRAGMENT = 0.5
_LONGEST_FRAGMENT = 80
_MOSTLY = 0.8
_LISTING = 0.8

_ASKS_FIGURE = re.compile(
    r"\b(?:how (?:many|much|long|large|big|deep|often|old|far|fast)|when|version|release|year|date"
    r"|default|maximum|minimum|limit|size|number|value|price|cost|(?:larg|small|long|high|low)est"
    r"|[qc]u[aá]n(?:t[oa]s?|do)|combien|quand|wann|wie (?:viele?|lange)|сколько|когда)\b"
    r"|多少|[几幾]|いくつ|いつ",
    re.IGNORECASE,
)
_FIGURE = re.compile(
    r"(?<!\w)\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|hundred|thousand|million)\b"
)
_FINISHED = re.compile(r"[.!…。！।:：][\W_]*\Z")


def asks_for_figure(queries: Sequence[str]) -> bool:
    """Whether the answer is likely a number or a date."""
    return any(map(_ASKS_FIGURE.search, queries))


def has_figure(unit: Unit) -> bool:
    """Whether there is a number in it, in digits or in words."""
    return bool(_FIGURE.search(unit.text))


def is_fragment(unit: Unit) -> bool:
    """Whether it is less than a statement: a few words with no end, or little but links."""
    if isinstance(unit.block, Code):
        return False
    if sum(len(label) for label, _ in links_of([unit.block])) > _MOSTLY * len(unit.text):
        return True
    states_figure = has_figure(unit) and " " in unit.text
    has_context = isinstance(unit.block, Table) or unit.lead_in
    is_whole = has_context or states_figure or _FINISHED.search(unit.text)
    return not is_whole and len(unit.text) <= _LONGEST_FRAGMENT


def weight_of(unit: Unit, *, wants_figure: bool) -> float:
    """What to multiply its score by."""
    form = _LISTING if isinstance(unit.block, Code) else _FRAGMENT if is_fragment(unit) else 1
    return form * (_FIGURE_LIFT if wants_figure and has_figure(unit) else 1)
