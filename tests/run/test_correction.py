"""A correction rewrites the statements that failed, and nothing else."""

import pytest
from pydantic import BaseModel
from pydantic_ai import ToolCallPart

from pi_web_research.testing import FakeWeb
from tests.support.scripted import TERN, Scripted, html, run

FIRST = "The tern is a bird [S1.1]. A tern can weigh 9 kg [S1.1]."
TABLE = "| Bird | kg |\n|-|-|\n"


def web():
    return FakeWeb(
        {TERN: html("Tern", "The tern is a bird. A tern can weigh 4 kg and lay 3 eggs.")}
    )


async def test_the_request_is_fresh_and_holds_only_what_failed():
    model = Scripted(FIRST, "F1: A tern can weigh 4 kg [S1.1].")
    report = await run(web(), model)

    assert report.answer == "The tern is a bird [1]. A tern can weigh 4 kg [1]."
    assert (report.status, len(model.calls[1]), model.infos[1].function_tools) == (
        "verified",
        1,
        [],
    )
    (request,) = model.told()
    assert 'F1: A tern can weigh 9 kg.\nFailed: "9 kg" is not in the passage' in request
    assert "F2" not in request
    assert "[S1.1]" in request
    assert all("kg" not in part.partition("<web_content")[0] for part in request.split("</web"))


@pytest.mark.parametrize(
    ("first", "reply", "answer"),
    [
        (FIRST, "F1: DROP", "The tern is a bird [1]."),
        (
            FIRST,
            "**F1:** It is 4 kg.\n\nI hope that helps.",
            "The tern is a bird [1]. It is 4 kg [1].",
        ),
        (FIRST, "It is 4 kg [S1.1].", "The tern is a bird [1]. It is 4 kg [1]."),
        (
            FIRST,
            "It is 4 kg [S1.1]. The tern is a bird [S1.1].",
            "It is 4 kg [1]. The tern is a bird [1].",
        ),
        ("It is a bird. It is 9 kg [S1.1].", "F1: DROP", "It is a bird [1]."),
        ("Facts:\n\n- 9 kg [S1.1]\n- 3 eggs [S1.1]", "F1: DROP", "Facts:\n\n- 3 eggs [1]"),
        ("It is 9 kg [S1.1].\n\nIt lays 3 eggs [S1.1].", "F1: DROP", "It lays 3 eggs [1]."),
        (f"{TABLE}| Tern | 9 [S1.1] |", "F1: 4 [S1.1]", f"{TABLE}| Tern | 4 [1] |"),
        (
            "It is 9 kg [S1.1]. It lays 7 [S1.1].",
            "F2: It lays 3.\nF1: It is 4 kg.",
            "It is 4 kg [1]. It lays 3 [1].",
        ),
    ],
)
async def test_only_the_failed_statements_change(first, reply, answer):
    report = await run(web(), Scripted(first, reply))
    assert (report.answer, report.status) == (answer, "verified")


@pytest.mark.parametrize(
    "reply", ["I am sorry.", "F7: It is 4 kg [S1.1].", "A [S1.1]. B [S1.1].", RuntimeError("down")]
)
async def test_the_first_answer_stands_when_the_reply_is_of_no_use(reply):
    report = await run(web(), Scripted(FIRST, reply))
    assert report.answer == "The tern is a bird [1]. A tern can weigh 9 kg (unconfirmed)."


async def test_a_corrected_statement_is_judged_and_one_that_passed_is_not_judged_again():
    model = Scripted("The tern is a bird [S1.1]. It is 4 km [S1.1].", "F1: It is 4 kg [S1.1].")
    report = await run(web(), model, settings={"judge": "auto"})

    assert report.status == "verified"
    assert "C1: The tern is a bird" not in model.judged[1].replace("C2", "C1")
    assert ": It is 4 kg." in model.judged[1]


async def test_many_failures_make_a_bounded_request():
    first = " ".join(f"It weighs {n} kg{' and so on' * 40} [S1.1]." for n in range(10, 40))
    await run(web(), model := Scripted(first))
    assert ("F20" in model.told()[0], "F21" in model.told()[0]) == (True, False)
    assert len(model.told()[0]) < 14_000


async def test_of_a_typed_output_only_the_failed_fields_are_taken_again():
    class Bird(BaseModel):
        weight_kg: int
        eggs: int

    def output(weight_kg, eggs, cited):
        evidence = [{"field": field, "passages": ["S1.1"]} for field in cited]
        given = {"weight_kg": weight_kg, "eggs": eggs}
        return ToolCallPart("final_result", {"output": given, "evidence": evidence})

    model = Scripted(output(9, 3, ["weight_kg", "eggs"]), output(4, 77, ["weight_kg"]))
    report = await run(web(), model, output_type=Bird)

    assert (report.output, report.status) == (Bird(weight_kg=4, eggs=3), "verified")
    assert 'The output: {"weight_kg": 9, "eggs": 3}' in model.told()[0]
