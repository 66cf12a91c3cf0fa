"""For generated PDFs: no crash, no visible word lost, and no figure invented."""

import random
import re
from contextlib import suppress

import pytest

from pi_web_research.types.blocks import plain_text
from pi_web_research.types.errors import ReadError
from tests.support.documents import drawn, page_of, pdf

FIGURE = re.compile(r"\d+(?: \d{3})*")  # "120 450" would be one figure, and so a new one.
SEEDS = range(40)


def scattered_lines(chance):
    """Ruled lines and small boxes, wherever they fall."""
    commands = []
    for _ in range(chance.choice([0, 5, 40])):
        x, y = chance.choice([45, 115, 195, 315, 445]), 712 - chance.randrange(0, 400, 14)
        width, height = chance.choice([(400, 0), (120, 0), (0, 14), (0, 140), (9, 9), (200, 56)])
        commands.append(f"{x} {y} {width} {-height} re {chance.choice('SSf')}")
    return " ".join(commands)


def table(chance):
    """A table in one of many styles: its drawing commands, and its rows."""
    width, height = chance.randint(2, 6), chance.randint(3, 9)
    pitch, step = chance.choice([45, 60, 85]), chance.choice([12, 16, 24])
    figures = iter(chance.sample(range(100, 1000), width * height))
    rows = [[f"Col{letter}" for letter in "abcdef"[:width]]]
    rows += (
        [f"Row{letter}", *(str(next(figures)) for _ in range(1, width))]
        for letter in "abcdefghi"[:height]
    )
    pieces = [
        (50 + pitch * column, 600 - step * number, text, 9)
        for number, row in enumerate(rows)
        for column, text in enumerate(row)
    ]
    order = chance.choice([list, sorted, lambda each: chance.sample(each, len(each))])
    heights = [609 - step * number for number in range(len(rows) + 1)]
    ruled = chance.choice([[], heights, [*heights[:2], heights[-1]]])
    walls = chance.choice([[], [47 + pitch * column for column in range(width + 1)]])
    commands = [f"47 {y} m {47 + pitch * width} {y} l S" for y in ruled]
    commands += [f"{x} {heights[0]} m {x} {heights[-1]} l S" for x in walls]
    return " ".join([*commands, drawn(*order(pieces))]), rows


@pytest.mark.parametrize("seed", SEEDS)
def test_no_word_is_lost_wherever_it_is_drawn(seed):
    chance = random.Random(seed)
    pieces = [
        (
            chance.choice([50, 58, 120, 200, 320, 330, 450]),
            700 - chance.randrange(0, 400, chance.choice([4, 14])),
            chance.choice(["", "• ", "1. ", "A "])
            + f"w{number}w"
            + chance.choice(["", ".", " and so on" * 3]),
            chance.choice([7, 10, 10, 10, 18, 30]),
            chance.choice("FFFBM"),
        )
        for number in range(chance.choice([5, 30, 80]))
    ]
    text = page_of(pdf(f"{scattered_lines(chance)} {drawn(*pieces)}")).text
    assert len(set(re.findall(r"w\d+w", text))) == len(pieces)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_table_reads_cell_for_cell_in_any_style(seed):
    commands, rows = table(random.Random(seed))
    lines = page_of(pdf(commands)).text.splitlines()
    assert lines[:1] + lines[2:] == [f"| {' | '.join(row)} |" for row in rows]


@pytest.mark.parametrize("seed", SEEDS)
def test_no_figure_is_lost_or_invented_among_stray_lines(seed):
    chance = random.Random(seed)
    commands, rows = table(chance)
    page = page_of(pdf(f"{scattered_lines(chance)} {commands}"))
    shown = {cell for row in rows for cell in row if cell.isdecimal()}
    assert set(FIGURE.findall(plain_text(page.blocks))) == shown


@pytest.mark.parametrize("seed", SEEDS)
def test_a_damaged_file_is_read_or_refused(seed):
    chance = random.Random(seed)
    body = bytearray(pdf(f"{scattered_lines(chance)} {table(chance)[0]}"))
    for _ in range(chance.choice([3, 30])):
        body[chance.randrange(9, len(body))] = chance.choice(b"0-9.( )/<\xff")
    with suppress(ReadError):
        assert page_of(bytes(body)).text
