"""Replaying a run that `--record` saved, with no network. See docs/recording.md."""

import re
from contextlib import asynccontextmanager

import httpx2
import vcr
from vcr.errors import CannotOverwriteExistingCassetteException, UnhandledHTTPRequestError
from vcr.request import Request

from pi_web_research import ReadError, Report, Researcher, Settings
from pi_web_research.cli.recording.traffic import KEEP_MOCK_TRANSPORT
from pi_web_research.net.connections import Connections
from pi_web_research.reading import reader
from tests.support.reading import PUBLIC

_FOR_A_MODEL = re.compile(rb'"(model|generationConfig)":')
_DATE = re.compile(rb"\d{4}-\d\d-\d\d")


def findings(report):
    """The parts of a report that depend on the replies alone, and not on their timing."""
    return {
        "status": report.status,
        "answer": report.answer,
        "output": report.output,
        "sources": [(s.url, s.title, s.tier, [q.text for q in s.quotes]) for s in report.sources],
        "statements": [(s.text, s.verdict, s.sources) for s in report.statements],
        "not_found": report.not_found,
        "checked_by": report.details.checked_by,
    }


def replay(file, monkeypatch):
    """The report that the file holds, and the one that today's code makes of its traffic."""

    def same_body(sent, stored):
        if not _FOR_A_MODEL.search(sent.body or b""):
            return _DATE.sub(b"", sent.body or b"") == _DATE.sub(b"", stored.body or b"")
        # Prompts are reworded, and name the day, so a model's request takes the nearest one.
        unplayed = [
            each
            for number, each in enumerate(cassette.requests)
            if each.uri == sent.uri and not cassette.play_counts.get(number)
        ]
        return stored is max(unplayed, key=lambda each: _likeness(sent, each), default=None)

    @asynccontextmanager
    async def open_page(_connections, request):
        try:
            sent = Request(request.method, str(request.url), request.content, {})
            reply = cassette.play_response(sent)
        except UnhandledHTTPRequestError:
            raise ReadError(f"The recording has no reply from {request.url}.", "timeout") from None
        yield httpx2.Response(
            reply["status"]["code"],
            headers=[(k, v.encode()) for k, values in reply["headers"].items() for v in values],
            stream=httpx2.ByteStream(reply["body"]["string"]),
            request=request,
        )

    async def send_or_fail(transport, request):
        try:
            return await play(transport, request)
        except CannotOverwriteExistingCassetteException:
            raise httpx2.ConnectError("the recording has no reply to this request") from None

    async def every_name_is_public(_host):
        return [PUBLIC]

    player = vcr.VCR(
        record_mode="none",
        match_on=["method", "uri", "same_body"],
        custom_patches=[(Connections, "open", open_page), KEEP_MOCK_TRANSPORT],
    )
    player.register_matcher("same_body", same_body)
    with player.use_cassette(file) as cassette, monkeypatch.context() as patches:
        play = httpx2.AsyncHTTPTransport.handle_async_request
        patches.setattr(httpx2.AsyncHTTPTransport, "handle_async_request", send_or_fail)
        patches.setattr(reader, "system_resolver", every_name_is_public)
        for name, value in cassette.get_metadata("variables", None).items():
            patches.setenv(name, value)
        researcher = Researcher(settings=Settings(**cassette.get_metadata("settings", None)))
        report = researcher.research_sync(**cassette.get_metadata("request", None))
        return Report.model_validate(cassette.get_metadata("report", None)), report


def _likeness(one, other):
    ours, theirs = (set(re.findall(rb"\w+", request.body or b"")) for request in (one, other))
    return len(ours & theirs) / len(ours | theirs)
