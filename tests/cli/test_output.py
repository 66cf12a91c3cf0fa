from datetime import date

import pytest

from pi_web_research import Page
from pi_web_research.cli import output
from pi_web_research.testing import canned_report
from pi_web_research.types.report import Cost, Details, Quote, Source


def test_every_quote_has_its_sources_number(capsys):
    sources = [
        Source(url=url, title="T", quotes=[Quote(text=text, url=f"{url}#here")])
        for url, text in (("https://a.test/", "One."), ("https://b.test/", "Two."))
    ]
    report = canned_report(sources=sources)
    output.report(report, as_json=False, quotes=True, verbose=False)
    assert capsys.readouterr().out == (
        f"{report.text}\n"
        "\n[1] “One.”\n    https://a.test/#here\n"
        "\n[2] “Two.”\n    https://b.test/#here\n"
    )


@pytest.mark.parametrize(
    ("cost", "shown"),
    [(Cost(), "no known cost"), (Cost(model=0.25, search=0), "model $0.2500, search $0.0000")],
)
def test_the_trace_ends_with_what_was_spent(capsys, cost, shown):
    details = Details(model="m", input_tokens=7, output_tokens=3, cost=cost, seconds=1.5)
    report = canned_report().model_copy(update={"details": details})
    output.report(report, as_json=True, quotes=False, verbose=True)
    out, err = capsys.readouterr()
    assert err == f"m · 7 tokens in, 3 out · {shown} · 1.5 s\n\n"
    assert out.startswith('{\n  "text": ')


def test_json_is_readable_and_holds_dates(capsys):
    page = Page(url="https://a.test/", title="北京", text="", published=date(2026, 1, 2))
    output.page(page, as_json=True)
    assert '\n  "title": "北京",\n  "published": "2026-01-02",\n' in capsys.readouterr().out


@pytest.mark.parametrize(
    ("place", "shown"), [({"sheet": "Q1"}, "sheet Q1"), ({"slide": 3}, "slide 3")]
)
def test_a_quote_names_its_sheet_or_slide(capsys, place, shown):
    source = Source(url="docs:a", title="T", quotes=[Quote(text="One.", url="docs:a", **place)])
    output.report(canned_report(sources=[source]), as_json=False, quotes=True, verbose=False)
    assert f"[1] “One.” ({shown})\n" in capsys.readouterr().out
