import pytest
from pydantic_ai import RequestUsage
from pydantic_ai.models.test import TestModel

from pi_web_research.funnel import model
from pi_web_research.funnel.questions import passage_task
from pi_web_research.types.page import Passage


@pytest.mark.parametrize(
    "body", ["", "[1]", '{"answers": 3, "usage": {"input_tokens": -1, "cost": Infinity}}']
)
def test_nothing_is_salvaged_from_nonsense(body):
    assert model.salvage(body) == ({}, RequestUsage())


def test_a_free_reply_has_a_known_cost():
    assert model.salvage('{"usage": {"cost": 0}}')[1].cost == 0


def test_a_chat_model_gets_longer_and_is_assumed_to_have_a_small_window():
    chat = model.ClassifierModel(TestModel())
    assert chat.seconds > model.DECISION_SECONDS
    assert chat.max_tokens < 8_000


def test_a_task_with_no_goal_states_none():
    assert model.chat_prompt(passage_task("", [Passage(1, "a")])).startswith(
        '<web_item number="1">'
    )
