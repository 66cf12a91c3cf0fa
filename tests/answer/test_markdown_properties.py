"""Whatever Markdown it is given, the parser keeps every word, invents no figure, and ends."""

import re
from collections import Counter

from hypothesis import example, given, settings
from hypothesis import strategies as st

from pi_web_research import Report
from pi_web_research.answer.markdown import parse
from pi_web_research.answer.parsing import parse_draft, parse_text, resolve_text
from pi_web_research.answer.publishing import publish
from pi_web_research.answer.sanitising import is_live
from pi_web_research.answer.tree import Answer, Outcome
from tests.support.read_pages import GULLS, TERNS

seeded = settings(derandomize=True, max_examples=40, deadline=None, database=None)
PAGES, URL = [TERNS, GULLS], GULLS.page.url

SYNTAX = [
    *"*_`[]()<>|#\\!^:.,- \n\t“【】†¹\ue200\ue201",
    "\n\n",
    "```",
    "- ",
    "1. ",
    "> ",
    "|-|-|\n",
]
SYNTAX += ["[1]", "[S1.2]", "[^a]", "](", "<sup>", "</sup>", "<!--", "&#91;", URL, "Sources", "2"]
SYNTAX += [
    "tern",
    "Lee",
    "(Lee, 2020)",
    "[cite: 1]",
    "doi:10.1234/a1",
    "[a]: b.md",
    "يزن",
    "重さ。",
]
soup = st.lists(st.sampled_from(SYNTAX), max_size=40).map("".join)

words = st.sampled_from(["tern", "weighs", "größer", "يزن", "重さ", "47", "1,187", "3.5", "$450"])
spans = st.builds(
    str.format,
    st.sampled_from(
        ["{}", "{}", "**{}**", "_{}_", "`{}`", f"the [{{}} page]({URL}) has", "<b>{}</b>"]
    ),
    words,
)
marks = st.sampled_from([".", " [1].", ".[^1]", " [cite: 1].", f" ({URL}).", f". ([Gulls]({URL}))"])
sentences = st.builds(
    "The {} bird{}".format, st.lists(spans, min_size=1, max_size=4).map(" and ".join), marks
)
layouts = st.sampled_from(
    ["{}\n{}", "## {}\n{}", "- {}\n  - {}", "> {}\n> {}", "| {} | b |\n|-|-|\n| c | {} |"]
)
documents = st.lists(st.builds(str.format, layouts, sentences, sentences), min_size=1, max_size=4)


def published(tree):
    outcomes = {
        segment: Outcome("unjudged", True, [c.page for c in segment.cites if hasattr(c, "page")])
        for segment in tree.segments
    }
    return publish(Answer(tree.blocks, tree.segments, tree.pages, outcomes))


@seeded
@given(soup)
def test_the_blocks_joined_again_are_the_text(text):
    assert "".join(block.before + block.text for block in parse(text)) == text


@seeded
@given(soup)
@example("(Lee, 2020)(Lee, 2020)")
def test_any_text_is_published_with_nothing_that_links_or_loads(text):
    for tree in (parse_draft(text, PAGES), resolve_text(parse_text(text, "file:///a"), PAGES, {})):
        result = published(tree)
        assert not is_live(result.text)
        assert all(1 <= (s.line or 1) <= text.count("\n") + 1 for s in result.statements)
        report = Report(text="", status="cited", answer=result.text, statements=result.statements)
        assert "⸂" not in report.to_html()


@seeded
@given(documents)
def test_statements_hold_every_visible_word_and_figure_and_no_other(blocks):
    text = "\n\n".join(blocks)
    visible = re.sub(r"\(\[Gulls\]|\[(?:\^|cite: )?1\]|</?b>", "", text.replace(URL, ""))
    tree = resolve_text(parse_text(f"{text}\n\n[^1]: {URL}"), PAGES, {})
    said = " ".join(each.text for each in published(tree).statements)
    tokens = re.compile(r"\d++(?:[.,]\d++)*+|[^\W\d_]++")
    assert Counter(tokens.findall(said)) == Counter(tokens.findall(visible))
