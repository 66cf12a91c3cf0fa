"""Holding a figure to the row and the column of a page's table that the statement names."""

from collections.abc import Iterator, Sequence, Set

from pi_web_research.check.figures.comparing import confirms, is_rival
from pi_web_research.check.rules.assertions import Assertion, ClaimedFigure
from pi_web_research.check.rules.evidence import Mention, Sentence
from pi_web_research.check.rules.wording import is_limit
from pi_web_research.text.words import terms
from pi_web_research.types.blocks import Table


def in_named_cell(assertion: Assertion, claimed: ClaimedFigure, mention: Mention) -> Mention | None:
    """What the row or column that the statement names gives, if that is not its figure."""
    said = assertion.naming(claimed) - set(terms(mention.cell))
    for rivals in (
        *_in_other_rows(assertion, claimed, mention, said),
        _in_other_columns(assertion, claimed, mention, said),
    ):
        if any(confirms(each.figure, claimed.figure, claimed.hedge) for each in rivals):
            return None
        if rivals:
            return max(rivals, key=lambda each: is_rival(each.figure, claimed.figure))
    return None


def _in_other_rows(
    assertion: Assertion, claimed: ClaimedFigure, mention: Mention, said: Set[str]
) -> Iterator[Sequence[Mention]]:
    """The figures that each named row has in the mention's place, wherever on the page it is."""
    own = mention.sentence
    for_own = assertion.terms & own.subject - set(terms(mention.cell or claimed.figure.written))
    # The "Max" of a column "Pro Max" does not also name a row "Max memory".
    rows = own.section.page.rows_named_in(said - (mention.column - own.row_label))
    for row in sorted(rows, key=lambda each: -len(said & each.terms)):
        if not _is_meant(row.row_label, own.row_label, assertion) or for_own - row.terms:
            continue
        has_every_word = said <= row.terms | row.section.topic
        # Other words may stand for the rest of a longer label, as "up to" does in "Max memory".
        if row.row_label < own.row_label and (
            not has_every_word or is_limit(assertion.plain, claimed.figure.start)
        ):
            continue
        if _are_of_one_table(own, row):
            cells = [each for each in row.mentions if each.position == mention.position]
            yield [each for each in cells if not _measure_other_things(each, mention)]
        elif not own.row_label and has_every_word:
            yield [each for each in row.mentions if is_rival(each.figure, claimed.figure)]


def _in_other_columns(
    assertion: Assertion, claimed: ClaimedFigure, mention: Mention, said: Set[str]
) -> Sequence[Mention]:
    """The figures in the named columns of the mention's own row."""
    if not mention.position:
        return []
    own_column = frozenset(terms(assertion.label))
    return [
        each
        for each in mention.sentence.mentions
        if each.position and each.column and each.column <= said - mention.sentence.row_label
        if _is_meant(each.column, mention.column, assertion)
        if not assertion.terms & (mention.column - each.column)
        # "The price covers 5 members" names a column too, though its figure is of another kind.
        if is_rival(each.figure, claimed.figure) or each.column == own_column
        if not any(confirms(each.figure, e.figure, e.hedge) for e in assertion.beside(claimed))
    ]


def _is_meant(named: Set[str], own: Set[str], assertion: Assertion) -> bool:
    """Whether the statement means this label and not the mention's own: "Pro Max", not "Pro"."""
    return not (own and own <= assertion.terms) or own < named


def _measure_other_things(one: Mention, other: Mention) -> bool:
    """As "52 Wh" and "18 hours" do, in the rows of a table that has a column for each product."""
    first, second = one.figure.dimensions, other.figure.dimensions
    return bool(first and second and not first & second)


def _are_of_one_table(one: Sentence, other: Sentence) -> bool:
    first, second = one.unit.block, other.unit.block
    if not (isinstance(first, Table) and isinstance(second, Table)):
        return False
    return (first.series, first.header) == (second.series, second.header)
