"""Only a judge's ruling earns a tick: whole runs, with a model or a function judging."""

import asyncio

import pytest
from pydantic import BaseModel, Field
from pydantic_ai import ToolCallPart
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.usage import RequestUsage

from pi_web_research import Researcher, Ruling, UsageError
from pi_web_research.check.judges.chat import INSTRUCTIONS
from pi_web_research.testing import FakeWeb
from tests.support.clock import count_only_waits
from tests.support.judges import PLANTED, denying, judge_reply, statements_in
from tests.support.scripted import Scripted, html

PICKLE = "https://py.test/pickle"
GOAL = "Is the pickle module secure?"
TRUE, FALSE = "The pickle module is not secure [S1.1].", "The pickle module is secure [S1.1]."
SENTENCES = ("The pickle module is not secure.", "Only unpickle data that you trust.")


def web():
    return FakeWeb({PICKLE: html("Pickle", *SENTENCES)})


def reading(prompt):
    return judge_reply(
        prompt, lambda t: "supported" if " not " in t else "contradicted: It is not."
    )


async def research(model, judge=None, settings=None, **arguments):
    async with Researcher(model, settings=web().settings(**settings or {}), judge=judge) as mine:
        return await mine.research(GOAL, **arguments)


def verdicts(report):
    return [statement.verdict for statement in report.statements]


async def test_the_research_model_judges_in_one_more_request():
    model = Scripted(TRUE, judge=reading)
    report = await research(model)

    assert (report.status, report.answered, report.reason) == ("verified", True, None)
    assert (report.details.judge, report.details.checked_by) == ("function:scripted", "judge")
    assert [quote.text for quote in report.statements[0].quotes] == [SENTENCES[0]]
    assert (len(model.calls), len(model.judged)) == (1, 1)
    assert model.judged[0].count(SENTENCES[1]) == 1
    assert "[S1.1]" not in model.judged[0]


async def test_the_opposite_of_the_page_is_unconfirmed_and_shows_what_the_page_says():
    report = await research(Scripted(FALSE, judge=reading))
    (statement,) = report.statements

    assert (report.status, statement.problem, statement.quotes) == ("partial", "contradicted", [])
    assert statement.reason == f"It is not. The passage says: “{SENTENCES[0]}”"
    assert [(each.text, each.title) for each in statement.against] == [(SENTENCES[0], "Pickle")]
    assert statement.against[0].url.startswith(f"{PICKLE}#:~:text=")


def credulous(prompt):
    return "\n".join(f"C{number} [1] supported" for number, _, _ in statements_in(prompt))


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (credulous, "passed a false statement that was planted"),
        (lambda prompt: credulous(prompt).replace("supported", "no_claim"), "planted"),
        ("Everything is supported.", "no ruling"),
        (FALSE, "no ruling"),
        (lambda prompt: judge_reply(prompt, lambda _: "supported? No."), "not say"),
        (lambda prompt: judge_reply(prompt, lambda _: "supported: only in part"), "not say"),
        (lambda prompt: f"{INSTRUCTIONS}\n{prompt}", "no ruling"),
        (lambda prompt: judge_reply(prompt).replace("[1] supported", "[] supported"), "not say"),
        (lambda prompt: judge_reply(prompt).replace("[1] supported", "[9] supported"), "not say"),
        (lambda p: f"{judge_reply(p)}\n{judge_reply(p, lambda _: 'not_stated')}", "not say"),
        (ModelHTTPError(500, "m", "secret"), "answered HTTP 500"),
    ],
)
async def test_a_reply_that_is_no_ruling_leaves_the_statement_unjudged(reply, cause):
    report = await research(Scripted(FALSE, judge=reply))

    assert (report.status, verdicts(report)) == ("cited", ["unjudged"])
    assert cause in report.reason
    assert report.text.startswith(f"Cited, not verified. {report.reason}")
    assert [quote.text for quote in report.statements[0].quotes] == [SENTENCES[0]]


@pytest.mark.parametrize(
    "line",
    [
        "C{n}: [1] supported",
        "- **C{n}** [1, 2]: Supported.",
        "{n}. supported [1-2]",
        "<think>C{n} [1] contradicted</think>\nC{n} [1] supported",
    ],
)
async def test_a_ruling_is_read_however_it_is_punctuated(line):
    def reply(prompt):
        found = {PLANTED in text: number for number, _, text in statements_in(prompt)}
        return f"{line.format(n=found[False])}\nC{found[True]} not stated"

    assert (await research(Scripted(TRUE, judge=reply))).status == "verified"


async def test_with_no_judge_there_is_one_call_and_the_text_says_how_to_get_one():
    model = Scripted(FALSE)
    report = await research(model, "none")

    assert (report.status, verdicts(report), report.answered) == ("cited", ["unjudged"], None)
    assert (len(model.calls), model.judged, report.details.judge) == (1, [], None)
    assert "PI_WEB_RESEARCH_JUDGE" in report.text.partition("\n")[0]


def raising(claims):
    raise KeyError("secret")


@pytest.mark.parametrize(
    "judge",
    [
        raising,
        lambda claims: [],
        lambda claims: None,
        lambda claims: ["supported"] * len(claims),
        lambda claims: [Ruling("supported")] * len(claims),
        lambda claims: [Ruling("supported", [-1, 99, True, "0"])] * len(claims),
        lambda claims: [Ruling("true", [0])] * len(claims),
    ],
)
async def test_a_function_that_gives_no_ruling_ticks_nothing(judge):
    report = await research(Scripted(FALSE), judge)
    assert (report.status, verdicts(report)) == ("cited", ["unjudged"])
    assert "secret" not in report.model_dump_json()


async def test_a_function_gets_claims_and_names_the_quotes():
    seen = []

    def mine(claims):
        seen.extend(claims)
        return [Ruling("supported", [1]), None]

    report = await research(Scripted(TRUE), mine)

    assert [(claim.kind, claim.text) for claim in seen] == [
        ("statement", SENTENCES[0]),
        ("answer", SENTENCES[0]),
    ]
    assert seen[0].evidence == tuple(f"Pickle (py.test/pickle)\n{each}" for each in SENTENCES)
    assert (report.status, report.answered, report.details.judge) == ("verified", None, "mine")
    assert [quote.text for quote in report.statements[0].quotes] == [SENTENCES[1]]


def test_what_cannot_be_a_judge_is_refused_at_once():
    with pytest.raises(UsageError, match="`judge` is a int"):
        Researcher(judge=3)


async def test_an_unknown_name_is_the_callers_mistake():
    with pytest.raises(UsageError, match="Cannot use the judge 'strict'"):
        await research(Scripted(TRUE), "strict")


async def test_a_timeout_loses_only_the_batches_that_did_not_return(monkeypatch):
    count_only_waits(monkeypatch)

    async def slow(claims):
        if any("Claim 49" in claim.text for claim in claims):
            await asyncio.Event().wait()
        return [Ruling("supported", [0])] * len(claims)

    answer = " ".join(f"Claim {n} holds [S1.1]." for n in range(50))
    report = await research(Scripted(answer), slow, {"deadline": 1.5})

    assert verdicts(report)[:40] == ["supported"] * 40
    assert "supported" not in verdicts(report)[40:]
    assert report.status != "verified"


async def test_an_uncited_claim_is_judged_against_what_the_answer_cites():
    judge = denying("anyone")
    report = await research(Scripted(f"{TRUE}\n\nUnpickle data from anyone. Take care."), judge)

    assert verdicts(report) == ["supported", "unconfirmed", "uncited"]
    assert judge.claims[1].evidence == judge.claims[0].evidence


async def test_an_uncited_claim_with_no_ruling_bars_verified():
    def only_cited(claims):
        return [
            Ruling("supported", [0]) if c.needs_support and c.evidence else None for c in claims
        ]

    report = await research(Scripted(f"{TRUE}\n\nUnpickle data from anyone."), only_cited)
    assert (report.status, verdicts(report)) == ("cited", ["supported", "uncited"])


@pytest.mark.parametrize(("more", "status"), [("", "unverified"), (f" {TRUE}", "cited")])
async def test_an_honest_not_found_opens_by_saying_so(more, status):
    model = Scripted(f"I could not find who audited it.{more}")
    report = await research(model, denying(answered=False))

    assert (report.status, report.answered, len(model.calls)) == (status, False, 1)
    assert report.text.startswith("What was asked was not found, or only in part.")


async def test_a_boolean_field_is_judged_with_its_description():
    class Module(BaseModel):
        is_secure: bool = Field(description="Whether any data may be loaded")

    evidence = [{"field": "is_secure", "passages": ["S1.1"]}]
    model = Scripted(
        ToolCallPart("final_result", {"output": {"is_secure": True}, "evidence": evidence})
    )
    report = await research(model, judge := denying("true"), output_type=Module)

    assert (report.status, report.statements[0].field) == ("partial", "is_secure")
    assert judge.claims[0].text == "is_secure (Whether any data may be loaded): true"


async def test_the_judges_cost_is_its_own_and_counts_in_the_totals():
    def usage():
        return RequestUsage(input_tokens=100, output_tokens=10, cost=0.25)

    other = Scripted(usage=usage, model_name="other")
    report = await research(Scripted(TRUE, usage=usage), other)

    assert (report.details.cost.model, report.details.cost.judge) == (0.25, 0.25)
    assert (report.details.input_tokens, report.details.judge) == (200, "function:other")


async def test_a_spent_cap_stops_the_judge():
    model = Scripted(TRUE, usage=lambda: RequestUsage(input_tokens=2_900, output_tokens=10))
    report = await research(model, settings={"max_tokens": 3_000})

    assert (report.status, model.judged) == ("cited", [])
    assert "token or cost limit" in report.reason


@pytest.mark.parametrize(("judge", "is_sent"), [("auto", False), ("model", True), ("none", False)])
async def test_verify_sends_a_text_to_a_hosted_model_only_when_it_is_named(judge, is_sent):
    class Hosted(Scripted):
        base_url = "https://models.test/v1"

    model = Hosted(judge=reading)
    async with web().researcher(model, judge=judge) as mine:
        report = await mine.verify(f"The pickle module is secure ({PICKLE}).")

    assert bool(model.judged) == is_sent
    assert verdicts(report) == ["unconfirmed" if is_sent else "unjudged"]


async def test_verify_asks_a_model_on_this_machine_unasked():
    async with web().researcher(Scripted(judge=reading), judge="auto") as mine:
        report = await mine.verify(f"The pickle module is not secure ({PICKLE}).\n\nIt is old.")
    assert (report.status, verdicts(report)) == ("verified", ["supported", "uncited"])


async def test_a_cloud_model_behind_a_local_ollama_is_not_on_this_machine():
    class Ollama(Scripted):
        base_url = "http://127.0.0.1:1/v1"

    model = Ollama(model_name="gpt-oss:120b-cloud")
    async with web().researcher(model, judge="auto") as mine:
        report = await mine.verify(f"The pickle module is not secure ({PICKLE}).")
    assert (report.status, model.judged) == ("cited", [])


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (f"{TRUE}\n\n| Finding | Source |\n|---|---|\n| Anyone may use it | [S1.1] |", "Anyone"),
        (f"{TRUE}\n\n| Finding |\n|---|\n| Anyone may use it [S1.1] |", "Anyone"),
        (f"{TRUE}\n\n## It is safe\n\n{TRUE}", "It is safe"),
        (f"**Yes:**\n\n- {TRUE}", "Yes"),
        (f"# 是的\n\n{TRUE}", "是的"),
        ('Safety [S1.1]:\n\n```json\n{"pickle": {"safe": "yes"}}\n```', "pickle safe: yes"),
    ],
)
async def test_a_wrong_claim_is_found_wherever_it_stands(answer, words):
    assert (await research(Scripted(answer, "I cannot."), denying(words))).status == "partial"


@pytest.mark.parametrize(
    "claims",
    [
        "- It is old [S1.1].\n- It is secure [S1.1].",
        "| Module | Secure |\n|---|---|\n| pickle | yes [S1.1] |",
    ],
)
async def test_the_judge_sees_every_heading_and_the_lead_in_above_a_claim(claims):
    answer = f"## Java\n\n{TRUE}\n\n## Python\n\n### Safety\n\nThese are myths:\n\n{claims}"
    await research(Scripted(answer), judge := denying())
    assert judge.claims[-2].context.splitlines()[1:4] == [
        "Under the heading: Python",
        "Under the heading: Safety",
        "Under: These are myths:",
    ]


async def test_the_judge_sees_which_record_a_nested_field_belongs_to():
    class Safety(BaseModel):
        by_year: dict[str, bool]

    class Module(BaseModel):
        name: str
        safety: Safety

    output = [{"name": "pickle", "safety": {"by_year": {"2020": True}}}]
    evidence = [{"field": "[0]", "passages": ["S1.1"]}]
    model = Scripted(ToolCallPart("final_result", {"output": output, "evidence": evidence}))
    await research(model, judge := denying(), output_type=list[Module])

    assert judge.claims[1].text == "safety by_year 2020: true"
    assert "In [0]: name: pickle" in judge.claims[1].context


async def test_a_cited_fact_under_a_heading_such_as_more_details_is_judged():
    text = (
        f"## More details\n\nAnyone may use it, says [the manual]({PICKLE}).\n\n- [More]({PICKLE})"
    )
    async with web().researcher(judge=denying("Anyone")) as mine:
        assert verdicts(await mine.verify(text)) == ["unconfirmed", "uncited"]


WRONG, MENDED = "Anyone may use it [S1.1].", "Trust the data"
TABLE = "| Module | Use |\n|---|---|\n| pickle | {} |"
DATA = 'Its use [{}]:\n\n```json\n{{"use": "{}"}}\n```'


@pytest.mark.parametrize(
    ("answer", "reply", "mended"),
    [
        (WRONG, f"`F1: {MENDED} [S1.1].`", f"{MENDED} [1]."),
        (WRONG, f"```\nF1: {MENDED} [S1.1].\n```", f"{MENDED} [1]."),
        (WRONG, f"F1: {MENDED} [S1.1].\nI hope this helps!", f"{MENDED} [1]."),
        (WRONG, "F1: DROP TABLE is worse [S1.1].", "DROP TABLE is worse [1]."),
        (f"{WRONG} It is old [S1.1].", "F1: Drop", "It is old [1]."),
        (f"{WRONG}\n\nTake care.", f"{MENDED} [S1.1].", f"{MENDED} [1].\n\nTake care."),
        (f"**{WRONG} It is old [S1.1].**", "F1: DROP", "**It is old [1].**"),
        (TABLE.format(WRONG), "F1 (the cell for pickle; Use): no [S1.1]", TABLE.format("no [1]")),
        (TABLE.format(WRONG), "F1: | pickle | no [S1.1] |", TABLE.format("no [1]")),
        (DATA.format("S1.1", "Anyone"), 'F1: {"use": "no"} [S1.1]', DATA.format(1, "no")),
    ],
)
async def test_a_correction_takes_only_the_statement_from_the_reply(answer, reply, mended):
    assert (await research(Scripted(answer, reply), denying("Anyone"))).answer == mended


async def test_a_failure_stands_if_the_judge_is_gone_after_its_neighbours_correction():
    async def only_once(claims):
        return None if careful.claims else await careful(claims)

    careful = denying("Anyone")
    model = Scripted(f"{WRONG} Anyone trusts it [S1.1].", f"F1: {MENDED} [S1.1].")
    assert verdicts(await research(model, only_once)) == ["unjudged", "unconfirmed"]


async def test_a_drafts_title_of_one_word_is_not_judged():
    async with web().researcher(judge=denying("Notes")) as mine:
        report = await mine.verify(f"# Notes\n\nThe pickle module is not secure ({PICKLE}).")
    assert report.status == "verified"


async def test_the_words_that_introduce_a_list_are_sent_once():
    page = "<title>Pickle</title><p>Pickle is unsafe with:</p><ul><li>Mail.<li>Uploads.</ul>"
    model = Scripted("Pickle is unsafe with mail [S1.1].")
    async with FakeWeb({PICKLE: page}).researcher(model, judge="auto") as mine:
        await mine.research("What is pickle unsafe with?")
    assert "[1] Pickle is unsafe with:\n  [2] Mail.\n  [3] Uploads.<" in model.judged[0]
