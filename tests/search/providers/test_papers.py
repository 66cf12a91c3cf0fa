"""The provider `papers`, against stand-ins that refuse what OpenAlex and Europe PMC refuse."""

import re
from datetime import date
from urllib.parse import unquote

import pytest

from pi_web_research import Query, ReadError, Researcher, Settings
from pi_web_research.search.providers.papers import provider
from tests.search.services import DEGRADED, FAILED, urls
from tests.support.clock import stalling
from tests.support.documents import pdf
from tests.support.server import Reply

REST = "/europepmc/webservices/rest"
DOI, URL = "10.1234/tern.1", "https://doi.org/10.1234/tern.1"
TITLE = "Migration of Arctic terns"
ABSTRACT = "Terns flew far and terns came back (p<0.05)."
DAY = r"\d{4}-\d\d-\d\d"
JATS = b"""<?xml version="1.0"?>
<!DOCTYPE article PUBLIC "-//NLM//DTD JATS//EN" "JATS-archivearticle1.dtd">
<article xmlns:mml="http://www.w3.org/1998/Math/MathML"><front><article-meta>
<contrib-group><contrib><name><surname>Author</surname></name></contrib></contrib-group>
<abstract><p>Terns fly far.</p></abstract></article-meta></front>
<body><sec id="s1"><title>Results</title><sec><title>Distance</title>
<p>One <italic>tern</italic> flew 70,900 km in 2019<xref ref-type="bibr">12</xref> as
others do [<xref ref-type="bibr">3</xref>].</p>
<table-wrap><label>Table 1</label><caption><p>Legs.</p></caption><table><thead><tr><th>Leg</th>
<th>km</th></tr></thead><tbody><tr><td>South</td><td>34,600</td></tr></tbody></table></table-wrap>
</sec></sec></body><back><ref-list><ref>Another paper</ref></ref-list></back></article>"""
PDF = Reply(
    pdf("BT /F 12 Tf 72 700 Td (One tern flew 70,900 km in a year.) Tj ET"),
    headers={"content-type": "application/pdf"},
)


def work(**fields):
    positions = {}
    for at, word in enumerate(ABSTRACT.split()):
        positions.setdefault(word, []).append(at)
    return {
        "id": "https://openalex.org/W1",
        "doi": "https://doi.org/10.1234/TERN.1",
        "title": "Migration of <i>Arctic</i> terns",
        "publication_date": "2020-02-03",
        "is_retracted": False,
        "abstract_inverted_index": positions,
        "open_access": {"oa_url": None},
        "best_oa_location": None,
        "locations": [],
    } | fields


def record(**fields):
    return {"id": "77", "source": "MED", "pmid": "77", "doi": DOI, "title": TITLE} | fields


@pytest.fixture
def catalogues(server):
    """Fills the stand-ins, and gives the arguments of settings that use them."""

    def fill(works=(), records=(), **more):
        def openalex(request):
            asked, range_ = request.query, f"from_publication_date:{DAY},to_publication_date:{DAY}"
            is_valid = (
                set(asked) <= {"search", "filter", "per_page", "select"}
                and int(asked["per_page"]) <= 100
                and not re.search(r'[?*|!"]|\b(AND|OR|NOT)\b', asked["search"])
                and ("filter" not in asked or re.fullmatch(range_, asked["filter"]))
            )
            if not is_valid:
                return Reply({"error": "Invalid query parameters error.", "message": ""}, 400)
            chosen = asked["select"].split(",")
            return {"results": [{name: each[name] for name in chosen} for each in works]}

        def one_work(request):
            doi = unquote(request.path).replace("/works/doi:", "https://doi.org/")
            found = (each for each in works if (each["doi"] or "").lower() == doi)
            return next(found, Reply("<h1>Not Found</h1>", 404))

        def europe_pmc(request):
            asked = request.query
            if asked.get("format") != "json":
                return Reply(b"<responseWrapper/>")
            words = r"[\w. -]+"
            syntax = rf'DOI:"[^"]+"|{words}|\({words}\) AND FIRST_PDATE:\[{DAY} TO {DAY}\]'
            if asked.get("resultType") != "core" or not re.fullmatch(syntax, asked["query"]):
                return {"errCode": 404, "errMsg": "Invalid query"}
            return {"hitCount": len(records), "resultList": {"result": list(records)}}

        server["/works"], server["*"], server[f"{REST}/search"] = openalex, one_work, europe_pmc
        return {"providers": "papers", "base_urls": {"papers": server.url}} | more

    return fill


@pytest.fixture
async def researching(catalogues):
    made = []

    def make(*works_and_records, allow_private="127.0.0.1", **more):
        arguments = catalogues(*works_and_records, allow_private=allow_private, **more)
        made.append(Researcher(model="none", settings=Settings.isolated(**arguments)))
        return made[-1]

    yield make
    for each in made:
        await each.aclose()


def open_at(server, reply):
    server["/copy"] = reply
    return {"best_oa_location": {"pdf_url": f"{server.url}/copy"}}


async def test_both_catalogues_are_asked_and_one_paper_is_one_result(catalogues, searcher, server):
    other = record(id="PPR9", source="PPR", doi=None, title="Gulls", abstractText="<h4>Aim</h4>Go.")
    papers = searcher(**catalogues([work()], [other, record()]))
    query = Query(
        'How far do "terns" OR gulls: fly?', since=date(2020, 1, 1), until=date(2021, 1, 1)
    )
    outcome = await papers.search(query)
    assert [(hit.url, hit.title, hit.snippet, hit.published) for hit in outcome.hits] == [
        (URL, TITLE, ABSTRACT, date(2020, 2, 3)),
        ("https://europepmc.org/article/PPR/PPR9", "Gulls", "Aim Go.", None),
    ]
    assert outcome.warnings == ()
    assert server.received("/works")[0].query["filter"].endswith("to_publication_date:2021-01-01")
    assert "[2020-01-01 TO 2021-01-01]" in server.received(f"{REST}/search")[0].query["query"]
    assert not any(request.headers["authorization"] for request in server.requests)


async def test_a_key_goes_to_openalex_alone(catalogues, searcher, server):
    await searcher(**catalogues(api_keys={"papers": "k"})).search(Query("terns"))
    sent = {request.path: request.headers["authorization"] for request in server.requests}
    assert sent == {"/works": "Bearer k", f"{REST}/search": None}


async def test_a_doi_is_looked_up(catalogues, searcher):
    assert urls(await searcher(**catalogues([work()])).search(Query(f"doi:{DOI}"))) == [URL]


@pytest.mark.parametrize("fault", ["limit", "stall", "page"])
async def test_one_catalogue_is_enough(fault, catalogues, searcher, server):
    papers = searcher(**catalogues([work()], [record()], search_timeout_ms=1000))
    server["/works"] = {"limit": Reply({}, 429), "stall": server.stall, "page": "<p>Hi"}[fault]
    outcome = await papers.search(Query("terns"))
    assert urls(outcome) == [URL]
    assert outcome.warnings[0].startswith(f"{DEGRADED}OpenAlex: ")


async def test_when_both_fail_other_pages_are_still_read(researching, server):
    researcher = researching()
    server["/works"] = server[f"{REST}/search"] = Reply({}, 429)
    server["/page"] = "<p>Terns fly far."
    report = await researcher.research("How far do terns fly?")
    assert f"{FAILED}papers: rate limited (Europe PMC: HTTP 429; OpenAlex: HTTP 429)" in report.text
    assert (await researcher.read(f"{server.url}/page")).text == "Terns fly far."


async def test_europe_pmcs_full_text_is_read_first(researching, server):
    researcher = researching([work(**open_at(server, PDF))], [record(pmcid="PMC1")])
    server[f"{REST}/PMC1/fullTextXML"] = JATS
    page = await researcher.read(URL)
    assert (page.url, page.title, page.warnings) == (URL, f"{TITLE} (full text)", ())
    assert page.published == date(2020, 2, 3)
    assert "### Distance" in page.text
    assert "| South | 34,600 |" in page.text
    assert "flew 70,900 km in 2019" in page.text
    assert not re.search("201912|Author|Another paper", page.text)
    assert not server.received("/copy")


@pytest.mark.parametrize("xml", [Reply(status=404), b"<article>", b"<article><front/></article>"])
async def test_an_open_pdf_is_next(xml, researching, server):
    researcher = researching([work(**open_at(server, PDF))], [record(pmcid="PMC1")])
    server[f"{REST}/PMC1/fullTextXML"] = xml
    page = await researcher.read(URL)
    assert (page.url, page.title) == (f"{server.url}/copy", f"{TITLE} (full text)")
    assert "70,900 km" in page.text


@pytest.mark.parametrize("copy", ["refused", "login", "private", "stalled"])
async def test_otherwise_the_abstract_is_read_and_called_so(copy, researching, server, monkeypatch):
    stalled = stalling(server, monkeypatch, 90)
    login = "<p>" + "Choose your institution to go on. " * 9
    reply = {"refused": Reply(status=403), "login": login, "private": PDF, "stalled": stalled}
    options = {"private": {"allow_private": ()}, "stalled": {"read_timeout": 100}}.get(copy, {})
    page = await researching([work(**open_at(server, reply[copy]))], **options).read(URL)
    assert (page.title, page.warnings) == (f"{TITLE} (abstract only)", (provider.ABSTRACT_ONLY,))
    assert page.text.endswith(ABSTRACT)
    assert bool(server.received("/copy")) == (copy != "private")


async def test_a_web_page_is_not_called_the_full_text(researching, server):
    copy = open_at(server, f"<h1>{TITLE}</h1><p>{'Terns fly a long way. ' * 9}")
    page = await researching([work(**copy)]).read(URL)
    assert (page.title, page.warnings) == (f"{TITLE} (web page)", (provider.MAYBE_PARTIAL,))


RETRACTIONS = {
    "OpenAlex": ({"is_retracted": True}, {}),
    "type": ({}, {"pubTypeList": {"pubType": ["Journal Article", "Retracted Publication"]}}),
    "notice": ({}, {"commentCorrectionList": {"commentCorrection": [{"type": "Retraction in"}]}}),
}


@pytest.mark.parametrize(
    ("said_by", "text"), [("OpenAlex", "xml"), ("type", "pdf"), ("notice", "abstract")]
)
async def test_a_report_says_that_its_paper_is_retracted(said_by, text, researching, server):
    in_work, in_record = RETRACTIONS[said_by]
    copy = open_at(server, PDF) if text == "pdf" else {}
    researcher = researching([work(**in_work, **copy)], [record(pmcid="PMC1", **in_record)])
    server[f"{REST}/PMC1/fullTextXML"] = JATS if text == "xml" else Reply(status=404)
    report = await researcher.research("How far have terns flown?")
    assert f"RETRACTED: {TITLE} (" in report.text
    assert provider.RETRACTED in (await researcher.read(URL)).warnings


@pytest.mark.parametrize("path", ["/copy", f"/doi/pdf/{DOI}"])
async def test_a_retracted_paper_is_marked_at_its_other_addresses(path, researching, server):
    researcher = researching([work(is_retracted=True, **open_at(server, PDF))])
    server[path] = PDF
    assert (await researcher.read(server.url + path)).warnings == ()  # Now it is in the cache.
    await researcher.research("terns")
    assert (await researcher.read(server.url + path)).warnings == (provider.RETRACTED,)


async def test_a_retraction_notice_is_not_itself_retracted(researching):
    notice = record(pubTypeList={"pubType": ["Retraction of Publication"]})
    assert (await researching([work()], [notice]).read(URL)).warnings == (provider.ABSTRACT_ONLY,)


async def test_a_blocked_paper_is_not_read(researching):
    with pytest.raises(ReadError, match=r"doi\.org"):
        await researching([work()], blocked_domains="doi.org").read(URL)
