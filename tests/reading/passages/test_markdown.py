import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pi_web_research.reading.parsing.extract import Extract, page_of
from pi_web_research.reading.passages.markdown import write
from pi_web_research.types.blocks import Item, Prose, Table, Term, Text, joined
from tests.support.markdown_pages import URL, markdown_page


def styled(words, *styles):
    text = Text(words)
    for style in styles:
        text = text.styled(style, URL if style == "link" else "")
    return text


@pytest.mark.parametrize(
    "source",
    [
        f"A **b *c* d** ~~e~~ [`f`]({URL})",
        "9. one\n10. two\n    - sub\n\n    ```py\n    a\n\n    b\n    ```\n11. three",
        "- item\n\n  > quoted\n  >\n  > twice",
        "> - a\n>   - b",
        "| a | b |\n| --- | --- |\n| `x \\| y` |  |",
    ],
)
def test_markdown_comes_back_as_it_was_written(source):
    assert markdown_page(source).text == source


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([styled(" a ", "strong"), "b"], " **a** b"),
        ([styled("a", "code"), styled("b", "code")], "`ab`"),
        ([styled("a", "strong", "code", "link")], f"[**`a`**]({URL})"),
        ([styled("*args", "emphasis")], "*args"),
        (["Go!", styled("a]", "link")], f"Go\\![a\\]]({URL})"),
    ],
)
def test_marks_are_written_only_where_they_are_clear(parts, expected):
    assert write([Prose(joined(parts))]) == expected


def test_a_signature_has_no_emphasis():
    assert write([Term(joined(["f(", styled("x", "emphasis"), ")"]))]) == "f(x)"


def test_no_row_passes_for_the_header_of_a_table_that_has_none():
    rows = ((Text("a"),), (Text("b"), Text("c")))
    assert write([Table(rows)]) == "|  |  |\n| --- | --- |\n| a |  |\n| b | c |"


def test_control_characters_go_and_styles_stay_on_their_words():
    block = Prose(joined(["a\x1b[31m ", styled("b\x00", "code")]))
    assert page_of(URL, Extract(blocks=(block,))).text == "a `b`"


def test_blocks_cross_a_process_boundary_whole():
    page = markdown_page("# A\n- [b](/c)")
    assert pickle.loads(pickle.dumps(page)).blocks == page.blocks


MARKUP = [*"[]()!`\\<>*\n ", "b", "](/x)", "<b>", "# "]
words = st.lists(st.sampled_from(MARKUP), min_size=1, max_size=5).map("".join)
styles = st.lists(st.sampled_from(["link", "code", "strong", "struck"]), max_size=2)
texts = st.lists(st.builds(lambda w, s: styled(w, *s), words, styles), max_size=4).map(joined)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(texts, st.sampled_from([Prose, Item]))
def test_a_pages_text_never_becomes_a_link_an_image_or_html(text, kind):
    blocks = MarkdownIt().parse(write([kind(text)]))
    for token in (each for block in blocks for each in (block, *(block.children or ()))):
        assert token.type not in ("image", "html_inline", "html_block")
        assert token.attrs.get("href", URL) == URL
