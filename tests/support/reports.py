"""Reports with statements, built by hand."""

import re
from datetime import UTC, date, datetime

from pi_web_research.answer.parsing import parse_published
from pi_web_research.answer.report import Report
from pi_web_research.answer.trimming import trim
from pi_web_research.types.report import Quote, Source, Statement

PAGE = "https://birds.test/tern"
WEIGHT = Quote(text="A tern can weigh 4 kg.", url=f"{PAGE}#:~:text=A%20tern", heading="Tern > Size")
AGE = Quote(
    text="Gull | 30 years", url="https://gulls.test/a.pdf#page=3", page=3, columns=["Bird", "Age"]
)
SPEED = Quote(
    text="It flies at 90 km/h.", url="https://flight.test/a#top:~:text=It%20flies", title="Flight"
)
ANSWER = """\
A tern weighs **4 kg** [1]. It flies at 900 km/h (unconfirmed). Two weigh 8 kg (calculated) [1].

| Bird | Age |
|---|---|
| Gull | 30 years [2] |

Both are worth a look."""


def statement(answer, written, verdict="supported", **more):
    start = answer.index(written)
    fields = {"text": written, "span": (start, start + len(written)), "verdict": verdict}
    return Statement(**fields | more)


def trimmed(answer, limit):
    return trim(parse_published(answer), lambda sources: limit)[0]


def bird_report(**changes):
    read = datetime(2026, 3, 1, 9, 29, tzinfo=UTC)
    statements = [
        statement(
            ANSWER,
            "A tern weighs **4 kg** [1].",
            text="A tern weighs **4 kg**.",
            sources=[1],
            quotes=[WEIGHT],
        ),
        statement(
            ANSWER,
            "It flies at 900 km/h (unconfirmed).",
            "unconfirmed",
            text="It flies at 900 km/h.",
            reason="`900 km/h` is not in the passage",
            problem="contradicted",
            against=[SPEED],
        ),
        statement(
            ANSWER,
            "Two weigh 8 kg (calculated) [1].",
            "calculated",
            text="Two weigh 8 kg.",
            sources=[1],
        ),
        statement(
            ANSWER, "30 years [2]", text="30 years", cell="Gull; Age", sources=[2], quotes=[AGE]
        ),
        statement(ANSWER, "Both are worth a look.", "uncited"),
    ]
    fields = {
        "goal": "How heavy is a tern?",
        "created": datetime(2026, 3, 1, 9, 30, tzinfo=UTC),
        "status": "partial",
        "text": "A tern weighs (Trimmed to fit the report.)",
        "answer": ANSWER,
        "statements": statements,
        "sources": [
            Source(url=PAGE, title="Tern", tier="docs", quotes=[WEIGHT], retrieved=read),
            Source(
                url="https://gulls.test/a.pdf",
                title="Gulls",
                quotes=[AGE],
                published=date(2020, 5, 4),
                retrieved=read,
            ),
        ],
    }
    return Report(**fields | changes)


def report_saying(text, url=PAGE):
    """A report that has this text wherever a user or a page can put any."""
    as_markdown = re.sub(r"[^\w ]|_", r"\\\g<0>", text)
    prose = f"“{text}”.".replace("`", "")  # A sentence of ours, in which backticks mark code.
    quote = Quote(text=text, url=url, heading=text, lead_in=text, sheet=text, columns=[text])
    return bird_report(
        goal=text,
        answer="Yes [1].",
        reason=prose,
        warnings=[prose],
        not_found=[prose],
        statements=[
            statement("Yes [1].", "Yes [1].", text=as_markdown, reason=prose, quotes=[quote])
        ],
        sources=[Source(url=url, title=text, category=text, quotes=[quote])],
    )
