import json

import pytest

from pi_web_research import Criterion, UsageError
from pi_web_research.types.request import Request, parse_criteria, parse_request, parse_urls


def kinds(count, **more):
    return [{"category": f"c{n}", "description": "d", **more} for n in range(count)]


def test_defaults():
    assert parse_request("Why?") == Request(goal="Why?")


def test_what_people_and_models_send_is_accepted():
    request = parse_request(
        " Why?\x1b[31m ",
        " a table ",
        " DEEP ",
        json.dumps(kinds(2)),
        recent=True,
        domains="A.test,https://www.a.test/x,b.test",
        user_message="Por quê?",
    )
    assert request == Request(
        goal="Why?",
        focus="a table",
        depth="deep",
        criteria=(Criterion("c0", "d"), Criterion("c1", "d")),
        recent=True,
        domains=("a.test", "b.test"),
        user_message="Por quê?",
    )


def test_a_goal_may_fill_the_limit_and_the_users_words_are_cut_to_it():
    request = parse_request("x" * 10_000, " ", None, user_message="y" * 10_001)
    assert (request.focus, request.depth, request.user_message) == (None, "quick", "y" * 10_000)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([" \n"], "The goal is empty. Say what to find out, as a full question."),
        (["x" * 10_001], "The goal has 10,001 characters. Shorten it to 10,000 or fewer."),
        (["x", 7], "The focus must be text, not int."),
        (["x", None, "medium"], "Unknown depth 'medium'. Use 'quick', 'deep' or 'report'."),
    ],
)
def test_bad_requests(arguments, message):
    with pytest.raises(UsageError) as error:
        parse_request(*arguments)
    assert str(error.value) == message


@pytest.mark.parametrize("nothing", [None, "", " null ", "[]", [], ()])
def test_no_criteria(nothing):
    assert parse_criteria(nothing) == ()


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        ("[{", "they are not JSON (Expecting"),
        ({"category": "a"}, "the list: input should be a valid list."),
        ([{"category": "a"}, *kinds(1)], "item 1, description: field required."),
        (kinds(2, discrad=True), "item 1, discrad: unexpected keyword argument."),
        (kinds(1), "it takes 2 to 8, not 1."),
        (kinds(9), "it takes 2 to 8, not 9."),
        ([Criterion(" ", "d"), *kinds(1)], "each needs a category and a description."),
        ([Criterion("a", ""), *kinds(1)], "each needs a category and a description."),
        ([Criterion("C0", "d"), *kinds(2)], "the category 'c0' is there twice."),
        (kinds(2, discard=True), "all are discarded, which leaves nothing to look for."),
    ],
)
def test_bad_criteria(given, problem):
    with pytest.raises(UsageError) as error:
        parse_criteria(given)
    assert str(error.value).startswith(f"Invalid criteria: {problem}")
    assert len(parse_criteria(str(error.value).partition("Give a list like ")[2][:-1])) == 2


def test_quick_wants_the_first_two_categories_and_deep_all():
    criteria = [Criterion("spam", "d", discard=True), *kinds(7)]
    wanted = {d: parse_request("x", None, d, criteria).wanted for d in ("quick", "deep")}
    assert [criterion.category for criterion in wanted["quick"]] == ["c0", "c1"]
    assert len(wanted["deep"]) == 7


def test_urls_to_analyse():
    eight = [f"https://a.test/{n}" for n in range(8)]
    assert parse_urls([*eight, " ", f" {eight[0]} "]) == eight
    assert parse_urls(eight[0]) == eight[:1]
    for urls in ([], [*eight, "https://b.test/"]):
        with pytest.raises(UsageError, match=f"^Give 1 to 8 URLs to analyse, not {len(urls)}.$"):
            parse_urls(urls)
