"""The order in which a slide's text boxes are read."""

import random

import pytest

from tests.support.documents import page_of
from tests.support.office import frame, pptx, shape


def bold(words):
    return f'<a:r><a:rPr b="1"/><a:t>{words}</a:t></a:r>'


def boxes(*rows, width=280, height=90):
    """A grid of boxes that are a little askew, stored in no order."""
    chance = random.Random(1)
    shapes = [
        shape(words, at=(x * (width + 10), y * (height + 10) + chance.randrange(15), width, height))
        for y, row in enumerate(rows)
        for x, words in enumerate(row)
        if words
    ]
    return "".join(chance.sample(shapes, len(shapes)))


def paragraphs(shapes, **more):
    return page_of(pptx(shapes, **more)).text.split("\n\n")[1:]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (
            [("42%", "$1.2M", "17"), ("Churn", "Sales", "New sites")],
            ["42% Churn", "$1.2M Sales", "17 New sites"],
        ),
        ([("Churn", "Sales"), ("42%", "$1.2M")], ["Churn 42%", "Sales $1.2M"]),
        (
            [("2019", "3.1 million", "24/7"), ("Founded", "Users", "Support")],
            ["2019 Founded", "3.1 million Users", "24/7 Support"],
        ),
        ([("Churn", "42%"), ("Sales", "$1.2M")], ["Churn 42%", "Sales $1.2M"]),
        ([("5", "6"), ("200 m runs", "Swims")], ["5; 200 m runs", "6 Swims"]),
        (
            [("Our year",), ("1", "2"), ("Ash", "Elm"), ("3", "4"), ("Oak", "Yew"), ("Source",)],
            ["Our year", "1 Ash", "2 Elm", "3 Oak", "4 Yew", "Source"],
        ),
        ([(bold("Silver"), bold("Gold")), ("Slow", "Fast")], ["Silver", "Slow", "Gold", "Fast"]),
        ([(bold("Silver"), "Slow"), (bold("Gold"), "Fast")], ["Silver", "Slow", "Gold", "Fast"]),
        ([("Silver", "Gold"), ("Slow", "Fast")], ["Silver", "Slow", "Gold", "Fast"]),
        (
            [("", "Seats", "Sites"), ("Pro", "5", "2")],
            ["|  | Seats | Sites |\n| --- | --- | --- |\n| Pro | 5 | 2 |"],
        ),
    ],
    ids=range(10),
)
def test_each_figure_and_heading_stays_with_what_it_belongs_to(rows, expected):
    assert paragraphs(boxes(*rows)) == expected


def test_a_group_has_coordinates_of_its_own():
    inner = '<a:chOff x="5000" y="5000"/><a:chExt cx="58" cy="9"/>'
    labels = shape("Elm", at=(5030, 5000, 28, 9)) + shape("Ash", at=(5000, 5000, 28, 9))
    group = f"<p:grpSp><p:grpSpPr>{frame(0, 100, 580, 90, inner)}</p:grpSpPr>{labels}</p:grpSp>"
    assert paragraphs(group + boxes(("1", "2"))) == ["1 Ash", "2 Elm"]


def test_a_placeholder_stands_where_its_layout_puts_it():
    layout = shape(role="subTitle", at=(0, 0, 500, 50))
    shapes = shape("Below", at=(0, 100, 500, 50)) + shape("Above", role="subTitle")
    assert paragraphs(shapes, layout=layout) == ["Above", "Below"]
