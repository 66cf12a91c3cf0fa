"""The HTML export in headless Chromium."""

import os
import shutil

import pypdfium2
import pytest

from tests.support.reports import AGE, ANSWER, WEIGHT, bird_report, report_saying

pytestmark = pytest.mark.slow
PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}


@pytest.fixture
def show(tmp_path):
    """Opens a report's file, and checks at the end that the page asked for nothing else."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        if os.environ.get("TESTBED_REQUIRED"):
            pytest.fail("`chromium` should be on PATH, and is not")
        pytest.skip("put chromium on PATH to run this")
    file, requests = tmp_path / "report.html", []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)

        def open_report(report, **device):
            file.write_text(report.to_html(), "utf-8")
            page = browser.new_page(offline=True, **device)
            page.on("request", lambda request: requests.append(request.url))
            page.goto(file.as_uri())
            return page

        yield open_report
        browser.close()
    assert requests == [file.as_uri()]


def shown(page):
    return page.locator(".card:visible").all_inner_texts()


def test_a_quote_shows_on_hover_and_its_link_can_be_reached(show):
    page = show(bird_report())
    assert shown(page) == []
    for statement, quote in (
        (page.locator(".statement").first, WEIGHT),
        (page.locator("td .statement"), AGE),
    ):
        page.mouse.move(0, 0)
        statement.hover()
        (card,) = shown(page)
        assert quote.text in card
        link, start = statement.locator("cite a"), statement.bounding_box()
        end = link.bounding_box()
        page.mouse.move(start["x"] + start["width"] / 2, end["y"] + 5, steps=40)
        page.mouse.move(end["x"] + 5, end["y"] + 5, steps=40)
        assert link.evaluate("link => link.matches(':hover') && link.href") == quote.url


def test_the_keyboard_reaches_each_quote_and_its_link(show):
    page = show(bird_report())
    page.keyboard.press("Tab")
    assert WEIGHT.text in shown(page)[0]
    for _ in ("the citation", "the quote's link"):
        page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.href") == WEIGHT.url
    page.keyboard.press("Tab")
    assert "The page says 90 km/h." in shown(page)[0]


def test_on_a_phone_nothing_is_too_wide_and_a_tap_shows_the_quote(show):
    wide = f"\n\n{'x' * 200}\n\n```\n{'y' * 200}\n```\n\n|{'column|' * 20}\n|{'-|' * 20}"
    page = show(bird_report(answer=ANSWER + wide, goal="z" * 200), **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    page.locator("td .sign").tap()
    (card,) = shown(page)
    box = page.locator(".card:visible").bounding_box()
    assert AGE.text in card
    assert (box["x"], box["width"], round(box["y"] + box["height"])) == (0, 360, 640)
    page.locator("h1").tap()
    assert shown(page) == []


def test_in_print_each_verdict_quote_and_address_is_on_the_paper_once(show):
    page = show(bird_report())
    page.locator(".statement").first.focus()
    text = " ".join(
        sheet.get_textpage().get_text_range() for sheet in pypdfium2.PdfDocument(page.pdf())
    )
    for words in (WEIGHT.text, AGE.text, "The page says 90 km/h.", "https://gulls.test/a.pdf"):
        assert text.count(words) == 1


def test_a_pages_markup_neither_runs_nor_loads(show, server):
    text = f"</title><script>document.title='ran'</script><img src='{server.url}/x'>"
    page = show(report_saying(text).model_copy(update={"answer": f"{text} ![]({server.url}/y)"}))
    assert (page.title(), page.locator("h1").inner_text()) == (text, text)
    assert (page.locator("img, script").count(), server.requests) == (0, [])
