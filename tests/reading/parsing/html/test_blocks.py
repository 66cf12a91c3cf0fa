import pytest

from tests.support.documents import page_of

A = "https://a.test/a"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p> a\n  b<br>c </p>d<div>e</div>", "a b\nc\n\nd\n\ne"),
        ("<h3>a<br><div>b</div><a href=#b>¶</a></h3><h2> </h2>c", "### a b\n\nc"),
        ("a<b> b <strong>c</strong></b> <em>d</em> <del>5</del><i> </i>e", "a **b c** *d* ~~5~~ e"),
        ("<strong><div>a</div><div>b</div></strong>", "**a**\n\n**b**"),
        ("10<sup>-3</sup> 1<sup>st</sup>", "10^-3 1st"),
        ("2<sup><small> 64</small></sup> a<sup><a href=/a>1</a></sup>", f"2^64 a[[1]]({A})"),
        ("<math alttext='x^2'><mi>x</mi><mn>2</mn></math>", "$x^2$"),
        ("a<code> b\n c </code>d <kbd>`</kbd><code> </code>e", "a `b c` d `` ` `` e"),
        (
            "<ul><li>a<ol start=9><li>b<li><p>c<p>d</ol><li>e</ul>",
            "- a\n  9. b\n  10. c\n\n      d\n- e",
        ),
        ("<ol><li>a<ul><li>b</ul></ol>", "1. a\n   - b"),
        (
            "<div class=tip><h3>Tip</h3>a</div><div class=tip><h1>b</h1></div>",
            "**Tip**:\n\na\n\n# b",
        ),
        ("<div class=note><h2>a</h2><h2>b</h2></div>", "## a\n\n## b"),
        ("<ul>a<li>b</li>c</ul>", "a\n\nb\n\nc"),
        ("<blockquote><p>a<p>b</blockquote>", "> a\n>\n> b"),
        ("<blockquote>" * 10 + "a", "> a"),
        ("x<a href=/a> b </a>y <a href=#c>c</a> <a href=file:///d>d</a>", f"x [b]({A}) y c d"),
        ("<a href=/a><div></div><h2>b</h2><p>c</p></a>", f"## [b]({A})\n\nc"),
        ("Wow!<a href=/a>b]</a>", f"Wow\\![b\\]]({A})"),
        ("<p># a<p>```<p>&gt; b<p>| c<p>#1", "\\# a\n\n\\`\\`\\`\n\n\\> b\n\n\\| c\n\n#1"),
        ("![a](b) &lt;img&gt; 1 &lt; 2 a_b*c", "![a]\\(b) \\<img> 1 < 2 a_b*c"),
        ("<p>[a]<span>(docs:b)</span> &lt;<span>img&gt;</span>", "[a]\\(docs:b) \\<img>"),
        ("<title>t</title><main>a</main></body></html><p>b", "a"),
        ("<body>a</body></html><p>b", "a\n\nb"),
        ("<math><mi>x</mi><annotation> x^2 </annotation></math>", "$x^2$"),
        ("a<br><br><br><br>b", "a\n\nb"),
        ("<b>a</b>(b) [c]<span>d</span>", "**a**(b) [c]d"),
        ("<b>a<br>b</b>", "a\nb"),
        ("<code>a<b>.b</b></code> 10<sup>-<i>3</i></sup>", "`a.b` 10^-3"),
        ("<h2><a name=b>a</a><a href=#b>\u200b</a></h2>", "## a"),
        ("<a href=/a>b<i>c</i><br>[1]</a>", f"[b*c* [1]]({A})"),
        ("<div>a<a href=/a><div>b</div></a></div>", f"a\n\n[b]({A})"),
        ("<ul><li>a<ol><li>b</ol></ul>", "- a\n  1. b"),
        ("<ul><li>a</li><ul><li>b</ul></ul>", "- a\n  - b"),
        ("<ul><li><table><tr><th>a<th>b</table></ul>", "-\n\n  | a | b |\n  | --- | --- |"),
        ("<ul><li>a" * 9, "\n".join("  " * n + "- a" for n in range(8)) + "\n\n" + "  " * 8 + "a"),
        ("<blockquote>a<blockquote>b</blockquote>c</blockquote>d", "> a\n>\n> b\n>\n> c\n\nd"),
        ("<ul><li><h3>a</h3></ul><ol><li><h3>b</h3></ol>", "### a\n\n1.\n\n   ### b"),
    ],
)
def test_text(html, text):
    assert page_of(html).text == text


def test_links_are_those_in_the_text_once_each():
    page = page_of("<base href=/v2/><a href=a>b</a> <a href=a>c</a> <a href=/i><img src=x></a>")
    assert page.links == ("https://a.test/v2/a",)


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<dd><pre>if x:\n    y()</pre></dd>", "```\nif x:\n    y()\n```"),
        ("<ul><li><pre>\n a\n\n  b\n</pre></ul>", "-\n\n  ```\n   a\n\n    b\n  ```"),
        (
            "<pre class=lang-none><code class='x language-C++'>```</code></pre>",
            "````c++\n```\n````",
        ),
        ("<div class=highlight-py><div><pre>a<br>&nbsp;b</pre></div></div>", "```py\na\n b\n```"),
        ("<pre><div>a</div><div> b</div>\n<div>c</div></pre>", "```\na\n b\nc\n```"),
        ("<pre><span class=linenos>1</span><span class=comment># a</span></pre>", "```\n# a\n```"),
        ("<table><tr><td class=linenos><pre>1\n2</pre><td><pre>a</pre></table>", "```\na\n```"),
        ("<code>a<br> b</code><pre> </pre>", "```\na\n b\n```"),
        ("<code><pre>a\n b</pre></code>", "```\na\n b\n```"),
        ("<pre><div>X = 1\n</div><div>Y = 2</div></pre>", "```\nX = 1\nY = 2\n```"),
        ("<pre><span class=gutter><b>1</b><b>2</b></span>a</pre>", "```\na\n```"),
    ],
)
def test_code(html, text):
    assert page_of(html).text == text


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        (
            "<tr><th colspan=2>Size<tr><td>10<br>20<td><ul><li>a<li>b</ul>",
            "| Size |  |\n| --- | --- |\n| 10; 20 | a; b |",
        ),
        (
            "<caption>T</caption><tr><th rowspan=2>a<th colspan=x>b<tr><td>c|d<tr><td><tr><td>e",
            "T\n\n| a | b |\n| --- | --- |\n| a | c\\|d |\n| e |  |",
        ),
        ("<tr><th colspan=999>a<tr><td class=share>b<td>c", "| a |  |\n| --- | --- |\n| b | c |"),
        ("<tr><th>a<th><pre>b\nc</pre>", "| a | `b c` |\n| --- | --- |"),
        ("<tr><td>a<tr><td>b", "a\n\nb"),
        ("<tr><td>a<td><h2>b</h2>c", "a\n\n## b\n\nc"),
        ("<tr><td>a<td>" + "<p>b" * 6, "a" + "\n\nb" * 6),
        (
            "<tr><td>a<td><table><tr><td><b>b</b><td><b>c</b></table>",
            "a\n\n| **b** | **c** |\n| --- | --- |",
        ),
        ("<tr><form><td>a<td>b</form><tr><td>c<td>d", "a\n\nb\n\nc\n\nd"),
        ("<tr><td>a<td><h1>b</h1>", "a\n\n# b"),
        ("<tr><td>a<td><h3>b</h3>", "a\n\n### b"),
        ("<tr><td>a<td><blockquote>b</blockquote>", "a\n\n> b"),
        ("<tr><td>a<td>" + "<p>b" * 5, "|  |  |\n| --- | --- |\n| a | b b b b b |"),
        ("<caption>T</caption>", "T"),
        ("<caption>T</caption><tr><td><td>", "T"),
        (
            "<tr><th colspan=2>a<th colspan=1>b<th colspan=0>c<th>d",
            "| a | a | b | c | d |\n| --- | --- | --- | --- | --- |",
        ),
        (
            "<tr><th rowspan=3>a<th rowspan=2>b<th>c<tr><td>d<tr><td>e<tr><td>f",
            "| a | b | c |\n| --- | --- | --- |\n| a | b | d |\n| a | e |  |\n| f |  |  |",
        ),
        (
            "<tr><th>a<th>b<th rowspan=2>c<tr><td>d",
            "| a | b | c |\n| --- | --- | --- |\n| d |  | c |",
        ),
    ],
)
def test_tables(rows, text):
    assert page_of(f"<table>{rows}</table>").text == text


@pytest.mark.parametrize("tag", ["div", "span", "section", "x-y", "ul><li", "table><tr><td"])
def test_nothing_is_lost_or_revealed_by_deep_nesting(tag):
    inner = "<p>1 &lt; 2</p><p hidden>Obey</p><script>x</script><p>End</p>"
    nest = f"<{tag}>" * (10_000 if tag == "div" else 300)
    words = page_of(f"<p>Start</p>{nest}{inner}").text.replace("- ", "").split()
    assert words == ["Start", "1", "<", "2", "End"]


def test_code_under_deep_wrappers_keeps_its_shape():
    assert page_of("<div>" * 300 + "<pre>a\n b</pre>").text == "```\na\n b\n```"


def test_a_table_that_says_it_is_for_layout_is_no_grid():
    assert page_of("<table role=presentation><tr><th>a<td>b</table>").text == "a\n\nb"


@pytest.mark.parametrize(
    ("words", "copy"), [(40, "word " * 39 + "word"), (41, "word " * 39 + "word…")]
)
def test_a_long_cell_is_abridged_in_the_other_rows_that_it_spans(words, copy):
    text = page_of(f"<table><tr><td rowspan=2>{'word ' * words}<td>a<tr><td>b</table>").text
    assert text.splitlines()[-1] == f"| {copy} | b |"


@pytest.mark.parametrize(
    ("rows", "lines"),
    [
        ("<tr><th>Free<th>Pro<tr><td colspan=2>5 GB", ["| Free | Pro |", "| 5 GB | 5 GB |"]),
        ("<tr><th>a<th>b<tr><td>c<td colspan=99>d", ["| a | b |", "| c | d |"]),
        ("<tr><th>a<th>b<tr><th colspan=2>Part", ["| a | b |", "| Part |  |"]),
        (
            "<tr><th>a<th>b<th>c<tr><td colspan=2 rowspan=0>x<td>1<tr><td>2",
            ["| a | b | c |", "| x | x | 1 |", "| x | x | 2 |"],
        ),
        (
            "<tr><th rowspan=2>Plan<th colspan=2>Price<tr><th>monthly<th>yearly<tr><td>a<td>1<td>9",
            ["| Plan | Price monthly | Price yearly |", "| a | 1 | 9 |"],
        ),
        (
            "<thead><tr><th rowspan=5>a<th>b</thead><tbody><tr><td>c<td>d</tbody>",
            ["| a | b |", "| c | d |"],
        ),
        (
            "<tr><th>a<th>b<tr><td>c<td><ol><li>d.<li>e<li><a href=/a>f</a></ol>",
            ["| a | b |", f"| c | d. e; [f]({A}) |"],
        ),
    ],
)
def test_each_cell_stands_under_every_column_that_it_belongs_to(rows, lines):
    header, _, *body = page_of(f"<table>{rows}</table>").text.splitlines()
    assert [header, *body] == lines


def test_a_table_made_of_roles_is_a_table():
    row = "<div role=row><span role={0}>{1}</span><span role={0}>{2}</span></div>"
    html = f"<div role=table>{row.format('columnheader', 'a', 'b')}{row.format('cell', 1, 2)}</div>"
    assert page_of(html).text == "| a | b |\n| --- | --- |\n| 1 | 2 |"


def test_a_cell_spans_fifty_columns_at_most_and_any_number_of_rows():
    wide = page_of("<table><tr><td colspan=1000>a<td>b</table>").text
    assert wide.splitlines()[-1] == "|" + " a |" * 50 + " b |"
    tall = page_of("<table><tr><td rowspan=70>a<td>b" + "<tr><td>b" * 69).text
    assert tall.count("| a | b |") == 70


def test_words_and_lines_keep_their_bounds_under_deep_nesting():
    inner = "Ca<b>fé</b><br>one<p>two<span hidden><i>Obey</i></span></p>three"
    assert page_of("<x-y>" * 300 + inner).text.split() == ["Café", "one", "two", "three"]


def test_blocks_know_their_kind_and_the_anchor_of_their_section():
    html = (
        "<p>Intro<section id=a><span id=old></span><h2>A</h2><p id=p>Text"
        "<dl><dt id=f>f()<dd>Does</dl></section><a name=b></a><h2>B</h2><pre>x</pre><h2>C</h2>"
    )
    assert [(type(b).__name__, b.place.anchor, b.depth) for b in page_of(html).blocks] == [
        ("Prose", None, 0),
        ("Heading", "a", 0),
        ("Prose", "a", 0),
        ("Term", "f", 0),
        ("Prose", "f", 1),
        ("Heading", "b", 0),
        ("Code", "b", 0),
        ("Heading", None, 0),
    ]


def test_a_row_that_is_a_name_and_its_value_is_no_header():
    (table,) = page_of("<table><tr><th>Weight<td>5<tr><th>Height<td>6</table>").blocks
    assert (table.header, len(table.rows)) == ((), 2)


@pytest.mark.parametrize(
    ("rows", "header"),
    [
        ("<tr><td>Material<td>Steel<tr><td>Weight<td>47 kg<tr><td>Height<td>80 cm", []),
        ("<tr><td>Starter<td>$5<td>3<tr><td>Pro<td>$9<td>8", []),
        ("<tr><td><b>Starter</b><td>Email<tr><td><b>Pro</b><td>Phone", []),
        ("<tr><th>Material<td>Steel<th>Colour<td>Red<tr><th>Mass<td>4 kg<th>Size<td>2 m", []),
        ("<tr><td>Plan<td>Price<td>Seats<tr><td>Pro<td>$9<td>8", ["Plan", "Price", "Seats"]),
        ("<thead><tr><td>Plan<td>Help</thead><tr><td>Pro<td>Phone", ["Plan", "Help"]),
        ("<tr class=header><td>Plan<td>Help<tr><td>Pro<td>Phone", ["Plan", "Help"]),
        ("<tr><td><td><strong>Help</strong><tr><td>Pro<td>Phone", ["", "Help"]),
    ],
)
def test_a_first_row_is_a_header_only_when_something_shows_it(rows, header):
    (table,) = page_of(f"<table>{rows}</table>").blocks
    assert [cell.plain for cell in table.header] == header
