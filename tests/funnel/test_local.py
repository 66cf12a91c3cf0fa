"""The classifier `local` in whole runs, on stand-ins. `test_local_models` has the real models."""

import asyncio
import json
import os
import signal

import pytest

from pi_web_research import Claim, Criterion, Settings, UsageError
from pi_web_research.check.judges.entailment import condensed
from pi_web_research.funnel.local import LocalClassifier
from pi_web_research.models.local import access
from pi_web_research.models.local.access import LocalModel
from pi_web_research.types.page import Passage
from tests.support.local import stand_in_models
from tests.support.scripted import GOAL, TERN, Scripted, birds, html, run

recorded = pytest.fixture(stand_in_models, autouse=True)

TRUE, FALSE = "The tern is a bird [S1.1].", "The tern is never a bird [S1.1]."
CRITERIA = [Criterion("guide", "field guides"), Criterion("advert", "adverts", discard=True)]
PASSAGES = [Passage(n, "Some kilos." if n % 2 == 0 else f"Words {n}.") for n in range(1, 5)]


def local(**settings):
    return {"classifier": "local", **settings}


def stood_in(report):
    return " ".join(warning for warning in report.warnings if warning.startswith("Rules stood in"))


def verdicts(report):
    return [statement.verdict for statement in report.statements]


async def test_the_judge_fails_a_statement_that_the_rules_pass(recorded):
    report = await run(birds(), Scripted(f"{TRUE} {FALSE}"), settings=local())
    assert verdicts(report) == ["supported", "unconfirmed"]
    assert (report.details.classifier, report.details.checked_by) == ("local", "judge")
    assert report.details.classifier_calls.fell_back == 0
    # The correction repeats both statements, and neither is judged again.
    [(premise, statement), _] = recorded("judge", "pair")
    assert "A tern can weigh 4 kg." in premise
    assert statement == "The tern is a bird."


async def test_verify_loads_the_judge_alone(recorded):
    async with birds().researcher(**local()) as researcher:
        report = await researcher.verify(f"The tern is never a bird ([source]({TERN})).")
    assert (verdicts(report), report.details.classifier) == (["unconfirmed"], "local")
    assert recorded("reranker", "pid") == []


async def test_the_reranker_chooses_the_head_start():
    filler = [f"How much does the tern bird weigh, asks reader {n}? " * 12 for n in range(20)]
    page = html("Tern", *filler[:3], "A tern is four kilos. " * 30, *filler[3:])
    plain, reranked = Scripted(TRUE), Scripted(TRUE)
    await run(birds(pages={TERN: page}), plain)
    await run(birds(pages={TERN: page}), reranked, depth="deep", settings=local())
    assert "four kilos" not in str(plain.calls[0])
    assert "four kilos" in str(reranked.calls[0])


async def test_the_reranker_chooses_the_quotes(recorded):
    filler = [f"Reader {n} asks how much the tern bird can weigh. " * 12 for n in range(5)]
    web = birds(pages={TERN: html("Tern", *filler, "A tern is four kilos. " * 30)})
    assert "four kilos" not in (await run(web, "none")).answer
    assert "four kilos" in (await run(web, "none", settings=local())).answer
    assert recorded("judge", "pid") == []

    report = await run(web, "none", settings=local(local_reranker="absent"))
    assert "the reranker absent is not on this machine" in stood_in(report)


def test_a_model_loads_once_for_all_researchers_and_event_loops(recorded):
    for _ in range(2):
        report = asyncio.run(run(birds(), Scripted(TRUE), settings=local()))
        assert report.details.checked_by == "judge"
    assert len(recorded("judge", "pid")) == 1


async def test_nothing_starts_unless_it_is_named(recorded):
    await run(birds(), Scripted(TRUE))
    assert recorded("judge", "pid") == recorded("reranker", "pid") == []


async def test_a_missing_extra_is_refused_before_any_search(monkeypatch):
    monkeypatch.setattr(access, "PACKAGES", ("json", "no_such_package"))
    web = birds()
    with pytest.raises(UsageError, match=r"needs the `local` extra.*pip install"):
        await run(web, Scripted(TRUE), settings=local())
    assert web.queries == []


@pytest.mark.parametrize(
    ("name", "cause"), [("absent", "is not on this machine"), ("crashing", "stopped")]
)
async def test_a_failed_model_leaves_the_run_to_rules_and_is_started_anew(name, cause, recorded):
    for _ in range(2):
        report = await run(birds(), Scripted(FALSE), settings=local(local_judge=name))
        assert (report.status, report.details.checked_by) == ("cited", "rules")
        assert f"could not use {name}, which {cause}" in report.reason
    assert len(recorded("judge", "pid")) == 2


@pytest.mark.posix
async def test_a_model_that_was_killed_between_runs_costs_neither_its_judge(recorded):
    for _ in range(2):
        report = await run(birds(), Scripted(TRUE), settings=local())
        assert (report.details.checked_by, stood_in(report)) == ("judge", "")
        os.kill(pid := recorded("judge", "pid")[-1], signal.SIGKILL)
        await asyncio.to_thread(os.waitpid, pid, 0)


async def test_a_download_is_shown(caplog):
    steps, settings = [], local(local_judge="downloaded")
    report = await run(birds(), Scripted(TRUE), settings=settings, on_progress=steps.append)
    assert [s.message for s in steps if s.stage == "download"] == ["downloaded: 1 of 9 MB"]
    assert caplog.messages == ["Downloading the judge downloaded, once."]
    assert report.details.checked_by == "judge"


async def test_a_run_waits_for_a_download_once_and_gives_the_command():
    settings, times = Settings.isolated(local_reranker="downloading"), iter([1, 60])
    models = LocalClassifier(settings, time_left=lambda: next(times))
    async with asyncio.timeout(20):
        for _ in range(2):
            assert await models.rerank(GOAL, PASSAGES) == PASSAGES
    assert "still downloading (1 of 9 MB)" in models.last_error
    assert "`hf download downloading`" in models.last_error


async def test_at_the_deadline_verdicts_stand_and_the_rest_are_unjudged():
    answer = f"{FALSE} The tern is a bird, slowly [S1.1]. A tern is never a bird [S1.1]."
    report = await run(birds(), Scripted(answer), settings=local(local_judge="slow", deadline=3))
    assert verdicts(report) == ["unconfirmed", "unjudged", "unjudged"]
    assert "it ran out of time" in report.reason


async def test_cancelling_withdraws_the_pairs_that_wait(recorded):
    model = LocalModel("judge", Settings.isolated())
    await model.score("text", "first")
    waiting = asyncio.gather(*(model.score("text", str(n)) for n in range(1000)))
    while len(recorded("judge", "pair")) < 3:  # noqa: ASYNC110
        await asyncio.sleep(0)
    waiting.cancel()
    await asyncio.gather(waiting, return_exceptions=True)
    assert (await model.score("text", "never \ud800")).value == 0
    assert len(recorded("judge", "pair")) < 1000


async def test_an_unknown_language_is_unjudged():
    answer = f"{FALSE} A tern never é um pássaro, não [S1.1]."
    report = await run(birds(), Scripted(answer), settings=local())
    assert verdicts(report) == ["unconfirmed", "unjudged"]
    assert "it knows no language but en" in report.reason


async def test_a_passage_in_an_unknown_language_keeps_its_place():
    models = LocalClassifier(Settings.isolated())
    ranked = await models.rerank(GOAL, [Passage(9, "Não."), *PASSAGES])
    assert ([passage.number for passage in ranked], models.last_error) == ([9, 2, 1, 4, 3], None)
    assert await models.rerank("Não?", PASSAGES) == PASSAGES
    assert models.last_error == "the reranker knows no language but en"


@pytest.mark.parametrize(("depth", "seconds"), [("quick", 1.2), ("deep", 4)])
async def test_a_run_has_only_so_much_cpu_time_for_reranking(depth, seconds, recorded):
    models = LocalClassifier(Settings.isolated(), depth)
    passages, scored = [Passage(n, f"Words {n}.") for n in range(50)], []
    for query in range(9):
        assert await models.rerank(str(query), passages) == passages
        scored.append(len(recorded("reranker", "pair")))
    assert scored[0] < scored[1]
    assert scored[-1] == pytest.approx(seconds / 0.1, abs=1.5)
    assert models.last_error is None


@pytest.mark.parametrize(
    ("settings", "offline", "proxy"),
    [({"offline": True}, "1", None), ({}, None, "http://127.0.0.1:1")],
)
async def test_downloads_follow_the_settings(settings, offline, proxy, recorded, monkeypatch):
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    given = Settings.isolated(proxy="127.0.0.1:1", **settings)
    await LocalModel("judge", given).score("text", "statement")
    assert (recorded("judge", "offline"), recorded("judge", "proxy")) == ([offline], [proxy])


@pytest.mark.parametrize(("given", "policy"), [(None, "PASSIVE"), ("ACTIVE", "ACTIVE")])
async def test_idle_threads_sleep_unless_told_otherwise(given, policy, recorded, monkeypatch):
    monkeypatch.delenv("OMP_WAIT_POLICY", raising=False)
    if given:
        monkeypatch.setenv("OMP_WAIT_POLICY", given)
    await LocalModel("judge", Settings.isolated()).score("text", "statement")
    assert recorded("judge", "waiting") == [policy]


async def test_tiers_come_from_rules_and_the_report_says_so():
    report = await run(birds(), Scripted(TRUE), settings=local())
    [note] = report.warnings
    assert "tiers come from domain rules" in note
    assert note not in report.text


async def test_criteria_are_left_to_the_research_model():
    sorted_as_guides = json.dumps({n: {"category": "guide"} for n in "123"})
    report = await run(
        birds(), Scripted(sorted_as_guides, TRUE), settings=local(), criteria=CRITERIA
    )
    assert [source.category for source in report.sources] == ["guide"]
    assert (report.details.classifier, report.details.checked_by) == ("local", "judge")

    report = await run(birds(), "none", settings=local(), criteria=CRITERIA)
    assert "The criteria were ignored" in report.text
    assert "PI_WEB_RESEARCH_MODEL" in report.text


async def test_the_judge_alone_can_be_local(recorded):
    report = await run(
        birds(), Scripted(f"{TRUE}\n\nIt is never sad."), settings={"judge": "local"}
    )
    # It cannot tell advice from a claim, so it does not fail prose that cites nothing.
    assert (report.status, verdicts(report)) == ("cited", ["supported", "uncited"])
    assert (report.details.judge, recorded("reranker", "pid")) == ("local", [])


def test_long_evidence_keeps_its_title_and_what_bears_on_the_statement():
    filler = [f"Gulls follow boat {n}." for n in range(100)]
    sentences = [*filler, "Terns winter far south.", "They return in May.", *filler, "Eggs: 2."]
    evidence = [f"Seabirds\n{sentence}" for sentence in sentences]
    premise = condensed(Claim(text="Terns winter in the south, and lay 2 eggs.", evidence=evidence))
    assert len(premise) <= 1_500
    assert premise.startswith("Seabirds\n")
    assert "Terns winter far south. They return in May." in premise
    assert premise.endswith("Eggs: 2.")
    assert condensed(Claim(text="Any", evidence=["A\nShort.", "A\nText."])) == "A\nShort. Text."
