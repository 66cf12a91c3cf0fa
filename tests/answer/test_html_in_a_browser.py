"""The HTML export, and the links to quotes, in headless Chromium and Firefox."""

from unicodedata import normalize

import pypdfium2
import pytest

from pi_web_research.answer.quotes import Quoter
from pi_web_research.reading.parsing.parse import parse
from pi_web_research.types.page import Document
from pi_web_research.types.report import Quote
from tests.support.firefox import running_firefox
from tests.support.programs import program
from tests.support.reports import (
    AGE,
    ANSWER,
    PAGE,
    SPEED,
    WEIGHT,
    bird_report,
    report_saying,
    statement,
)

pytestmark = pytest.mark.slow
PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
LONG = Quote(text="A tern can weigh 4 kg, as the survey found. " * 5, url=PAGE)


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    path = program("firefox-esr", "firefox")
    with running_firefox(path, tmp_path_factory.mktemp("profile")) as page:
        yield page


@pytest.fixture
def show(chromium, tmp_path):
    """Opens a report's file, and checks at the end that the page asked for nothing else."""
    file, requests, pages = tmp_path / "report.html", [], []

    def open_report(report, **device):
        file.write_text(report.to_html(), "utf-8")
        pages.append(page := chromium.new_page(offline=True, **device))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(file.as_uri())
        return page

    yield open_report
    pages[0].close()
    assert requests == [file.as_uri()]


@pytest.fixture(params=["chromium", "firefox"])
def show_in_each(request, tmp_path):
    def open_report(report, width, height):
        if request.param == "chromium":
            viewport = {"width": width, "height": height}
            return show(report, viewport=viewport, has_touch=True, is_mobile=width < 500)
        (file := tmp_path / "report.html").write_text(report.to_html(), "utf-8")
        show.open(file.as_uri(), width, height)
        return show

    show = request.getfixturevalue("show" if request.param == "chromium" else "firefox")
    return open_report


def long_list(**changes):
    """Forty items, of which the thirtieth failed."""
    items = [f"Tern {n} weighs a great deal [1]." for n in range(1, 41)]
    answer = "\n".join(f"- {item}" for item in items)
    statements = [statement(answer, item, quotes=[LONG]) for item in items]
    statements[29] = statement(answer, items[29], "unconfirmed", against=[SPEED])
    return bird_report(answer=answer, statements=statements, **changes)


def shown(page):
    return page.evaluate(
        "[...document.querySelectorAll('.card')].filter(c => c.checkVisibility()).map(c => c.id)"
    )


def box(page, selector):
    return page.evaluate(f"document.querySelector('{selector}').getBoundingClientRect().toJSON()")


def middle(page, selector):
    found = box(page, selector)
    return found["x"] + found["width"] / 2, found["y"] + found["height"] / 2


def is_in_view(page, selector):
    found = box(page, selector)
    return found["top"] >= -1 and found["bottom"] <= page.evaluate("innerHeight") + 1


def test_a_tap_near_the_foot_of_a_phone_opens_the_quote_and_another_closes_it(show_in_each):
    page = show_in_each(long_list(), 360, 640)
    address = page.evaluate("location.href")
    page.evaluate(f"scrollBy(0, {middle(page, '#statement-20 label')[1]} - innerHeight + 35)")
    page.touchscreen.tap(90, page.evaluate("innerHeight") - 38)

    assert (shown(page), page.evaluate("location.href")) == (["card-20"], address)
    assert is_in_view(page, "#card-20")
    page.touchscreen.tap(*middle(page, "#card-20 .close"))
    assert shown(page) == []
    page.touchscreen.tap(*middle(page, "#statement-20 .sign"))
    assert (shown(page), page.evaluate("location.href")) == (["card-20"], address)


@pytest.mark.parametrize("window", [(1280, 800), (640, 400)], ids=["100%", "200%"])
def test_the_keyboard_shows_each_quote_whole_and_reaches_its_link(show_in_each, window):
    page = show_in_each(long_list(), *window)
    # The twelfth statement starts at the foot of the window, where a card below it would be lost.
    page.evaluate(f"scrollBy(0, {middle(page, '#statement-12 label')[1]} - innerHeight + 20)")
    page.evaluate("document.querySelector('#statement-12 .cite').focus()")
    for number in range(12, 18):
        page.keyboard.press("Tab")
        assert (shown(page), is_in_view(page, f"#card-{number}")) == ([f"card-{number}"], True)
        assert is_in_view(page, f"#statement-{number} .sign")
        page.keyboard.press("Tab")
        assert page.evaluate("document.activeElement.href") == LONG.url
        page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.evaluate("document.querySelector(':popover-open').id") == "card-18"
    page.keyboard.press("Escape")
    assert page.evaluate("document.querySelector(':popover-open')") is None


def test_the_mouse_reaches_each_item_of_a_list_and_a_click_keeps_its_quote(show):
    page = show(long_list())
    page.locator("#answer").evaluate("heading => heading.scrollIntoView()")
    for number in range(1, 9):
        page.mouse.move(*middle(page, f"#statement-{number} label"), steps=3)
        assert shown(page) == [f"card-{number}"]
    page.mouse.click(*middle(page, "#statement-8 label"))
    page.mouse.move(*middle(page, "#card-8 cite a"), steps=5)
    assert page.locator("#card-8 cite a").evaluate("link => link.matches(':hover')")


def test_the_first_screen_shows_the_failure_with_its_source(show):
    page = show(long_list(warnings=[f"Page {n} was not read." for n in range(12)]))
    assert is_in_view(page, f'#unconfirmed-statements a[href="{SPEED.url}"]')
    page.locator("#unconfirmed-statements").get_by_text("Show in the text").click()
    assert is_in_view(page, "#statement-30 label")


def test_on_a_phone_nothing_is_too_wide(show):
    wide = f"\n\n{'x' * 200}\n\n```\n{'y' * 200}\n```\n\n|{'column|' * 20}\n|{'-|' * 20}"
    page = show(bird_report(answer=ANSWER + wide, goal="z" * 200), **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.locator("td .sign").tap()
    assert AGE.text in page.locator(".card:visible").inner_text()
    page.touchscreen.tap(5, 5)
    assert shown(page) == []


def test_arabic_under_an_english_heading_runs_from_the_right(show):
    sentences = ["PostgreSQL يدعم أربعة مستويات [1].", "وهو يعيش ثلاثين عاما [2]."]
    answer = f"## Isolation\n\n{' '.join(sentences)}"
    page = show(bird_report(answer=answer, statements=[statement(answer, s) for s in sentences]))
    parts = [f"#statement-{n} {part}" for n in (1, 2) for part in (".cite", ".sign")]
    places = [middle(page, part)[0] for part in parts]

    assert places == sorted(places, reverse=True)
    assert box(page, "#statement-1 label")["right"] == pytest.approx(box(page, "article")["right"])
    assert page.locator("article h2").evaluate("h => getComputedStyle(h).direction") == "ltr"


def test_on_paper_each_quote_stands_once_and_a_wide_table_has_whole_words(show):
    cells = ["Enterprise", "Internationalcorp", "1,250,000", "Southeastern", "$12,345.67"]
    cells += ["99.9995%", "Documentation", "Unavailable"]
    table = f"\n\n|{'Column|' * 8}\n|{'-|' * 8}\n|{'|'.join(cells)}|"
    page = show(bird_report(answer=ANSWER + table))
    page.locator("#statement-1 label").click()
    sheets = pypdfium2.PdfDocument(page.pdf(format="A4"))
    text = normalize("NFKC", " ".join(sheet.get_textpage().get_text_range() for sheet in sheets))

    once = [WEIGHT.text, AGE.text, SPEED.text, AGE.url.partition("#")[0], "flight.test/a#top"]
    assert [words for words in (*once, *cells) if text.count(words) != 1] == []


def test_a_pages_markup_neither_runs_nor_loads(show, server):
    text = f"</title><script>document.title='ran'</script><img src='{server.url}/x'>"
    page = show(report_saying(text).model_copy(update={"answer": f"{text} ![]({server.url}/y)"}))
    assert (page.title(), page.locator("h1").inner_text()) == (text, text)
    assert (page.locator("img, script").count(), server.requests) == (0, [])


@pytest.mark.parametrize(
    ("sentence", "place"),
    [
        ("Its largest nest covers about 2 m<sup>2</sup>", "#quoted"),
        ("The whole colony leaves in autumn<sup>1</sup>", "#quoted"),
        ("The colony leaves in autumn<sup><a href='#n'>[1]</a></sup>", "#quoted"),
        ("<sup>14</sup>C dating gave the age of the nest.", "#quoted"),
        ("Words that the page has lost since it was read.", "#nests"),
    ],
)
def test_a_link_opens_a_quote_beside_a_superscript_or_else_its_section(chromium, sentence, place):
    from playwright.sync_api import expect

    gap = "<p style='height: 2000px'>Terns are seabirds, and are found along most coasts.</p>"
    html = f"<main>{gap}<h2 id=nests>Nests</h2>{gap}<p id=quoted>{sentence}</p>{gap}</main>"
    read = parse(Document(url="http://127.0.0.1/x", body=html.encode(), content_type="text/html"))
    passage, block = next(
        (p, b)
        for p in read.passages
        for b in p.blocks
        if "Terns" not in b.text.plain and b.text.plain != "Nests"
    )
    url = Quoter(read).quote(passage, block.text.plain).url

    with chromium.new_page() as page:
        served = html.replace("Words that the page has lost since it was read.", "Others.")
        page.route("**/*", lambda route: route.fulfill(body=served, content_type="text/html"))
        page.goto(url)
        expect(page.locator(place)).to_be_in_viewport()
