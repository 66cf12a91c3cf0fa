"""The text that the end user reads is judged too."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

import pytest
from pydantic import BaseModel
from pydantic_ai import Agent, ToolCallPart
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.function import DeltaToolCall, FunctionModel
from pydantic_ai.usage import RequestUsage

from pi_web_research import Researcher, WebResearch, check_answer
from pi_web_research.testing import FakeWeb
from tests.support.judges import denying
from tests.support.scripted import Scripted, html, research

WEB = {"https://shop.test/refunds": html("Refunds", "Monthly plans are not refundable.")}
FOUND = "Monthly plans are not refundable [S1.1]."
GOAL = "Are monthly plans refundable?"
USER = "I bought a monthly plan 12 days ago. Can I have a refund?"
WRONG, RIGHT = "Your plan is **fully refundable** [1]. Sorry!", "Your plan is not refundable [1]."
MARKED = "Your plan is **fully refundable** [1] (unconfirmed). Sorry!"


def researcher(judge=None):
    return FakeWeb(WEB).researcher(Scripted(FOUND), judge=judge or denying("fully", "any time"))


async def converse(mine, *turns, output_type=str, **arguments):
    parent = Scripted(research(GOAL), *turns)
    capability = WebResearch(researcher=mine, **arguments)
    return await Agent(parent, capabilities=[capability], output_type=output_type).run(USER), parent


def streaming(answer):
    async def stream(messages, _):
        if len(messages) == 1:
            yield {0: DeltaToolCall("research", f'{{"goal": "{GOAL}"}}')}
        else:
            for word in answer.split(" "):
                yield f"{word} "

    return FunctionModel(stream_function=stream)


@pytest.mark.parametrize(
    ("answer", "verdicts", "status"),
    [
        (RIGHT, ["supported"], "verified"),
        (WRONG, ["unconfirmed", "uncited"], "partial"),
        (
            f"{RIGHT}\n\nWe refund monthly plans at any time.",
            ["supported", "unconfirmed"],
            "partial",
        ),
        (f"You bought it 12 days ago.\n\n{RIGHT}", ["uncited", "supported"], "verified"),
    ],
)
async def test_a_researcher_judges_the_parents_answer(answer, verdicts, status):
    async with researcher() as mine:
        report = await mine.check_answer((await converse(mine, answer))[0])
    assert ([each.verdict for each in report.statements], report.status) == (verdicts, status)
    assert (report.details.judge, report.answered) == ("careful", None)


async def test_the_function_asks_no_judge_and_so_ticks_nothing():
    async with researcher() as mine:
        report = check_answer((await converse(mine, WRONG))[0])
    assert (report.status, report.statements[0].verdict) == ("cited", "unjudged")
    assert "await researcher.check_answer(result)" in report.text


async def test_what_the_judge_fails_is_corrected_once_and_then_marked():
    async with researcher() as mine:
        mended, parent = await converse(mine, WRONG, RIGHT, check_output=True)
        stubborn, _ = await converse(mine, WRONG, check_output=True)
        report = await mine.check_answer(stubborn)

    assert (mended.output, stubborn.output) == (RIGHT, MARKED)
    assert "Monthly plans are not refundable." in parent.told()[0]
    assert report.statements[0].problem == "contradicted"


async def test_a_stream_cannot_be_corrected_so_its_final_output_is_marked():
    judge = denying("fully")
    async with researcher(judge) as mine:
        capability = WebResearch(researcher=mine, check_output=True)
        async with Agent(streaming(WRONG), capabilities=[capability]).run_stream(USER) as result:
            last = [output async for output in result.stream_output(debounce_by=None)][-1]
            assert last.strip() == (await result.get_output()).strip() == MARKED
        assert sum("fully" in claim.text for claim in judge.claims) == 1
        assert (await mine.check_answer(result)).status == "partial"


async def test_a_stream_that_nobody_has_read_is_read_to_its_end():
    async with researcher() as mine:
        agent = Agent(streaming(RIGHT), capabilities=[WebResearch(researcher=mine)])
        async with agent.run_stream(USER) as result:
            assert (await mine.check_answer(result)).status == "verified"


async def test_the_texts_of_a_structured_output_are_marked_and_its_values_are_not():
    @dataclass(frozen=True)
    class Note:
        text: str

    class Reply(BaseModel):
        refund: Literal["fully", "no"]
        notes: list[Note]

    given = {"refund": "fully", "notes": [{"text": RIGHT}, {"text": WRONG}]}
    async with researcher() as mine:
        final = ToolCallPart("final_result", given)
        result, _ = await converse(mine, final, output_type=Reply, check_output=True)
    assert result.output == Reply(refund="fully", notes=[Note(RIGHT), Note(MARKED)])


async def test_the_judges_tokens_count_for_the_parent():
    child = Scripted(FOUND, usage=lambda: RequestUsage(input_tokens=1_000))
    parent = Scripted(research(GOAL), RIGHT, usage=lambda: RequestUsage(input_tokens=1))
    capability = WebResearch(child, settings=FakeWeb(WEB).settings(), check_output=True)
    result = await Agent(parent, capabilities=[capability]).run(USER)
    assert (len(child.judged), result.usage.input_tokens) == (2, 3_002)


@pytest.mark.parametrize(
    ("address", "judge", "status"),
    [
        ("https://parent.test/v1", "auto", "verified"),
        ("http://127.0.0.1:1/v1", "auto", "verified"),
        ("https://other.test/v1", "auto", "cited"),
        ("https://other.test/v1", "model", "verified"),
    ],
)
async def test_unasked_the_answer_goes_only_where_it_has_been(address, judge, status):
    class Hosted(Scripted):
        base_url = address

    class Parent(Scripted):
        async def request(self, *arguments):
            reply = await super().request(*arguments)
            reply.provider_url = "https://parent.test/v1/"
            return reply

    model = Hosted(FOUND)
    async with Researcher(model, settings=FakeWeb(WEB).settings(), judge=judge) as mine:
        agent = Agent(Parent(research(GOAL), RIGHT), capabilities=[WebResearch(researcher=mine)])
        report = await mine.check_answer(await agent.run(USER))
    assert (report.status, "Your plan" in str(model.judged)) == (status, status == "verified")


async def test_a_fallback_at_another_vendor_does_not_get_the_answer():
    class AtParents(Scripted):
        base_url = "https://parent.test/v1"

        async def request(self, *arguments):
            reply = await super().request(*arguments)
            reply.provider_url = self.base_url
            return reply

    class Elsewhere(Scripted):
        base_url = "https://other.test/v1"

    model = FallbackModel(AtParents(FOUND), Elsewhere(FOUND))
    async with Researcher(model, settings=FakeWeb(WEB).settings()) as mine:
        agent = Agent(AtParents(research(GOAL), RIGHT), capabilities=[WebResearch(researcher=mine)])
        report = await mine.check_answer(await agent.run(USER))
    assert (report.status, report.details.judge) == ("cited", None)


@pytest.mark.parametrize(
    "marked",
    [
        "It is fully in C++ [1] (unconfirmed).",
        "It is <b>fully</b> so: `f(x, [2])` [1] (unconfirmed). Sorry!",
        "| Plan | Refund |\n|---|---|\n| Monthly | ✓ [1] |\n| Not fully | ❌ [1] (unconfirmed) |",
        'The terms [1]:\n\n```json\n{"refund": "fully"}\n```\n(unconfirmed)\n\nSorry!',
        "Refundable,fully (unconfirmed).",
    ],
)
async def test_a_mark_stands_after_the_whole_statement(marked):
    answer = marked.replace("\n(unconfirmed)", "").replace(" (unconfirmed)", "")
    async with researcher() as mine:
        assert (await converse(mine, answer, check_output=True))[0].output == marked


async def test_a_text_is_marked_after_fields_that_cannot_be():
    class Reply(BaseModel):
        day: date
        refund: Literal["fully refundable", "no"]
        text: str

    given = {"day": "2024-01-01", "refund": "fully refundable", "text": WRONG}
    async with researcher() as mine:
        final = ToolCallPart("final_result", given)
        result, _ = await converse(mine, final, output_type=Reply, check_output=True)
    assert result.output == Reply(**given | {"text": MARKED})


async def test_the_judge_is_told_which_question_a_later_answer_is_to():
    async with researcher(judge := denying()) as mine:
        first, _ = await converse(mine, RIGHT)
        question = f"{'Here is my contract. ' * 100}Is it final?"
        later = await Agent(Scripted("Yes [1].")).run(
            question, message_history=first.all_messages()
        )
        await mine.check_answer(later)
    last = judge.claims[-1].context.splitlines()[1]
    assert last.startswith("The user's last question: Here is")
    assert last.endswith("Is it final?")
