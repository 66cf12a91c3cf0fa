import re

import pytest
from pydantic import BaseModel
from pydantic_ai import Agent, ModelMessagesTypeAdapter, ToolCallPart, ToolReturnPart

from pi_web_research import Report, Source, WebResearch, check_answer, research_tool
from pi_web_research.testing import CannedResearcher, FakeWeb
from tests.support.scripted import GULL, SWAN, TERN, Scripted, html, research

PAGES = {
    TERN: html("Tern", "A tern can weigh 4 kg."),
    GULL: html("Gull", "A gull lives for 30 years."),
    SWAN: "<!doctype html><title>Swan</title><main><h2>Mute swan</h2><table><tr><th>Sex</th>"
    "<th>Weight</th></tr><tr><td>Male</td><td>12 kg</td></tr><tr><td>Female</td><td>9 kg</td></tr>"
    "</table></main>",
}
ANSWERS = {
    "tern": "A tern can weigh 4 kg [S1.1].",
    "gull": "A gull lives for 30 years [S1.1].",
    "swan": "A male mute swan weighs 12 kg [S1.1].",
    "tern facts": "A tern can weigh 4 kg [S1.1]. It migrates to the moon [S9.9].",
}


def researcher():
    def answer(messages):
        return ANSWERS[re.search("Goal: (.*)", messages[0].parts[0].content)[1]]

    return FakeWeb(PAGES).researcher(Scripted(answer))


async def converse(*turns, history=None, output_type=str, **arguments):
    model = Scripted(*turns)
    async with researcher() as mine:
        capability = WebResearch(researcher=mine, **arguments)
        agent = Agent(model, capabilities=[capability], output_type=output_type)
        return await agent.run("Tell me about birds.", message_history=history), model


def returns(result):
    parts = (part for message in result.new_messages() for part in message.parts)
    return [part for part in parts if isinstance(part, ToolReturnPart) and part.metadata]


def reloaded(result):
    return ModelMessagesTypeAdapter.validate_json(result.all_messages_json())


def numbers(result):
    return {s.url: s.number for part in returns(result) for s in part.metadata.sources}


async def test_parallel_calls_number_their_sources_apart():
    result, _ = await converse([research("tern"), research("gull")], "Done.")
    assert sorted(numbers(result).values()) == [1, 2]
    for part in returns(result):
        [source] = part.metadata.sources
        assert f" [{source.number}].\n\nSources\n[{source.number}] " in part.content
        assert part.metadata.answer.endswith(" [1].")


async def test_numbers_run_on_through_a_reloaded_history_and_a_page_keeps_its_own():
    first, _ = await converse(research("tern"), research("gull"), "Done.")
    turns = research("swan"), research("gull"), research("tern facts"), "Done."
    second, _ = await converse(*turns, history=reloaded(first))
    assert numbers(second) == {SWAN: 3, GULL: 2, TERN: 1}
    assert "years [2]." in returns(second)[1].content


async def test_two_research_tools_share_the_numbers():
    async with researcher() as mine:
        other = research_tool(researcher=mine)
        other.name = "other"
        calls = [research("tern"), ToolCallPart("other", {"goal": "gull"})]
        agent = Agent(
            Scripted(calls, "Done."), tools=[other], capabilities=[WebResearch(researcher=mine)]
        )
        assert sorted(numbers(await agent.run("Go")).values()) == [1, 2]


async def test_the_final_answer_gets_sources_verdicts_and_quotes():
    answer = (
        "A gull lives for 30 years [2]. A tern can weigh 4 kg [1].\n\n"
        "A tern can weigh 64 kg [1].\n\nA swan has 64 GB [3]."
    )
    result, _ = await converse(research("tern"), research("gull"), answer)
    async with researcher() as mine:
        report = await mine.check_answer(result)

    assert (report.status, report.goal) == ("partial", "Tell me about birds.")
    assert [source.url for source in report.sources] == [GULL, TERN]
    assert [(s.verdict, s.sources) for s in report.statements] == [
        ("supported", [1]),
        ("supported", [2]),
        ("unconfirmed", []),
        ("unconfirmed", []),
    ]
    assert report.statements[0].quotes[0].text == "A gull lives for 30 years."
    assert "64 GB (unconfirmed)." in report.text


@pytest.mark.parametrize(("said", "status"), [(12, "cited"), (9, "partial")])
async def test_a_stored_row_keeps_its_header_and_heading(said, status):
    first, _ = await converse(research("swan"), "Done.")
    result, _ = await converse(
        f"A male mute swan has a weight of {said} kg [1].", history=reloaded(first)
    )
    report = check_answer(result)
    assert report.status == status
    stored = [(q.heading, q.columns) for statement in report.statements for q in statement.quotes]
    assert stored == ([("Mute swan", ["Sex", "Weight"])] if said == 12 else [])


async def test_an_unconfirmed_statement_is_never_upgraded():
    result, _ = await converse(research("tern facts"), "It migrates to the moon [1].")
    assert [statement.verdict for statement in check_answer(result).statements] == ["unconfirmed"]


async def test_the_texts_of_a_structured_answer_are_checked():
    class Reply(BaseModel):
        lines: list[str]

    final = ToolCallPart("final_result", {"lines": ["A tern can weigh 9 kg [1]."]})
    result, _ = await converse(research("tern"), final, output_type=Reply)
    assert check_answer(result).status == "partial"


async def test_an_answer_with_no_research_behind_it_is_unverified():
    result, _ = await converse("A tern can weigh 4 kg [1].")
    assert (check_answer(result).status, check_answer(result).sources) == ("unverified", [])


async def test_check_output_asks_for_one_correction():
    wrong, right = "A tern can weigh 64 kg [1].", "A tern can weigh 4 kg [1]."
    mended, model = await converse(research("tern"), wrong, right, check_output=True)
    stubborn, again = await converse(research("tern"), wrong, check_output=True)
    _, once = await converse(research("tern"), right, check_output=True)

    assert (mended.output, stubborn.output) == (right, "A tern can weigh 64 kg [1] (unconfirmed).")
    assert [len(each.calls) for each in (model, again, once)] == [3, 3, 2]
    assert "A tern can weigh 4 kg." in model.told()[0]


async def test_check_output_leaves_a_later_turn_about_something_else_alone():
    first, _ = await converse(research("tern"), "Done.")
    _, model = await converse("That makes 42.", history=reloaded(first), check_output=True)
    assert len(model.calls) == 1


async def test_pages_of_one_title_are_told_apart():
    web = FakeWeb(
        {f"https://a.test/{n}": html("Manual", f"A tern has {n} eggs.") for n in ("two", "six")}
    )
    async with web.researcher() as mine:
        report = await mine.research("How many eggs has a tern?")
    assert sorted(source.title for source in report.sources) == ["Manual (six)", "Manual (two)"]
    assert Report.model_validate_json(report.model_dump_json()) == report


async def test_a_figure_in_the_parents_own_goal_is_no_evidence(monkeypatch):
    monkeypatch.setitem(ANSWERS, "tern in 2031", ANSWERS["tern"])
    result, _ = await converse(research("tern in 2031"), "A tern can weigh 4 kg in 2031 [1].")
    assert check_answer(result).status == "partial"


async def test_numeric_fields_are_said_to_be_unchecked():
    final = ToolCallPart("final_result", {"response": 64})
    result, _ = await converse(research("tern"), final, output_type=int)
    assert "were not checked" in check_answer(result).warnings[0]


async def test_a_report_made_by_hand_reaches_the_parent_as_it_is():
    reports = [
        Report(text=url, status="verified", sources=[Source(url=url, title="")])
        for url in (TERN, GULL)
    ]
    parent = Scripted(research("tern"), research("gull"), "Done.")
    result = await Agent(
        parent, capabilities=[WebResearch(researcher=CannedResearcher(*reports))]
    ).run("Go")
    assert [part.content for part in returns(result)] == [TERN, GULL]
