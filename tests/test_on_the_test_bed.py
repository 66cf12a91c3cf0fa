"""Against a real search engine, real sites and a real small model. See testbed/README.md."""

import re

import pytest
from pydantic_ai import Agent

from pi_web_research import Researcher, Settings, WebResearch
from tests.support.cli import command
from tests.support.judges import statements_in
from tests.support.programs import missing
from tests.support.scripted import Scripted, fetch, research, search

pytestmark = pytest.mark.testbed

GOAL = "Which SQLite version added UPSERT?"
PASSAGE_ID = re.compile(r"\[S\d+\.\d+\]")


@pytest.fixture
def model_server(testbed):
    if not testbed.is_up(testbed.MODEL):
        missing("start testbed/model.sh")
    return testbed.MODEL


def test_the_command_quotes_the_answer_with_no_model(testbed, capsys):
    ended = command(capsys, "--model", "none", GOAL)
    assert ended.code == 0
    assert re.search(r"^> .*version 3\.24\.0", ended.out, re.MULTILINE)
    assert f"] UPSERT: {testbed.SITES}/sqlite/lang_upsert.html" in ended.out


async def test_a_parent_gets_a_verified_answer_and_no_page_text(testbed):
    def cite(messages):
        shown = messages[-1].parts[0].content
        passage = re.findall(r"\[S\d+\.\d+\]", shown.partition("3.24.0")[0])[-1]
        return f"SQLite 3.24.0 added UPSERT {passage}."

    url, marker = f"{testbed.SITES}/sqlite/lang_upsert.html", "uniqueness constraint"
    parent = Scripted(research(GOAL), "Done.")
    child = Scripted(search("UPSERT history"), fetch(url), cite)
    result = await Agent(parent, capabilities=[WebResearch(child)]).run("Go")

    report = result.all_messages()[2].parts[0].metadata
    assert (report.status, [source.url for source in report.sources]) == ("verified", [url])
    assert marker in child.everything
    assert marker not in parent.everything


@pytest.mark.parametrize(
    ("said", "status"), [("is not secure", "verified"), ("is secure", "partial")]
)
async def test_by_default_the_research_model_tells_an_answer_from_its_opposite(
    testbed, said, status
):
    def cite(messages):
        shown = messages[0].parts[0].content.partition("is not secure")[0]
        return f"The pickle module {said} {PASSAGE_ID.findall(shown)[-1]}."

    def read(prompt):
        # It passes only what a numbered sentence of the real page says word for word.
        sentences = {text: number for number, text in re.findall(r"\[(\d+)\] (.*)", prompt)}
        return "\n".join(
            f"C{n} [{sentences[text]}] supported" if text in sentences else f"C{n} [] not_stated"
            for n, _, text in statements_in(prompt)
        )

    goal = f"Is the pickle module secure? See {testbed.SITES}/python/library/pickle.html"
    capability = WebResearch(Scripted(cite, judge=read))
    result = await Agent(Scripted(research(goal), "Done."), capabilities=[capability]).run("Go")
    assert result.all_messages()[2].parts[0].metadata.status == status


async def test_a_real_pdf_is_read_with_its_page_numbers(testbed):
    url = f"{testbed.SITES}/debian-reference/debian-reference.en.pdf"
    async with Researcher("none", settings=Settings(read_timeout=60)) as researcher:
        report = await researcher.analyze([url], "What does the sticky bit do?")
    assert "sticky bit" in report.answer
    assert re.search(r"\.pdf#page=\d+$", report.sources[0].quotes[0].url)


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["agent", "guided"])
async def test_a_weak_model_ends_with_an_honest_status(model_server, strategy):
    # Unbounded, this model can ramble past the deadline, and an unfinished reply counts no token.
    short = {"max_tokens": 100}
    settings = Settings(
        model_base_url=model_server, strategy=strategy, deadline=150, extra_body=short
    )
    async with Researcher(settings=settings) as researcher:
        report = await researcher.research(GOAL)

    read = {step.subject for step in report.details.trace if step.outcome.startswith("read as")}
    assert report.details.output_tokens > 0
    assert report.details.seconds <= 150
    assert {source.url for source in report.sources} <= read
    assert report.sources or report.status in ("partial", "unverified")
