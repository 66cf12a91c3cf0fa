import asyncio
import io
import json

import pytest

from pi_web_research import Researcher, Settings, UsageError
from pi_web_research.reading import reader
from pi_web_research.testing import FakeWeb
from pi_web_research.types.report import Funnel
from tests.support.cli import command
from tests.support.clock import skipping
from tests.support.judges import judge_reply
from tests.support.local import stand_in_models
from tests.support.reading import dns
from tests.support.scripted import GULL, TERN, Scripted, birds, html
from tests.support.server import Reply

local_models = pytest.fixture(stand_in_models)


async def verify(text, urls=None, web=None, **settings):
    async with (web or birds()).researcher(**settings) as researcher:
        return await researcher.verify(text, urls=urls)


def verdicts(report):
    return [statement.verdict for statement in report.statements]


@pytest.mark.parametrize(
    "text",
    [
        f"A tern can weigh 4 kg ([birds]({TERN})). A gull lives for 90 years ([gulls]({GULL})).",
        f"A tern can weigh 4 kg.[^a] A gull lives for 90 years.[^b]"
        f"\n\n[^a]: {TERN}\n[^b]: <{GULL}>",
        f"A tern can weigh 4 kg [1]. A gull lives for 90 years [2]."
        f"\n\nSources:\n1. {TERN}\n2. {GULL}",
    ],
)
async def test_each_statement_is_held_to_the_page_that_it_cites(text):
    web = birds()
    report = await verify(text, web=web)

    right, wrong = report.statements
    assert (right.verdict, right.quotes[0].text) == ("supported", "A tern can weigh 4 kg.")
    assert (wrong.verdict, "30 years" in wrong.reason) == ("unconfirmed", True)
    assert (report.status, report.sources[0].url, web.queries) == ("partial", TERN, [])
    assert report.text.startswith("Statements: 1 supported, 1 unconfirmed.\n\nUnconfirmed: A gull")


async def test_uncited_statements_are_checked_against_the_urls_given():
    report = await verify("A tern can weigh 4 kg.\n\nA tern can weigh 9 kg.", [GULL, TERN])
    assert verdicts(report) == ["supported", "unconfirmed"]


async def test_a_text_with_no_source_says_so():
    report = await verify("Terns are fine birds.")
    assert (report.status, verdicts(report)) == ("unverified", ["uncited"])
    assert "Warning: The text names no source" in report.text


async def test_a_text_is_not_taken_at_its_word_that_a_figure_is_calculated():
    assert verdicts(await verify(f"A tern can weigh 9 kg (calculated) ({TERN}).")) == [
        "unconfirmed"
    ]


@pytest.mark.parametrize(
    ("path", "cause"),
    [("/gone", "404"), ("/private", "robots.txt"), ("/wall", "403")],
)
async def test_a_link_that_cannot_be_read_gives_its_cause(server, path, cause):
    server["/robots.txt"] = Reply(b"User-agent: *\nDisallow: /private")
    server["/private"], server["/wall"] = html("T", "A tern weighs 4 kg."), Reply(status=403)
    async with Researcher(settings=Settings.isolated(allow_private=["127.0.0.1"])) as researcher:
        report = await researcher.verify(f"A tern weighs 4 kg ([1]({server.url}{path})).")
    [statement] = report.statements
    assert (statement.verdict, cause in statement.reason) == ("unconfirmed", True)
    assert not server.received("/private")


async def test_links_are_under_the_guard_and_the_domain_lists_and_never_open_a_file(
    server, tmp_path
):
    (tmp_path / "tern.md").write_text("A tern weighs 4 kg.")
    links = [
        f"{server.url}/tern",
        "https://blocked.test/",
        "docs:tern.md",
        (tmp_path / "tern.md").as_uri(),
    ]
    text = "\n\n".join(f"A tern weighs 4 kg ([here]({link}))." for link in links)
    settings = Settings.isolated(docs=tmp_path, blocked_domains=["blocked.test"])
    async with Researcher(settings=settings) as researcher:
        report = await researcher.verify(text)
    assert (verdicts(report), server.requests, report.details.reads) == (["unconfirmed"] * 4, [], 0)


@pytest.mark.parametrize(
    ("classifier", "is_asked"), [("auto", False), ("typesafe:jev-latest", True)]
)
async def test_a_classifier_sees_the_text_only_if_it_is_named(server, classifier, is_asked):
    hosted = {"api_keys": {"typesafe": "key"}, "base_urls": {"typesafe": server.url}}
    settings = {"classifier": classifier, **hosted}
    report = await verify(f"A tern can weigh 4 kg ({TERN}).", judge="auto", **settings)
    assert (verdicts(report), bool(server.requests)) == (["unjudged"], is_asked)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" ", "There is no text"),
        (f"{TERN} ".ljust(200_001, "x"), "200,001 characters, and the limit is 200,000"),
        (" ".join(f"https://a.test/{n}" for n in range(101)), "101 links, and the limit is 100"),
    ],
    ids=["empty", "long", "links"],
)
async def test_a_text_past_a_limit_is_refused_at_once(text, message):
    web = FakeWeb({})
    with pytest.raises(UsageError, match=message):
        await verify(text, web=web)
    assert web.opened == []


async def test_a_long_report_keeps_its_limit_and_the_unconfirmed_statements():
    text = f"A tern can weigh 4 kg ({TERN}).\n\n" * 30 + f"A tern can weigh 9 kg ({TERN})."
    report = await verify(text, max_report_chars=600)
    assert (len(report.statements), len(report.text) <= 600) == (31, True)
    assert "Unconfirmed: A tern can weigh 9 kg" in report.text
    assert " more statements are in the full report.)" in report.text


@pytest.mark.parametrize(("said", "code"), [("4 kg ({}).", 0), ("9 kg ({}).", 1), ("little.", 1)])
def test_the_command_shows_each_verdict_and_exits_by_them(
    server, tmp_path, capsys, monkeypatch, said, code
):
    monkeypatch.setenv("PI_WEB_RESEARCH_ALLOW_PRIVATE", "127.0.0.1")
    server["/tern"] = html("Tern", "A tern can weigh 4 kg.")
    text = f"A tern can weigh {said.format(server.url + '/tern')}"
    (tmp_path / "draft.md").write_text(text, "utf-16")
    ended = command(capsys, "verify", tmp_path / "draft.md", "--judge", "none")
    shown = ended.out
    assert ended.code == code
    assert ("draft.md:1: Unjudged: A tern can weigh 4 kg. [1]\n" in shown) is (not code)
    assert ("\n  > A tern can weigh 4 kg.\n" in shown) is ("kg" in said)

    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert len(json.loads(command(capsys, "verify", "-", "--json").out)["statements"]) == 1


@pytest.mark.parametrize(
    ("said", "verdict"),
    [
        ("about 9.2 × 10^18 rows", "supported"),
        ("about 9.2e18 rows", "supported"),
        ("about 9.2 × 10^15 rows", "unconfirmed"),
        ("140 trillion bytes", "supported"),
        ("1.4e+14 bytes", "supported"),
        ("1.4e+12 bytes", "unconfirmed"),
    ],
)
async def test_a_power_of_ten_is_part_of_its_figure(said, verdict):
    page = "A table holds 9223372036854775807 rows. A table holds 1.4e+14 bytes."
    report = await verify(f"A table holds {said}.", [TERN], FakeWeb({TERN: page}))
    assert verdicts(report) == [verdict]


async def test_a_footnote_may_have_its_link_in_a_later_paragraph():
    report = await verify(
        f"A tern can weigh 4 kg.[^a]\n\n[^a]: A field guide.\n\n    See {TERN}\n\nThat is all."
    )
    assert [(s.text, s.verdict) for s in report.statements] == [
        ("A tern can weigh 4 kg.", "supported"),
        ("That is all.", "uncited"),
    ]


async def test_a_cell_is_shown_with_its_row_and_column_and_a_source_column_claims_nothing():
    report = await verify(f"| Bird | Weight | Source |\n|-|-|-|\n| Tern | 4 kg | [guide]({TERN}) |")
    assert [(s.cell, s.text) for s in report.statements] == [("Tern; Weight", "4 kg")]
    assert "Supported: Tern; Weight: 4 kg [1]" in report.text


@pytest.mark.parametrize(
    ("ability", "is_told"), [("weigh 4 kg", False), ("weigh 9 kg", False), ("fly 900 km", True)]
)
async def test_a_next_page_is_mentioned_only_when_something_was_not_found(ability, is_told):
    web = FakeWeb({TERN: '<html><link rel="next" href="?page=2"><p>A tern can weigh 4 kg.'})
    report = await verify(f"A tern can {ability} ({TERN}).", web=web)
    assert any("?page=2" in warning for warning in report.warnings) == is_told


@pytest.mark.parametrize("readers", [None, "exa"])
async def test_a_hosted_reader_is_told_of_a_link_only_when_it_is_named(
    readers, server, monkeypatch
):
    monkeypatch.setattr(reader, "system_resolver", dns({}))
    server["/"] = '<title>App</title><div id="root"></div><script src="/app.js"></script>'
    server["/contents"] = {"results": [{"url": "http://app.test/", "text": "A tern weighs 4 kg."}]}
    hosted = {"api_keys": {"exa": "key"}, "base_urls": {"exa": server.url}}
    settings = Settings.isolated(providers=["exa"], readers=readers, proxy=server.url, **hosted)
    async with Researcher(settings=settings) as researcher:
        report = await researcher.verify("A tern weighs 4 kg (http://app.test/).")
    assert verdicts(report) == ["unjudged" if readers else "unconfirmed"]
    assert bool(server.received("/contents")) == bool(readers)


async def test_the_whole_list_of_verdicts():
    report = await verify(
        f"A tern can weigh 4 kg ({TERN}). A gull lives for 30 years ({GULL}) ({TERN}).\n\n"
        "It is 5 kg (ftp://a.test/x). It is 6 kg (ftp://b.test/x). So there."
    )
    refused = "Only HTTP and HTTPS links are followed."
    why = f"Its source could not be read: {refused}\n  It cites:\n  - ftp://"
    assert report.text.split("\n\n") == [
        "Statements: 2 supported, 2 unconfirmed, 1 uncited.",
        "\n".join(f"Warning: `ftp://{host}.test/x` was not read: {refused}" for host in "ab"),
        f"Unconfirmed: It is 5 kg (`ftp://a.test/x`).\n  Why: {why}a.test/x",
        f"Unconfirmed: It is 6 kg (`ftp://b.test/x`).\n  Why: {why}b.test/x",
        "Supported: A tern can weigh 4 kg. [1]\n  > A tern can weigh 4 kg.",
        "Supported: A gull lives for 30 years. [2][1]\n"
        "  > The gull is a bird that lives for 30 years.",
        "Uncited: So there.",
        f"Sources\n[1] Tern: {TERN}\n[2] Gull: {GULL}",
    ]


async def test_each_link_is_counted_told_and_traced_once(monkeypatch):
    skip, told, bare, gone = skipping(monkeypatch), [], "https://bare.test/", "ftp://a.test/x"

    def listen(progress):
        told.append((progress.stage, progress.message))
        skip(20 if progress.stage == "check" else 0)

    text = f"It is 5 kg ({gone}). A tern can weigh 4 kg ({TERN}). It is a bird ({TERN}#top)."
    async with birds(pages={bare: "<html><p>Words."}).researcher() as researcher:
        report = await researcher.verify(text, urls=f" {bare} ", on_progress=listen)

    refused, details = "Only HTTP and HTTPS links are followed.", report.details
    assert sorted(told[:3]) == [("read", "Tern"), ("read", bare), ("skip", f"{gone}: {refused}")]
    assert told[3:] == [("check", "checking the statements"), ("done", str(details.funnel))]
    assert sorted((s.kind, s.subject.removesuffix("#top"), s.outcome) for s in details.trace) == [
        ("read", gone, refused),
        ("read", bare, "read as S2"),
        ("read", TERN, "read as S1"),
    ]
    assert (details.funnel, details.reads) == (Funnel(results=3, kept=3, read=2), 2)
    assert (details.checked_by, details.classifier) == ("judge", None)
    assert 20 <= details.seconds < 80
    assert report.sources[0].retrieved <= report.created


async def test_a_page_that_is_cited_in_two_spellings_gives_its_cause_for_both():
    gone = "https://gone.test/x"
    report = await verify(f"It is 5 kg ({gone}#a). It is 6 kg ({gone}#b).", [gone, " "])
    assert ["not a page of this FakeWeb" in s.reason for s in report.statements] == [True, True]
    assert len(report.warnings) == 1


async def test_a_page_that_stalls_is_given_up_and_the_others_are_checked(monkeypatch):
    class Stalling(FakeWeb):
        async def open(self, url, connection):
            skipping(monkeypatch)(10)
            await asyncio.Event().wait()

    report = await verify(
        f"It is 5 kg ({TERN}). Terns are fine birds.", web=Stalling({}), deadline=9
    )
    assert report.warnings == [
        f"{TERN} was not read: It ran out of time. PI_WEB_RESEARCH_DEADLINE gives it more."
    ]
    assert (verdicts(report), report.details.uncited_statements) == (["unconfirmed", "uncited"], 1)


@pytest.mark.parametrize(
    "domains", [{"blocked_domains": ["gulls.test"]}, {"allowed_domains": ["birds.test"]}]
)
async def test_a_link_is_held_to_each_domain_list(domains):
    report = await verify(f"It is a bird ({TERN}). It is a bird ({GULL}).", **domains)
    assert verdicts(report) == ["supported", "unconfirmed"]


async def test_the_callers_own_url_may_name_a_document(tmp_path):
    (tmp_path / "tern.md").write_text("A tern weighs 4 kg.")
    settings = Settings.isolated(docs=tmp_path, providers=["docs"])
    async with Researcher(settings=settings) as researcher:
        report = await researcher.verify("A tern weighs 4 kg.", ["docs:tern.md"])
    assert verdicts(report) == ["unjudged"]


@pytest.mark.parametrize(
    ("reply", "status", "checked_by"),
    [(judge_reply, "verified", "judge"), ("{}", "cited", "rules")],
)
async def test_a_model_named_as_the_classifier_judges_and_is_accounted_for(
    reply, status, checked_by
):
    async with birds().researcher(Scripted(judge=reply), classifier="model") as researcher:
        report = await researcher.verify(f"A tern can weigh 4 kg ({TERN}).")
    details = report.details
    assert (report.status, details.checked_by) == (status, checked_by)
    assert details.classifier
    assert details.input_tokens > 0
    assert ("did not rule" in (report.reason or "")) == (status == "cited")


async def test_a_classifier_is_held_to_the_token_limit():
    model = Scripted()
    async with birds().researcher(model, classifier="model", max_tokens=10) as researcher:
        report = await researcher.verify(f"A tern can weigh 4 kg ({TERN}).")
    assert (report.status, model.judged) == ("cited", [])


@pytest.mark.usefixtures("local_models")
async def test_the_download_of_a_local_judge_is_told():
    told = []
    async with birds().researcher(classifier="local", local_judge="downloaded") as researcher:
        await researcher.verify(f"The tern is a bird ({TERN}).", on_progress=told.append)
    assert [p.message for p in told if p.stage == "download"] == ["downloaded: 1 of 9 MB"]
