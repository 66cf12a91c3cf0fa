"""Whether a page's figure bears out a statement's: the same, converted, or fairly rounded."""

import re
from collections.abc import Iterator, Set
from decimal import Decimal
from typing import Literal

from pi_web_research.check.figures.finding import Amount, Figure
from pi_web_research.check.figures.measures import BYTE, CURRENCIES, PERCENT

Hedge = Literal["about", "over", "under"] | None

_HEDGES: dict[Hedge, re.Pattern[str]] = {
    "about": re.compile(
        r"(?i)(?:\b(?:about|around|roughly|approx(?:\.|imately)?|nearly|almost|some|circa|ca\."
        r"|close to|near|estimated|just (?:over|under)|etwa|rund|ungefähr|knapp|fast|environ"
        r"|près de|presque|unos|unas|cerca de|casi|quase|aproximadamente|около|примерно|почти)"
        r"(?: an?| the(?: \w+)?)? |[~≈约約近] ?|およそ)\Z"
    ),
    "over": re.compile(
        r"(?i)(?:\b(?:over|above|more than|at least|upwards of|exceed\w*|über|mehr als|plus de"
        r"|más de|mais de|oltre|более) |> ?|超过|超過)\Z"
    ),
    "under": re.compile(
        r"(?i)(?:\b(?:under|below|(?:less|fewer) than|unter|weniger als|moins de|menos de|менее) "
        r"|< ?|不到)\Z"
    ),
}
_RANGE_START = re.compile(r"[^\w\s]?\d[\d.,]*+ ?[^\s\d]{0,8} ?(?:[–-]|to|and) ?\Z")
# How far "about 100" may be from the page's number, as a share of that number.
_ABOUT_AT_LEAST, _ABOUT_AT_MOST = Decimal("0.03"), Decimal("0.15")
_CONVERTED_AT_MOST = Decimal("0.05")
# A conversion counts as exact within this share, since the units' factors have about seven digits.
_EXACT = Decimal("1e-6")


def hedge_of(figure: Figure, text: str) -> Hedge:
    """How the statement says that a figure is rounded, if it does."""
    before = _RANGE_START.sub("", text[max(0, figure.start - 40) : figure.start])
    if re.search(r"(?i)\bnot? (?:\w+ than|over|under|above|below) \Z", before):
        return None
    if re.search(r"(?<!\d[eE])\+", text[figure.start : figure.end + 1]):
        return "over"
    if re.match(r" or so\b|左右|前後", text[figure.end : figure.end + 7]):
        return "about"
    return next((hedge for hedge, pattern in _HEDGES.items() if pattern.search(before)), None)


def confirms(
    given: Figure, claimed: Figure, hedge: Hedge = None, also: Set[str] = frozenset()
) -> bool:
    """Whether `given` bears `claimed` out. `also` is what is stated near it, such as a year."""
    if any(proof & given.keys and proof - given.keys <= also for proof in claimed.proofs):
        # "9 May" has its year elsewhere, but a year alone is no sign of the day.
        return claimed.kind != "date" or given.kind != "year"
    if claimed.kind in ("version", "name") or given.kind == "version":
        return False
    if claimed.kind == "year" and not claimed.written.endswith("00"):
        hedge = None
    is_plain = not (claimed.dimensions or given.dimensions) and claimed.scale == given.scale == 1
    if is_plain and not hedge and claimed.proofs:
        return False  # Their keys would be the same, and 3.10 is not 3.1.
    return any(
        _is_near(value, amount, hedge, is_converted=is_converted, is_scaled=claimed.scale > 1)
        for amount, value, is_converted in _comparable(given, claimed)
    )


def is_rival(given: Figure, claimed: Figure) -> bool:
    """Whether `given` is the kind of figure that could stand in `claimed`'s place."""
    if given.dimensions or claimed.dimensions:
        return bool(given.dimensions & claimed.dimensions)
    kinds = {given.kind, claimed.kind}
    return len(kinds) == 1 or kinds in ({"year", "date"}, {"number", "word"})


def has_other_unit(given: Figure, claimed: Figure) -> bool:
    """Whether the number is the same, where its unit, scale or currency is not."""
    differs = (given.dimensions and claimed.dimensions) or given.scale != claimed.scale
    return bool(differs and given.unscaled & claimed.unscaled) and not confirms(given, claimed)


def _comparable(given: Figure, claimed: Figure) -> Iterator[tuple[Amount, Decimal, bool]]:
    """Each reading of `claimed`, with `given`'s value in the same unit and whether that differs."""
    # "64 MB" must not become "67 MB" by being read in binary on one side alone.
    shared = {a.unit for a in given.amounts if a.unit} & {a.unit for a in claimed.amounts}
    for amount in claimed.amounts:
        for other in given.amounts:
            if shared and other.unit != amount.unit:
                continue
            value = other.value
            if amount.per and other.per:
                if amount.per.dimension != other.per.dimension:
                    continue
                value = value * amount.per.size / other.per.size
            # A bare 65536 is often bytes, and a bare 0.2 a share.
            is_bytes = amount.unit and amount.unit.dimension == "data" and value >= 1000
            unit = other.unit or (BYTE if is_bytes and value != amount.value else None)
            if amount.unit == PERCENT and not unit and amount.value > 1 > value:
                value *= 100
            if unit and amount.unit:
                if unit.dimension != amount.unit.dimension:
                    continue
                value = (value - unit.zero) * unit.size / amount.unit.size + amount.unit.zero
            yield amount, value, value != other.value


def _is_near(
    value: Decimal, amount: Amount, hedge: Hedge, *, is_converted: bool, is_scaled: bool
) -> bool:
    claimed = amount.value
    if amount.unit and (amount.unit.dimension == "percent" or amount.unit.dimension in CURRENCIES):
        value, claimed = abs(value), abs(claimed)  # "Fell 5%" is "-5%".
    if not (hedge or is_converted or is_scaled):
        return value == claimed
    _, digits, exponent = claimed.normalize().as_tuple()
    step, gap, size = Decimal(10) ** int(exponent), value - claimed, abs(value)
    if abs(gap) <= (size * _EXACT if is_converted else 0):
        return True
    if hedge == "about":
        return abs(gap) <= max(size * _ABOUT_AT_LEAST, min(step / 2, size * _ABOUT_AT_MOST))
    if hedge and 0 < (gap if hedge == "over" else -gap) <= min(step, size * 2 * _ABOUT_AT_MOST):
        return True
    # "31 mph" for 50 km/h and "$27.2 billion" are plainly rounded; "1.2 million" has to say so.
    is_rounded = is_converted or (is_scaled and len(digits) > 2)
    return is_rounded and abs(gap) <= min(step / 2, size * _CONVERTED_AT_MOST)
