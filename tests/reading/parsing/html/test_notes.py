import pytest

from tests.support.documents import STORY, page_of

NOTE = "Not on sale items."


def passage_with(claim, notes):
    page = page_of(f"<article><p>{claim}</p><h2>More</h2>{STORY}{notes}</article>")
    return page.passages[0].text


@pytest.mark.parametrize(
    ("mark", "notes"),
    [
        ("<sup>1</sup>", f"<div class=footer-notes>1. {NOTE}</div>"),
        ("¹", f"<footer><p>2) No.<br>1) {NOTE}</footer>"),
        ("[1]", f"<h2>Notes</h2><ol><li>{NOTE}</ol>"),
        ("<sup>1</sup>", f"<p><sup>1</sup>{NOTE}"),
        ("<sup>1</sup>", f"<p><small>1 {NOTE}</small>"),
        ("<sup><a id=r href=#n>1</a></sup>", f"<ol><li id=n><p>{NOTE} <a href=#r>↩</a></ol>"),
        ("<a href=#n role=doc-noteref>1</a>", f"<aside id=n><a href=#r>[1]</a> {NOTE}</aside>"),
        ("<a href=#n><sup>[1]</sup></a>", f"<p><a name=n>1.</a> {NOTE}"),
        ("<a href=#n>[1]</a>", f"<dl><dt id=n>1<dd>{NOTE}</dl>"),
    ],
)
def test_a_note_goes_with_the_passage_that_refers_to_it(mark, notes):
    assert passage_with(f"Ships for $5{mark}.", notes) == f"Ships for $5[1].\n\n[1] {NOTE}"


def test_a_symbol_is_a_mark_too():
    assert passage_with("Free*.", f"<p>** No.<p>*{NOTE}") == f"Free*.\n\n* {NOTE}"


@pytest.mark.parametrize(
    ("claim", "notes"),
    [
        ("10<sup>2</sup> m<sup>2</sup> km² x<sup>2</sup>", f"<div class=footnotes>2. {NOTE}</div>"),
        ("Free<sup>1</sup>", f"<ol><li>{NOTE}</ol>"),
        ("<code>rows[1]</code> 2*3", f"<p>[1] {NOTE}<p>* {NOTE}"),
        ("Free<sup><a href=#n>1</a></sup>", f"<p id=n hidden>{NOTE}"),
        ("Free<sup><a href=#n>1</a></sup>", f"<ol><li id=n><cite>{NOTE}</cite></ol>"),
        ("Step <a href=#n>1</a>", f"<p id=n>{NOTE}"),
    ],
)
def test_what_only_looks_like_a_mark_or_a_note_is_not_tied(claim, notes):
    assert NOTE not in passage_with(claim, notes)


def test_each_mark_takes_the_next_note_with_that_mark():
    part = "<h2>{0}</h2><table><tr><th>a<th>b<tr><td>5*<td>6<tr><td colspan=2>* {0} only</table>"
    tables = page_of(part.format("May") + part.format("June")).blocks[1::2]
    assert [table.rows[0][0].spans[0].target for table in tables] == ["May only", "June only"]


def test_a_note_outside_the_main_content_follows_the_text_once():
    claim = "<main>" + STORY + "<p>Ships for $5<sup>1</sup>.</p>{}</main>{}"
    footer = f"<footer><p>1. {NOTE}<p>2. Of something else.</footer>"
    assert page_of(claim.format("", footer)).text.endswith(f"Ships for $5[1].\n\n[1] {NOTE}")
    assert page_of(claim.format(f"<p><sup>1</sup>{NOTE}", "")).text.count(NOTE) == 1
