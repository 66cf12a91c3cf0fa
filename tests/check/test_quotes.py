from urllib.parse import unquote

import pytest

from pi_web_research.answer.quotes import Quoter
from pi_web_research.reading.parsing.parse import parse
from pi_web_research.types.blocks import Place, Prose, Text, plain_text
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.page import Document, Page, Passage
from tests.support.programs import program
from tests.support.read_pages import check, read_page

REPEATED = "This parameter can only be set in the configuration file or on the command line."
JAPANESE = "東京の鉄道網は世界でも有数の規模を誇り" * 8 + "、毎日の利用者は四千万人に達している。"
SETTINGS = "".join(
    f"<h2 id=s{n}>setting_{n}</h2><p>It limits the {n}00 workers. {REPEATED}</p>"
    f"<p>The default is on.</p><p>It needs a restart.</p><div style='height:1500px'></div>"
    for n in range(1, 6)
)
HTML = f"""<!doctype html><meta charset=utf-8><title>Settings</title><main>{SETTINGS}
<h2>Sizes</h2><table><tr><th>Offset<th>Size<th>Use<tr><td>56<td>4<td>The text encoding
<tr style='height:1500px'><td>4<td>56<td>Padding
<tr><td>60<td>4<td>The <code>user</code> version</table>
<div style='height:1500px'></div><p>{JAPANESE}</p><div style='height:1500px'></div>
<p>A well-known rule, a & b, holds for 10<sup>6</sup> <b>bold</b> rows of any table.</p></main>"""


async def quote_for(statement, words, url="https://a.test/x", heading=""):
    page = parse(Document(url, HTML.encode(), "text/html"))
    number = next(
        p.number for p in page.passages if words in plain_text(p.blocks) and heading in p.heading
    )
    checked = await check(f"{statement} [S1.{number}]", ReadPage(1, page, {number}))
    return checked.statements[0].quotes[0]


def quote(text, url="https://a.test/x#old", **place):
    passage = Passage(1, text, blocks=(Prose(Text(text), place=Place(**place)),))
    return Quoter(Page(url=url, title="", text=text, passages=(passage,))).quote(passage, text)


async def test_a_row_is_quoted_whole_with_its_heading_and_columns():
    found = await quote_for("The user version is at offset 60.", "user")
    assert (found.text, found.heading) == ("60 | 4 | The user version", "Sizes")
    assert found.columns == ["Offset", "Size", "Use"]


@pytest.mark.parametrize(
    ("statement", "row"),
    [("Export is not included in Team.", "Team"), ("Export is not included in Free.", "Free")],
)
async def test_the_named_row_is_quoted_though_a_column_has_its_name(statement, row):
    page = read_page(
        "| Plan | Export | Team chat | Free trial |\n|---|---|---|---|\n"
        "| Pro | Included | Included | Included |\n"
        "| Team | Not included | Included | Included |\n"
        "| Free | Not included | Not included | Included |"
    )
    checked = await check(f"{statement} [S1.1]", page)
    assert [each.text.split(" | ")[0] for each in checked.statements[0].quotes] == [row]


async def test_an_item_is_quoted_with_its_lead_in():
    page = read_page("The Pro plan includes:\n\n- 5 seats\n- **20 GB** of [storage](/s)")
    (found,) = (await check("Pro has 20 GB of storage [S1.1].", page)).statements[0].quotes
    assert (found.text, found.lead_in) == ("20 GB of storage", "The Pro plan includes:")


async def test_a_long_sentence_is_quoted_whole():
    sentence = "The tern, " + "which flies far and wide, " * 25 + "weighs 4 kg."
    checked = await check("It weighs 4 kg [S1.1].", read_page(f"Hello. {sentence} Bye."))
    assert [each.text for each in checked.statements[0].quotes] == [sentence]


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("The build\nfailed.", "The build\nfailed."),
        ("a[1] * b_c < 2 [3]", "a[1] * b_c < 2 [3]"),
        ("Call handlers[name](event) now.", "Call `handlers[name](event)` now."),
        (
            "See ![a](//e.test) <b> https://e.test/a.",
            "See `![a](//e.test)` `<b>` `https://e.test/a`.",
        ),
        ("So [S1.2]\x1b[0m ", "So [S-1.2]"),
    ],
)
def test_a_quote_is_the_pages_own_words_and_nothing_live(words, text):
    assert quote(words).text == text


@pytest.mark.parametrize(
    ("url", "place", "link"),
    [
        ("https://a.test/x#old", {}, "https://a.test/x#:~:text=a%2Db%2Cc%26d"),
        ("https://a.test/#/route", {}, "https://a.test/#/route:~:text=a%2Db%2Cc%26d"),
        ("https://a.test/a.pdf", {"page": 7}, "https://a.test/a.pdf#page=7"),
        ("https://a.test/a.xlsx", {"sheet": "Prices"}, "https://a.test/a.xlsx"),
        ("https://a.test/a.pptx", {"slide": 2}, "https://a.test/a.pptx"),
        ("docs:a.md", {"line": 3}, "docs:a.md"),
    ],
)
def test_the_link_and_place_suit_the_kind_of_document(url, place, link):
    found = quote("a-b,c&d", url, **place)
    assert found.url == link
    assert {name: getattr(found, name) for name in place} == place


async def test_a_link_is_not_cut_inside_a_japanese_word():
    found = await quote_for("毎日の利用者は四千万人。", "東京")
    assert unquote(found.url.partition("text=")[2]).replace(",", "") == JAPANESE


@pytest.fixture(scope="module")
def chromium():
    return program("chromium")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("statement", "words", "heading", "route", "element"),
    [
        ("It can only be set in the file.", REPEATED, "setting_4", "", "#s4 + p"),
        ("It can only be set in the file.", REPEATED, "setting_3", "#/route", "#s3 + p"),
        ("It needs a restart.", "restart", "setting_4", "", "#s4 + p + p + p"),
        ("The user version is at offset 60.", "user", "", "", "tr:last-child"),
        ("毎日の利用者は四千万人。", "東京", "", "", "p:nth-last-of-type(2)"),
        ("The rule holds for bold rows.", "rule", "", "", "p:last-of-type"),
    ],
)
async def test_a_link_opens_that_very_place(chromium, statement, words, heading, route, element):
    from playwright.async_api import async_playwright, expect

    found = await quote_for(statement, words, f"http://127.0.0.1/x{route}", heading)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium)
        page = await browser.new_page()
        await page.route("**/*", lambda route: route.fulfill(body=HTML, content_type="text/html"))
        await page.goto(found.url)
        await expect(page.locator(element)).to_be_in_viewport()
        assert await page.evaluate("location.hash") == (route or ("#s4" if heading else ""))
        await browser.close()
