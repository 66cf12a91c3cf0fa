"""The queries that code writes, for a search and for ranking passages."""

import pytest

from pi_web_research import Page, Report
from pi_web_research.run.queries import first_query, missing_name_query, ranking_queries
from pi_web_research.types.request import parse_request

STORY = "It was so. " * 20
WORDS = [f"word{letter}" for letter in "abcdefghijklmnop"]


def after(goal):
    return Report(text="", status="verified", goal=goal)


@pytest.mark.parametrize(
    ("goal", "query"),
    [
        ("tern ".ljust(200, "."), "tern ".ljust(200, ".")),
        ("tern ".ljust(201, "."), "tern"),
        ("." * 201, "." * 200),
        (f"{STORY}Do terns eat fish? Rain fell. Do gulls nest?", "terns eat fish gulls nest"),
        (f"Terns eat fish. {STORY}Rain fell.", "Terns eat fish"),
        (f"Rain fell. {STORY}Do terns nest?", "Rain fell terns nest"),
        (f"{STORY}Do terns at https://a.test/x eat fish?", "terns eat fish"),
        (f"{STORY}Is it {' '.join(WORDS)}?", " ".join(WORDS[:14])),
        (f"{STORY}It is in Kent. Is it {' '.join(WORDS)}?", " ".join([*WORDS[:13], "Kent"])),
        (
            f"{STORY}We saw Ayr, Bude, Cley, Deal, Deal, Deal and Cley. Do terns nest in Ayr?",
            "terns nest Ayr Deal Cley Bude",
        ),
        (
            f"{STORY}We saw Ayr, Bude, Cley, Deal and Deal. Do terns eat fish?",
            "terns eat fish Deal Ayr Bude",
        ),
    ],
    ids=lambda text: text[-24:],
)
def test_a_goal_past_200_characters_gives_way_to_what_it_asks_and_its_commonest_names(goal, query):
    assert first_query(parse_request(goal)) == query


@pytest.mark.parametrize(
    ("goal", "more", "query"),
    [
        ("Do the terns nest?", {}, "terns nest"),
        ("?!", {}, "?!"),
        ("Do the terns nest?", {"after": after("Do Terns eat fish?")}, "terns nest eat fish"),
        ("Is it in Kent?", {"user_message": "Is it in Kent or in Ayr?"}, "Ayr Kent"),
    ],
)
def test_keywords_gain_only_the_words_that_they_lack(goal, more, query):
    assert first_query(parse_request(goal, **more), as_keywords=True) == query


def test_passages_are_ranked_for_the_gist_the_goal_the_fields_the_focus_and_the_earlier_goal():
    goal = f"{STORY}Do terns eat fish?"
    fields = {"properties": {"prey": {}, "size": {"description": "x" * 1_000}}}
    request = parse_request(goal, "diet", output_type=fields, after=after("Gulls?"))
    described = "prey; size ".ljust(999, "x") + "…"
    assert ranking_queries(request) == ["terns eat fish", goal, described, "diet", "Gulls?"]


@pytest.mark.parametrize(
    ("goal", "query"),
    [
        ("tern ".ljust(200, "."), "tern ".ljust(200, ".")),
        ("https://a.test/ terns https://b.test/", "terns"),
        ("https://a.test/", "https://a.test/"),
    ],
    ids=["short", "addresses", "address"],
)
def test_passages_are_ranked_for_an_address_only_when_there_is_nothing_else(goal, query):
    assert ranking_queries(parse_request(goal, focus=goal)) == [query]


def test_the_first_missing_name_is_sought_and_no_part_of_an_address_is_one():
    request = parse_request("Is https://a.test/McCoy right on Kent, Ayr or Bude?")
    page = Page(url="https://a.test/", title="Coast", text="In KENT.")
    assert missing_name_query(request, [page], ["Ayr beach beach", "Ayr pier", "Ayr pier"]) == (
        "Ayr pier beach"
    )
