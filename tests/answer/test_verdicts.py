"""The list of verdicts, when it has to be shorter than it would be."""

import pytest

from pi_web_research import Report, Source
from pi_web_research.answer.verdicts import verdicts_text
from pi_web_research.types.report import Statement

SOURCES = [Source(url=f"https://{name}.test/", title=name) for name in "abc"]
REPORT = Report(
    text="",
    status="partial",
    warnings=["Slow."],
    sources=SOURCES,
    statements=[
        Statement(text="One.", span=(0, 0), verdict="supported", sources=[1, 2]),
        Statement(text="Two.", span=(0, 0), verdict="supported", sources=[1]),
        Statement(text="Six.", span=(0, 0), verdict="unconfirmed", sources=[3]),
    ],
)
OPENING = "Statements: 2 supported, 1 unconfirmed.\n\nWarning: Slow."
ONE, TWO, SIX = "Supported: One. [1][2]", "Supported: Two. [1]", "Unconfirmed: Six. [3]"
A, B, C = (f"\n[{n}] {source.title}: {source.url}" for n, source in enumerate(SOURCES, 1))
LEFT_OUT = "({} more statements are in the full report.)"
# The note has room kept for it, whatever its number.
FRAME = len(f"{OPENING}\n\n{LEFT_OUT}99999\n\nSources")


@pytest.mark.parametrize(
    ("room", "blocks"),
    [
        (43, [LEFT_OUT.format(3)]),
        (46, [SIX, LEFT_OUT.format(2), f"Sources{C}"]),
        (89, [SIX, LEFT_OUT.format(2), f"Sources{C}"]),
        (90, [SIX, TWO, LEFT_OUT.format(1), f"Sources{A}{C}"]),
        (136, [SIX, ONE, LEFT_OUT.format(1), f"Sources{A}{B}{C}"]),
        (137, [SIX, ONE, TWO, f"Sources{A}{B}{C}"]),
    ],
)
def test_a_statement_takes_room_with_the_sources_that_are_not_yet_listed(room, blocks):
    assert verdicts_text(REPORT, FRAME + room) == "\n\n".join([OPENING, *blocks])


def test_a_text_with_no_statements_says_so():
    assert verdicts_text(Report(text="", status="unverified")) == "Statements: none."
