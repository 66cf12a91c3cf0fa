from dataclasses import replace

import pytest

from pi_web_research.funnel.questions import (
    Classification,
    ItemQuestion,
    Task,
    batches,
    classification_of,
    page_task,
    passage_task,
    valid_answers,
)
from pi_web_research.search.results import SearchResult
from pi_web_research.types.request import Criterion, parse_request

QUESTIONS = {"yes": ItemQuestion("?"), "pick": ItemQuestion("?", {"Spec": "", "none": "", "7": ""})}


@pytest.mark.parametrize(
    ("given", "value"),
    [
        (0, 0),
        (1, 1),
        (0.25, 0.25),
        (True, 1),
        ("0.5", 0.5),
        (" Yes", 1),
        ("true", 1),
        ("no", 0),
        ("False", 0),
    ],
)
def test_probabilities_as_models_write_them(given, value):
    assert valid_answers(QUESTIONS, {"yes": given}) == {"yes": value}


@pytest.mark.parametrize("given", [-0.1, 1.1, "nan", "maybe", None, [1], {"p": 1}, 10**400])
def test_what_is_neither_probability_nor_label_is_unanswered(given):
    assert valid_answers(QUESTIONS, {"yes": given, "pick": given}) == {}
    assert valid_answers(QUESTIONS, given) == {}


@pytest.mark.parametrize(("given", "label"), [(" sPEC ", "Spec"), (7, "7")])
def test_a_label_gets_the_callers_spelling(given, label):
    assert valid_answers(QUESTIONS, {"pick": given, "unasked": 1}) == {"pick": label}


def test_long_text_is_cut_before_it_is_sent():
    request = parse_request("g" * 9000, criteria=[Criterion("a", "d" * 900), Criterion("b", "b")])
    task = page_task(request, [SearchResult("u" * 900, "t" * 900, "s" * 900)])
    assert [len(text) for text in task.items[0].values()] == [300, 300, 600]
    assert len(task.goal) == len(passage_task(request.goal, []).goal) == 2000
    assert len(task.questions["category"].options["a"]) == 300


def test_a_caller_may_name_a_category_as_we_name_the_lack_of_one():
    request = parse_request("g", criteria=[Criterion("none of these", "mine"), Criterion("b", "b")])
    assert page_task(request, []).questions["category"].options["none of these"] == "mine"
    assert classification_of({"category": "none of these"}, request) == Classification(
        category="none of these"
    )


def sized(*tokens):
    """A task whose goal takes 2 tokens, and whose items with their question take these."""
    return Task({"q": ItemQuestion("?")}, [{"t": "x" * (3 * size - 24)} for size in tokens], "g")


@pytest.mark.parametrize(
    ("task", "groups"),
    [
        (sized(), []),
        (sized(50, 50, 10), [[0, 1], [2]]),
        (sized(50, 51, 49), [[0], [1, 2]]),
        (sized(101, 100, 101, 10), [[1], [3]]),
    ],
)
def test_requests_fit_the_window(task, groups):
    assert batches(task, 102, None) == groups


def test_the_goal_counts_in_every_request():
    task = replace(sized(50, 50), goal="g" * 31)
    assert task.tokens() == 112
    assert (batches(task, 112, None), batches(task, 111, None)) == ([[0, 1]], [[0], [1]])


def test_requests_fit_the_number_of_questions():
    assert batches(Task(QUESTIONS, [{}] * 5), 10_000, 5) == [[0, 1], [2, 3], [4]]


def test_chinese_counts_a_token_a_character():
    task = Task({"q": ItemQuestion("?")}, [{"t": "文" * 92}, {"t": "文" * 93}], "g")
    assert batches(task, 102, None) == [[0]]
