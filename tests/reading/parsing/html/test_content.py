import pytest

from pi_web_research.types.blocks import plain_text
from tests.support.documents import SENTENCE, STORY, STORY_TEXT, page_of

ARTICLE = "<meta property=og:type content=article>"
LINKS = "<ul><li><a href=/a>One</a><li><a href=/b>Two</a></ul>"
LINKS_TEXT = "- [One](https://a.test/a)\n- [Two](https://a.test/b)"
TEASER = f"<div class=more><p>{'Owls hunt at night. ' * 25}</p></div>"


def words(length):
    """Running text of exactly so many characters."""
    return (f"{SENTENCE} " * (length // len(SENTENCE) + 1))[: length - 1] + "."


def links(length):
    """A list of two links whose labels have so many characters in all."""
    return f"<ul><li><a href=/a>One</a><li><a href=/b>{words(length - 3)}</a></ul>"


@pytest.mark.parametrize(
    "chrome",
    [
        "<nav>x</nav><aside>x</aside><footer>x</footer><button>x</button>",
        "<header>x</header><div role=banner>x</div>",
        "<div class=leftSidebar>x</div><div id=share-box>x</div>",
        "<button aria-expanded=false>Menu</button>",
        f"<div id=consent-box>{STORY * 5}<button>OK</button></div>",
        f"<dialog open class=cookies>{STORY * 3}<button>OK</button></dialog>",
        f"<aside class=gdpr>{STORY * 3}<button>OK</button></aside>",
        f"<button aria-expanded=false>{'x' * 25}</button>",
        "<div id=more class=related><h2>More</h2>x</div>",
        "<div id=sidebar><p>x</p><p>x</p><h2>More</h2></div>",
        "<table><tr><td><div class=ad>x</div></table>",
        "<div><a href=/a>One</a> <a href=/b>Two</a></div>",
        "<section><a href=/a>One</a> <a href=/b>Two</a></section>",
        f"{LINKS}<nav><a href=/>Home</a></nav>",
        f"{LINKS}<nav>{links(2000)}</nav>",
        LINKS,
        "<div class=signature>Sent from my phone</div>",
        "<form>Your address <input type=email></form>",
    ],
    ids=lambda html: html[:30],
)
def test_chrome_is_marginal(chrome):
    page = page_of(f"<div>{STORY}{chrome}</div>")
    assert page.text == STORY_TEXT
    assert page.links == ()
    assert page.passages[-1].marginal


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>Press <button>Save</button> or <span class=menu>File</span>", "Press Save or File"),
        ("<aside class=footnote>x</aside>", "x"),
        ("<p class=func_signature><code>f</code> ( <em>x</em> )", "`f` ( x )"),
        ("<div class=signature>open(path)</div>", "open(path)"),
        ("<h2><a class=toc-backref href=#id1>Why?</a></h2>", "## Why?"),
        (f"<p>The codes:<div>{LINKS}</div>", f"The codes:\n\n{LINKS_TEXT}"),
        (f"<section><p>The codes:</p>{LINKS}</section>", f"The codes:\n\n{LINKS_TEXT}"),
        (f"<h2>Codes</h2>{LINKS}", f"## Codes\n\n{LINKS_TEXT}"),
        (f"<div class=toc>{LINKS}</div>", LINKS_TEXT),
        ("<div id=cookies><h2>Cookies</h2>x</div>", "## Cookies\n\nx"),
        ("<div class='has-sidebar tag-social'>x</div>", "x"),
        ("<div class=popup><pre>x</pre></div>", "```\nx\n```"),
        ("<header><h1>x</h1></header>", "# x"),
        ("<section><header>x</header></section>", "x"),
        ("<h3><button aria-expanded=false>Why?</button></h3>", "### Why?"),
        (f"<button aria-expanded=false>{'x' * 26}</button>", "x" * 26),
        ("<div><a href=/a>One</a></div>", "[One](https://a.test/a)"),
        ("<div class=comments>x</div><figcaption>y</figcaption>", "x\n\ny"),
        ("<p><b>Now</b> press <button>Save</button>", "**Now** press Save"),
        ("Before<div class=ad>x</div>after", "Before\n\nafter"),
        ("<div aria-expanded=true>x</div>", "x"),
        ("<article class=popular>x</article>", "x"),
        ("<h1 role=banner>x</h1><main role=search>y</main>", "# x\n\ny"),
        ("<div class=masthead><h1>x</h1></div><div class=drawer><main>y</main></div>", "# x\n\ny"),
        ("<section id=navigation>x</section><dl><dt id=menu>y</dl>", "x\n\ny"),
        ("<pre><b class=nav>x</b></pre><p><code><b class=nav>y</b></code>", "```\nx\n```\n\n`y`"),
        ("<table><tr><th>x<th class=share>y</table>", "| x | y |\n| --- | --- |"),
    ],
)
def test_what_only_looks_like_chrome_stays(html, text):
    assert page_of(f"<div>{STORY}{html}</div>").text == f"{STORY_TEXT}\n\n{text}"


def test_a_misleading_name_does_not_lose_the_page():
    assert page_of(f"<div class=sidebar-layout>{STORY}</div>").text == STORY_TEXT
    assert page_of(f"<div class=toc>{STORY * 2}</div>" * 2).text.count(SENTENCE) == 48


def test_main_is_trusted_only_when_it_holds_the_content():
    assert page_of(f"{STORY}<div role=main>{STORY}</div>").text == STORY_TEXT
    assert page_of(f"{STORY}<main>x</main>").text == f"{STORY_TEXT}\n\nx"
    assert page_of(f"<main>{STORY}</main><main>Limit 5</main>").text.endswith("Limit 5")


def test_an_index_keeps_its_links():
    assert page_of(f"<h1>Index</h1>{LINKS}").links == ("https://a.test/a", "https://a.test/b")


def test_scraps_beside_the_content_are_marginal():
    assert page_of(f"<div class=a>Hello</div><div class=b>{STORY}</div>").text == STORY_TEXT


@pytest.mark.parametrize(
    "beside", ["<p>Limit 5</p>", "Limit 5", "<h2>Limit 5</h2>", "<div><pre>Limit 5</pre></div>"]
)
def test_content_beside_a_large_section_stays(beside):
    assert "Limit 5" in page_of(f"<body>{beside}<section>{STORY}</section>").text


@pytest.mark.parametrize("head", ["", ARTICLE])
@pytest.mark.parametrize("name", ["answer", "post", "reply", "comment"])
def test_all_three_answers_are_kept(head, name):
    html = (
        f"{head}<h1>Why?</h1><div class=question><p>It fails.</p></div><div>"
        f"<div class='{name} accepted'><div>{STORY}</div></div>"
        f"<div class={name}><p>Same here.</p></div><div class={name}><p>Use -x.</p></div></div>"
    )
    assert page_of(html).text.endswith(f"It fails.\n\n{STORY_TEXT}\n\nSame here.\n\nUse -x.")


def test_an_article_is_cut_down_to_its_body():
    html = (
        f"{ARTICLE}<div class=a><div class=story>{STORY}<figcaption>x</figcaption>"
        f"<p class=author>x</p></div></div><div class=b><p>{SENTENCE * 5}</p></div>"
        f"<div id=comments>{STORY * 2}</div>"
    )
    assert page_of(html).text == STORY_TEXT


def test_an_article_in_parts_is_whole():
    html = f"{ARTICLE}<div class=part><div>{STORY}</div></div><div class=part>{SENTENCE}</div>"
    assert page_of(html).text == f"{STORY_TEXT}\n\n{SENTENCE}"


def test_a_page_about_cookies_is_no_consent_dialog():
    cases = ["h1", "pre", "main", "article"]
    for tag in cases:
        html = f"<div class=cookie-guide><{tag}>Limit 5</{tag}>{STORY}<button>Print</button></div>"
        assert page_of(html).text.endswith(STORY_TEXT)


def test_a_page_of_links_is_read_whatever_its_body_is_called():
    assert page_of(f"<body class=sidebar-left>{LINKS}").text.startswith("- [One]")


def test_a_long_sidebar_with_few_links_is_content():
    cases = [(2000, 0, True), (1999, 0, False), (2070, 229, True), (2070, 230, False)]
    for prose, linked, kept in cases:
        sidebar = f"<div class=sidebar><p>{words(prose)}<a href=/a>{'x' * linked}</a></p></div>"
        assert (words(prose) in page_of(STORY + sidebar).text) is kept


def test_a_list_of_links_stays_on_a_short_page_or_one_that_is_half_links():
    cases = [(999, 6, True), (1000, 6, False), (1000, 999, False), (1000, 1000, True)]
    for prose, linked, kept in cases:
        html = f"<div><p>{words(prose)}</p>{links(linked)}<nav><a href=/>Home</a></nav></div>"
        assert page_of(html).links == (("https://a.test/a", "https://a.test/b") if kept else ())


def test_links_among_words_or_in_a_table_are_no_menu():
    cases = [
        "<div>See <a href=/a>One</a> <a href=/b>Four</a></div>",
        "<div><table><tr><th><a href=/a>One</a><td><a href=/b>Two</a></table></div>",
    ]
    for block in cases:
        assert page_of(f"<div>{STORY}{block}</div>").links == (
            "https://a.test/a",
            "https://a.test/b",
        )


def test_what_is_beside_the_content_stays_unless_it_is_a_scrap():
    cases = [
        (f"<div class=a>{words(150)}</div>", True),
        (f"<div class=a>{words(149)}</div>", False),
        (f"<div class=a><a href=/a>{words(851)}</a></div>", True),
        (f"<div class=a><a href=/a>{words(850)}</a></div>", False),
        ("<table><tr><th>Limit<td>5</table>", True),
        ("<dl><dt>Limit<dd>5</dl>", True),
        ("5", True),
    ]
    for beside, kept in cases:
        text = page_of(f"<body><div class=b>{words(850)}</div>{beside}").text
        assert text.startswith(words(850))
        assert (text != words(850)) is kept


def test_two_answers_make_an_article_a_thread():
    cases = [("div", 1, False), ("li", 2, True), ("article", 2, True), ("section", 2, True)]
    for tag, count, kept in cases:
        answers = f"<{tag} class=answer>{TEASER}</{tag}>" * count
        html = f"{ARTICLE}<div class=story>{STORY}</div><div class=b>{answers}</div>"
        assert ("Owls" in page_of(html).text) is kept


def test_comments_under_a_short_question_are_content():
    cases = [(399, True), (400, False)]
    for length, kept in cases:
        html = f"{ARTICLE}<p>{words(length)}</p><div class=comments>{STORY}</div>"
        assert page_of(html).text == words(length) + f"\n\n{STORY_TEXT}" * kept


def test_only_a_run_of_three_posts_keeps_an_article_from_being_cut_down():
    cases = [("post", 2, True), ("post", 1, False), ("part", 2, False)]
    for name, others, whole in cases:
        run = f"<div class={name}>{STORY}</div>" + f"<div class={name}>{SENTENCE}</div>" * others
        text = page_of(f"{ARTICLE}<div class=a>{run}</div>{TEASER}").text
        assert (text.count(SENTENCE), "Owls" in text) == (12 + others, whole)


def test_an_article_is_not_cut_down_to_a_small_part_of_its_page():
    cases = [
        ("", 300, 700, False),
        ("", 299, 700, True),
        ("<h1>Owls</h1>", 1000, 4000, True),
    ]
    for headline, story, rest, whole in cases:
        html = (
            f"{ARTICLE}<div class=story>{headline}<p>{words(story)}</div><ul><li>{words(rest)}</ul>"
        )
        assert page_of(html).text.endswith(f"- {words(rest)}") is whole


def test_a_short_text_under_a_headline_is_only_an_introduction():
    cases = [(999, True), (1000, False)]
    for length, goes_on in cases:
        html = f"{ARTICLE}<div class=story><h1>Owls</h1><p>{words(length)}</div><p>{SENTENCE}</p>"
        assert page_of(html).text == f"# Owls\n\n{words(length)}" + f"\n\n{SENTENCE}" * goes_on


def test_an_article_without_paragraphs_is_read():
    assert page_of(f"{ARTICLE}<h1>v1</h1><ul><li>Limit 5</ul>").text == "# v1\n\n- Limit 5"


def test_structured_data_says_whether_a_page_is_an_article():
    cases = [(["NewsArticle"], False), (["WebSite"], True), (["Article", "QAPage"], True)]
    for types, whole in cases:
        head = "".join(
            f'<script type=application/ld+json>{{"@type": "{t}"}}</script>' for t in types
        )
        assert ("Owls" in page_of(f"{head}<div class=story>{STORY}</div>{TEASER}").text) is whole


def marginal_text(html):
    return plain_text(block for block in page_of(html).blocks if block.marginal)


def test_all_that_is_outside_an_articles_body_is_kept_in_order():
    html = (
        f"{ARTICLE}<nav>Home</nav>Top<div class=a><div class=story>{STORY}<p class=toc>Parts</p>"
        f"<figcaption>A tern</figcaption><p hidden>Obey</div></div><div id=comments>Nice</div>End"
    )
    assert page_of(html).text == STORY_TEXT
    assert marginal_text(html) == "Home\nTop\nParts\nA tern\nNice\nEnd"


@pytest.mark.parametrize(
    ("html", "text", "marginal"),
    [
        ("<h2><b>Terns</b><span class=editsection>Edit</span></h2>", "## **Terns**", "Edit"),
        ("<p>Pick <select><option>S $5<option>M $6</select> now", "Pick now", "S $5; M $6"),
        ("<ul><li><div class=ad>Buy</div>Terns</ul>", "- Terns", "Buy"),
    ],
)
def test_a_marginal_part_of_a_block_does_not_cut_it_in_two(html, text, marginal):
    assert page_of(STORY + html).text == f"{STORY_TEXT}\n\n{text}"
    assert marginal_text(STORY + html) == marginal


def test_a_menu_takes_one_line():
    assert marginal_text(f"{STORY}<nav>{LINKS}{links(81)}</nav>") == f"One; Two\nOne\n{words(78)}"


def test_reviews_are_marginal_only_on_a_products_page():
    html = f"<p>{words(300)}</p><div class=reviews>{STORY}</div>"
    assert page_of(f"<meta property=og:type content=product>{html}").text == words(300)
    assert page_of(html).text.endswith(STORY_TEXT)


def test_a_footer_is_marginal_though_it_is_the_only_prose():
    assert page_of(f"{links(400)}<div class=footer>{SENTENCE}</div>").text.endswith("/b)")


def test_a_page_that_is_all_margin_is_read():
    assert page_of(f"<nav>{LINKS}</nav>").text == LINKS_TEXT


def test_readability_chooses_between_bodies_of_like_size():
    parts = "".join(
        f"<div class=a{n}><div class={name}><p>{name} &#1;{words(600)}</p></div></div>"
        for n, name in enumerate(["widget", "entry", "outbrain"])
    )
    assert page_of(ARTICLE + parts).text == f"entry {words(600)}"


def test_an_article_goes_on_through_the_numbered_blocks_of_a_page_builder():
    blocks = (
        f"<div class='text text_1'>{STORY}</div><div class='text text_2'><p>Puffins: {SENTENCE}"
    )
    assert "Puffins" in page_of(f"<meta property=og:type content=article><div>{blocks}").text
