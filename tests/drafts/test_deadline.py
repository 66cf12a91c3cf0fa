"""A long draft ends with its deadline or its cancellation, and says what was not reached."""

import asyncio
import time

import pytest

from pi_web_research.check import checker
from pi_web_research.testing import FakeWeb
from tests.support.cli import command

URL, ROWS = "https://pumps.test/", 40
TABLE = "| Pump | Weight |\n|-|-|\n" + "".join(f"| P{n}x | {10 + n} kg |\n" for n in range(ROWS))


@pytest.fixture
def reviewed(monkeypatch):
    """The statements that the rules have reached. Each takes a slice of its own, and 10 s."""
    seen, review = [], checker.review_citations

    def slowly(assertion, *arguments):
        seen.append(assertion.text)
        return review(assertion, *arguments)

    monkeypatch.setattr(asyncio.BaseEventLoop, "time", lambda _: time.monotonic() + 10 * len(seen))
    monkeypatch.setattr(checker, "_SLICE_SECONDS", 0)
    monkeypatch.setattr(checker, "review_citations", slowly)
    return seen


async def test_what_was_reached_is_judged_and_the_rest_says_so(reviewed):
    async with FakeWeb({URL: TABLE}).researcher(deadline=200) as researcher:
        report = await researcher.verify(TABLE, [URL])

    late = [s for s in report.statements if s.reason == "the deadline came before it was checked"]
    assert {s.verdict for s in late} == {"unjudged"}
    # The judge is quick, so the rules get more than their half of the time.
    assert 15 <= len(reviewed) <= 20
    assert [s.verdict for s in report.statements].count("supported") >= 15
    assert f"ran out of time with {len(late)} statements left" in report.text
    assert (report.status, "PI_WEB_RESEARCH_DEADLINE" in report.reason) == ("cited", True)


async def test_no_work_goes_on_after_cancellation(reviewed):
    async with FakeWeb({URL: TABLE}).researcher(deadline=10_000) as researcher:
        task = asyncio.create_task(researcher.verify(TABLE, [URL]))
        while not reviewed:  # noqa: ASYNC110
            await asyncio.sleep(0)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        at_cancellation = len(reviewed)
        await asyncio.get_running_loop().shutdown_default_executor()
    assert len(reviewed) <= at_cancellation + 1 < ROWS


@pytest.mark.usefixtures("reviewed")
def test_a_check_that_was_cut_short_does_not_pass_for_want_of_a_judge(
    tmp_path, capsys, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pumps.md").write_text(TABLE)
    (tmp_path / "draft.md").write_text(f"From [the list](pumps.md):\n\n{TABLE}")
    ended = command(capsys, "verify", "draft.md", "--judge", "none")
    assert (ended.code, "ran out of time with" in ended.out) == (3, True)
