from datetime import date

from pi_web_research.funnel.results import KeptResult
from pi_web_research.strategies.listing import Listing
from pi_web_research.types.report import Funnel


def test_a_result_shows_its_date_and_a_bounded_snippet():
    result = KeptResult("https://a.test/", "Terns", "x" * 401, date(2024, 5, 6), tier="docs")
    assert Listing(results=[result], funnel=Funnel(results=2, kept=1)).text == (
        f"1. [docs] Terns (2024-05-06)\n   https://a.test/\n   {'x' * 399}…\n\n"
        "2 results → 1 after discard"
    )
