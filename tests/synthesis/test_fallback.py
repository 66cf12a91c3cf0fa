from pi_web_research.testing import FakeWeb
from tests.support.scripted import TERN, html, run


async def test_quotes_from_one_passage_keep_the_order_of_the_page():
    first, best = "The tern is a bird.", "The tern bird can weigh 4 kg."
    too_long = f"Gulls are {'very ' * 70}loud."
    web = FakeWeb({TERN: html("Sea", f"{first} {too_long} {best}")})
    report = await run(web, "none", settings={"max_report_chars": 500})
    assert report.answer == f"[1]\n> {first}\n>\n> {best}"
