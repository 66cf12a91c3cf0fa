import json

import pytest

from pi_web_research.reading.parsing.parse import parse
from pi_web_research.types.page import Document
from tests.support.documents import SENTENCE, STORY, URL, page_of

SCRIPT = "<script src=/app.js></script>"
WAITING = "<p>Loading plans...</p><p>It costs $<span class=p>0</span> per month.</p>"


@pytest.mark.parametrize(
    "html",
    [
        WAITING,
        "<div>Fetching prices…</div><p>It costs $0.00 per month.</p>",
        "<p>It costs $<span id=p>0</span> per month.</p>",
        "<p>It costs $<span id=p>--</span> per month.</p>",
        "<p>It costs $<span class=js-price>0</span> per month.</p>",
        "<p>It costs <span class=skeleton>$0</span> per month.</p>",
        "<p>It costs <span>$0.00</span> per month.</p><div class=spinner></div>",
        "<div aria-busy=true><p>It costs $0 per month.</p></div>",
        "<p>It costs $<span class=p>XX</span> per month.</p><p>Loading prices</p>",
        "<p>It costs $<span id=p></span> per month.</p>"
        "<script>load(x => document.getElementById('p').textContent = x)</script>",
        "<p>It costs $<span data-plan=pro>0</span> per month.</p>"
        "<script>load(x => document.querySelector('main [data-plan]').innerText = x)</script>",
        "<p>It costs $<span x-text=price>0</span> per month.</p>",
        "<p>It costs <span class=p>$0</span> per month.</p>"
        "<script>load(x => document.querySelector('.p').textContent = x)</script>",
    ],
)
def test_a_figure_that_a_script_fills_in_cannot_be_quoted(html):
    page = page_of(f"<main>{html}{STORY}</main>{SCRIPT}")
    assert "It costs $[not loaded] per month." in page.text
    assert page.needs_script
    assert ["--browser auto" in warning for warning in page.warnings] == [True]


@pytest.mark.parametrize(
    "html",
    [
        "<p>It costs <span class=price>$0</span> per month.</p>",
        "<p>It costs $0 per month.</p><p>Loading comments…</p>",
        "<p>It costs <span id=a class=p>$0</span> per month, or <span id=b class=p>$9</span>.</p>",
        "<p>It costs $0 per month, or $9.</p><button><i class=spinner></i>Buy</button>",
        "<p>It costs <a data-target=2>$0</a> per month.</p>",
        "<p>It costs $0 per month.</p><div class=spinner hidden></div>",
        "<p>It costs $0 per month. <span class=comment-counter>0</span></p>",
        "<p>It costs $0 per month.</p><pre>Loading...</pre><h2>Loading</h2>",
    ],
)
def test_a_true_zero_stays_and_the_page_is_whole(html):
    page = page_of(f"<main>{html}{STORY}</main>{SCRIPT}")
    assert ("It costs $0 per month" in page.text, page.warnings) == (True, ())


@pytest.mark.parametrize(
    ("counter", "figure"),
    [
        ("<span data-from-value=0 data-to-value=4217>0</span>", "4217"),
        ("<span data-duration=2000 data-target=4,217>0+</span>", "4,217+"),
        ("<span class=counter data-value=4217><span>0</span></span>", "4217"),
        ("<span data-purecounter-start=5 data-purecounter-end=4217>0</span>", "4217"),
        ("<span data-from=100 data-to=4217>100</span>", "4217"),
        ("<span class=purecounter data-purecounter-end=4.2k></span>", "4.2k"),
        ("<span data-number=4217>000</span>", "[not loaded]"),
        ("<span>0</span>+", "[not loaded]+"),
        ("<span class=odometer>0</span>", "[not loaded]"),
    ],
)
def test_a_counter_reads_as_the_figure_that_it_counts_up_to(counter, figure):
    assert page_of(f"<p>{counter} pumps</p>{SCRIPT}").text == f"{figure} pumps"


@pytest.mark.parametrize(
    "rest",
    [
        "<div>Loading…</div>",
        "<div class=Skeleton_line></div>",
        "<div aria-busy=true></div>",
        "<div id=app><p>It weighs {{ pump.weight }}.</p></div>",
        f"<script type=application/json>{json.dumps({'body': STORY})}</script>",
        f"<script>window.__STATE__ = {json.dumps({'body': STORY})}</script>",
        f"<script>window.__STATE__ = {{body: {[SENTENCE] * 12}}}</script>",
        "<div hx-get=/rest hx-trigger=load></div>",
        "<noscript>Please enable JavaScript to read the rest.</noscript><div id=root></div>",
    ],
    ids=lambda html: html[:30],
)
def test_a_teaser_says_that_the_rest_needs_scripts(rest):
    teaser = f"<main><h1>Terns</h1><p>{SENTENCE}</p><p>{SENTENCE}</p>{{}}</main>{SCRIPT}"
    assert page_of(teaser.replace("{}", rest)).needs_script
    assert not page_of(teaser.replace("{}", "")).needs_script


def test_once_scripts_have_run_a_zero_is_false_only_while_the_page_is_loading():
    def rendered(html):
        return parse(Document(URL, (html + SCRIPT).encode(), "text/html", rendered=True))

    free = rendered("<p>It costs $<span id=p>0</span> per month.</p>")
    assert (free.text, free.warnings) == ("It costs $0 per month.", ())
    stuck = rendered(WAITING)
    assert ("$0" in stuck.text, stuck.needs_script) == (False, False)
    assert "still loading" in stuck.notice


def test_the_next_page_is_a_notice_and_no_warning():
    page = page_of(f"<link rel=next href=?page=2>{STORY}")
    assert (page.notice, page.warnings) == (f"The next page is {URL}?page=2", ())
