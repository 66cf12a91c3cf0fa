import pytest

from pi_web_research import Query
from pi_web_research.search.queries import fit, shorten
from tests.search.services import scripted


def test_a_goal_only_provider_sees_the_goal_and_the_locale_alone():
    query = Query("a page's words", "Terns?", 3, True, ("a.test",), "news", "pt", "BR")
    assert fit(query, scripted("x", goal_only=True)) == Query(
        "Terns?", "Terns?", language="pt", region="BR"
    )


@pytest.mark.parametrize(("asked", "sent"), [(0, 1), (1, 1), (20, 20), (21, 20)])
def test_between_1_and_20_results_are_asked_for(asked, sent):
    assert fit(Query("q", max_results=asked), scripted("x")).max_results == sent


@pytest.mark.parametrize(
    ("text", "short"),
    [
        ("12345 7890", "12345 7890"),
        ("12345 7890 2", "12345 7890"),
        ("12345 78901 3", "12345"),
        ("1234 678901", "1234 67890"),
    ],
)
def test_a_long_text_ends_at_a_word_unless_that_loses_half(text, short):
    assert shorten(text, 10) == short
