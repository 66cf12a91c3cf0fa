"""Pages as the subagent knows them, for tests of the citation check."""

from datetime import date

from pi_web_research.check.checker import Checker
from pi_web_research.check.judging import Judging
from pi_web_research.check.texts import check_draft
from pi_web_research.reading.parsing.markdown_source import markdown_blocks
from pi_web_research.testing import stand_in
from pi_web_research.types.blocks import Heading
from pi_web_research.types.evidence import ReadPage
from pi_web_research.types.page import Page, Passage

TODAY = date(2026, 12, 25)


def _passage(number, text, url):
    blocks = markdown_blocks(text, url)
    heading = " > ".join(block.text.plain for block in blocks if isinstance(block, Heading))
    return Passage(
        number, text, heading, blocks=tuple(b for b in blocks if not isinstance(b, Heading))
    )


def read_page(*texts, number=1, url="https://a.test/x", title="", shown=(1, 2, 3), **more):
    """A page with one passage for each of the texts, which are Markdown."""
    aliases = more.pop("aliases", frozenset())
    passages = tuple(_passage(n, text, url) for n, text in enumerate(texts, 1))
    page = Page(url=url, title=title, text="\n\n".join(texts), passages=passages, **more)
    return ReadPage(number, page, set(shown) & {passage.number for passage in passages}, aliases)


TERNS = read_page(
    "The tern is a seabird. It weighs 4 kg.",
    "It flies 1,000 km a day. See [Smith](https://b.test/paper).",
    "It eats fish.",
    "It lives 30 years.",
    url="https://a.test/Tern_(bird)",
    title="All about terns",
)
GULLS = read_page(
    "A gull weighs 7 kg.",
    "Gulls nest on cliffs.",
    number=2,
    title="Gulls",
    aliases={"https://short.test/g"},
)


def checker(judge=stand_in, goal=""):
    """By default its judge agrees with the rules, so that a test sees what they make of a text."""
    return Checker(today=TODAY, goal=goal, judging=judge and Judging("test", judge))


async def check(answer, *pages, judge=stand_in, goal=""):
    return await check_draft(answer, pages or [TERNS, GULLS], checker(judge, goal))


def faults(checked):
    """Each statement that failed, with the reason."""
    return [(each.words, each.outcome.reason) for each in checked.failures]


def recording(rule=stand_in):
    """A judge whose `claims` are the statements that it has been asked about."""

    async def judge(claims):
        judge.claims += [claim for claim in claims if claim.kind == "statement"]
        return await rule(claims)

    judge.claims = []
    return judge
