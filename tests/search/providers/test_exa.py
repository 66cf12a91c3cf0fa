"""The shapes of Exa's replies, with a key and without."""

import asyncio
import json
import time
from datetime import date

import pytest

from pi_web_research import Query
from pi_web_research.search.providers import exa
from tests.search.services import FAILED
from tests.support.server import Reply

Q = Query("terns")
PARTS = [
    {"type": "image"},
    {"text": "URL: http://a\nHighlights: One.\nText: Two."},
    {"text": "Title: B\nURL: http://b"},
]
MESSAGE = json.dumps({"id": 1, "result": {"content": PARTS}})


@pytest.mark.parametrize(
    "body",
    [f"\n {MESSAGE}", f"data:{MESSAGE}\n\n", f'data: {{"a": 1}}\r\n\r\ndata: {MESSAGE}\r\n\r\n'],
    ids=["bare", "no space", "after a notification"],
)
async def test_a_keyless_reply_in_several_parts(body, using):
    hits = (await using("exa-keyless", Reply(body.encode())).search(Q)).hits
    assert [(hit.url, hit.title, hit.snippet) for hit in hits] == [
        ("http://a", "", "One. Text: Two."),
        ("http://b", "B", ""),
    ]


@pytest.mark.parametrize(
    ("message", "fault"),
    [("Rate Limit hit", "rate limited"), ("HTTP 429", "rate limited"), ("Job 14290", "failed")],
)
async def test_a_keyless_rate_limit_is_told_from_other_errors(message, fault, using):
    outcome = await using("exa-keyless", {"id": 1, "error": {"message": message}}).search(Q)
    assert outcome.providers == {"exa": fault}


async def test_a_stream_with_no_reply(using):
    assert (await using("exa-keyless", b": ping\n\n").search(Q)).failure == (
        f"{FAILED}exa: its reply was not understood (ValueError: it holds no JSON-RPC reply)."
    )


async def test_highlights_are_joined_by_an_ellipsis(using):
    reply = {"results": [{"url": "http://a", "highlights": ["One", "Two"]}]}
    assert [hit.snippet for hit in (await using("exa", reply).search(Q)).hits] == ["One … Two"]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (
            '{"results": [{"url": "http://a", "text": "One.", "publishedDate": "2024-03-05"}]}',
            [("http://a", "One.", date(2024, 3, 5))],
        ),
        ("No search results found.", []),
        ('{"requestId": "1", "searchTime": 9.5}', []),
    ],
)
async def test_a_keyless_search_with_filters(text, found, using):
    reply = {"id": 1, "result": {"content": [{"text": text}]}}
    outcome = await using("exa-keyless", reply).search(Query("terns", domains=("a",)))
    assert outcome.failure is None
    assert [(hit.url, hit.snippet, hit.published) for hit in outcome.hits] == found


async def test_keyless_calls_are_spaced(using, monkeypatch):
    searcher = using("exa-keyless")
    await searcher.search(Q)
    monkeypatch.setattr(exa, "KEYLESS_INTERVAL", 0.1)
    started = time.monotonic()
    await asyncio.gather(*(searcher.search(Query(text)) for text in "abc"))
    assert time.monotonic() - started >= 0.2
