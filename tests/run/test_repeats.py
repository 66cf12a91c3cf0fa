import asyncio
import time

import pytest

from pi_web_research.answer.report import Report
from pi_web_research.concurrency.tasks import cancel
from pi_web_research.run.repeats import (
    ADVICE,
    REPEATED,
    CallHistory,
    Turn,
    earlier_report,
    place_in_chain,
    with_notes,
)
from pi_web_research.testing import canned_report
from pi_web_research.types.report import Details, Funnel
from tests.support.scripted import TERN, Scripted, birds, fetch, run

GOOD, FAILED = canned_report(), canned_report("Down.", status="failed")


async def ask(caller, key, report=GOOD, *, run=None, brake=False, **more):
    async def canned():
        await asyncio.sleep(0)
        return report

    return await caller.answer(
        key, run or canned, asked=time.time(), max_chars=3_000, brake=brake, **more
    )


async def test_a_repeat_is_marked_once_and_has_spent_nothing():
    caller, kept = (
        CallHistory(),
        {"funnel": Funnel(results=1, kept=1, read=1), "checked_by": "judge"},
    )
    paid = GOOD.model_copy(update={"details": Details(**kept, input_tokens=9)})
    assert await ask(caller, "a", paid) is paid
    for _ in range(5):
        again = await ask(caller, "a", FAILED)
        assert again.text == f"Warning: {REPEATED}\n\n{GOOD.text}"
        assert (again.warnings, again.details) == ([REPEATED], Details(**kept))
    assert await ask(caller, "a", fresh=True) is GOOD


async def test_a_failure_is_tried_again():
    caller = CallHistory()
    await ask(caller, "a", FAILED)
    assert await ask(caller, "a") is GOOD


def test_a_report_is_reused_for_an_hour_from_when_it_was_researched():
    turns = [Turn("a", GOOD, 10, 20), Turn("a", with_notes(GOOD, [REPEATED], 3_000), 900, 901)]
    assert [earlier_report(turns, "a", at) for at in (3_610, 3_610.5)] == [GOOD, None]


async def test_twins_share_one_run_and_survive_each_others_cancellation():
    caller, runs, go = CallHistory(), [], asyncio.Event()

    async def research():
        runs.append(1)
        await go.wait()
        return GOOD

    calls = [asyncio.create_task(ask(caller, "a", run=research)) for _ in range(4)]
    while not runs:  # noqa: ASYNC110
        await asyncio.sleep(0)
    calls[1].cancel()
    calls[0].cancel()
    await asyncio.wait(calls[:2])
    go.set()
    assert [report.warnings for report in await asyncio.gather(*calls[2:])] == [[], [REPEATED]]
    assert (await ask(caller, "a", run=research)).warnings == [REPEATED]
    assert len(runs) == 1


async def test_a_run_ends_with_the_last_call_that_waits_for_it():
    caller, started, before = CallHistory(), asyncio.Event(), asyncio.all_tasks()

    async def research():
        started.set()
        await asyncio.Event().wait()

    calls = [asyncio.create_task(ask(caller, "a", run=research)) for _ in range(2)]
    await started.wait()
    await cancel(calls)
    assert asyncio.all_tasks() == before
    assert await ask(caller, "a") is GOOD


async def test_the_brake_advises_at_the_third_call_and_refuses_the_fifth():
    caller = CallHistory()
    reports = [await ask(caller, key, brake=True) for key in "abccef"]
    assert [report.warnings for report in reports[:4]] == [[], [], [ADVICE], [REPEATED, ADVICE]]
    assert reports[3].text == f"Warning: {REPEATED}\nWarning: {ADVICE}\n\n{GOOD.text}"
    for refused in reports[4:]:
        assert (refused.status, refused.text) == (
            "failed",
            "Research failed. It was not run: too many calls in a row. "
            "Answer with what you have, or ask the user what they meant.",
        )


@pytest.mark.parametrize(
    ("calls", "asked", "place"),
    [
        ([], 100, 1),
        ([(0, 70)], 100, 2),
        ([(0, 70)], 100.5, 1),
        ([(0, 70)], 70, 2),
        ([(0, 70)], 69.5, 1),
        ([(0, 10), (41, 50), (60, 200)], 210, 3),
        ([(0, 10), (0, 11), (0, 12)], 20, 2),
        ([(0, 0), (0, 0)], 0, 1),
    ],
)
def test_chains(calls, asked, place):
    assert place_in_chain([Turn("a", GOOD, *call) for call in calls], asked) == place


def test_the_status_line_stays_first():
    status, rest = (report := canned_report(status="unverified")).text.split("\n\n", 1)
    assert with_notes(report, ["Note."], 3_000).text == f"{status}\n\nWarning: Note.\n\n{rest}"


@pytest.mark.parametrize("status", ["verified", "unverified"])
def test_a_full_text_gives_up_statements_and_not_its_limit(status):
    report = canned_report(" ".join(f"Fact {n} holds [1]." for n in range(20)), status=status)
    whole = with_notes(report, [REPEATED], 3_000)
    assert with_notes(report, [REPEATED], len(whole.text)) == whole

    assert len(with_notes(report, [REPEATED], len(whole.text) - 1).text) < len(whole.text)

    tight = with_notes(report, [REPEATED], 450)
    start, end = tight.text.split("\n\n(Trimmed to fit the report.)")
    assert len(tight.text) <= 450
    assert whole.text.startswith(start)
    assert start.endswith("holds [1].")
    assert end == report.text.rpartition("holds [1].")[2]
    assert tight.answer == report.answer


async def test_a_repeat_of_a_full_report_is_laid_out_as_any_report():
    long = "\n\n".join(f"The tern is a {'fine ' * n}bird [S1.1]." for n in range(50))
    first, caller = await run(birds(), Scripted(fetch(TERN), long)), CallHistory()
    await ask(caller, "a", first)
    text = (await ask(caller, "a")).text

    assert len(text) <= 3_000
    assert text.startswith(f"Warning: {REPEATED}\n\nThe tern is a bird [1].")
    assert text.count("(Trimmed") == 1
    assert "bird [1].\n\n(Trimmed to fit the report.)\n\nSources\n[1] Tern" in text


async def test_a_repeat_of_quotes_keeps_their_reason_and_leads():
    first = await run(birds(), "none", settings={"max_reads": 1})
    status, rest = first.text.split("\n\n", 1)
    assert "Other results, not read" in rest
    assert with_notes(first, ["Note."], 3_000).text == f"{status}\n\nWarning: Note.\n\n{rest}"


def test_a_report_that_is_only_a_text_keeps_it():
    report = Report(text="Made by hand.", status="verified")
    assert with_notes(report, ["Note."], 3_000).text == "Warning: Note.\n\nMade by hand."


def test_a_note_goes_before_earlier_warnings():
    report = with_notes(canned_report("It holds.", status="unverified"), ["Old."], 3_000)
    assert "Warning: New.\nWarning: Old.\n\nIt holds." in with_notes(report, ["New."], 3_000).text


async def test_a_long_conversation_forgets_its_oldest_calls():
    turns = [Turn(n, GOOD, time.time(), time.time()) for n in range(101)]
    assert (await ask(CallHistory(turns), 1)).warnings == [REPEATED]
    assert (await ask(CallHistory(turns), 0)).warnings == []
