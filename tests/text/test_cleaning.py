import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pi_web_research.text.cleaning import one_line, without_controls


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("a\r\nb\rc\x0bd\x0ce\x85f\tg", "a\nb\nc\nd\ne\nf\tg"),
        ("\x1b[1;31mred\x1b[0m", "red"),
        ("\x1b]8;;http://a.test\x1b\\link\x1b]8;;\x07", "link"),
        ("a\x00\x7f\x9b\u200b\u202e\u2066\ufeff\ud800\U000e0041b", "ab"),
        ("می\u200cروم 👩\u200d🔬 中文", "می\u200cروم 👩\u200d🔬 中文"),
    ],
    ids=["line ends", "colours", "links", "invisibles", "joiners"],
)
def test_without_controls(text, plain):
    assert without_controls(text) == plain


@pytest.mark.parametrize(
    ("limit", "line"), [(None, "ab cd ef"), (8, "ab cd ef"), (7, "ab cd…"), (5, "ab c…"), (1, "…")]
)
def test_one_line(limit, line):
    assert one_line(" ab\n\tcd\x00\u2028ef ", limit) == line


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.text(st.characters(max_codepoint=0xFF)), st.integers(1, 20))
def test_a_line_is_short_and_holds_no_control(text, limit):
    line = one_line(text, limit)
    assert len(line) <= limit
    assert "Cc" not in map(unicodedata.category, line)
