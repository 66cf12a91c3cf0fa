"""Comparing the figures of two texts, with none of the other rules of the citation check."""

from pi_web_research.check.figures import comparing
from pi_web_research.check.figures.finding import claimed_in, given_in


def confirms(page, statement):
    figures = claimed_in(statement)
    assert figures
    given = given_in(page)
    keys = {key for figure in given for key in figure.keys}
    return all(
        any(
            comparing.confirms(each, figure, comparing.hedge_of(figure, statement), keys)
            for each in given
        )
        for figure in figures
    )
