"""What `batch` shows of the judge's work, and which rows it gives to a judge again."""

import json
from pathlib import Path

import openpyxl
import pytest

from pi_web_research.answer.wording import NOT_ANSWERED
from tests.support.batch import MODEL, SCHEMA, spent
from tests.support.judges import judge_reply
from tests.support.reporters import Reporter


@pytest.fixture(autouse=True)
def one_row(table, monkeypatch):
    monkeypatch.setenv("PI_WEB_RESEARCH_MODEL", MODEL)
    table.fill("tern")


def test_with_no_judge_a_row_is_cited_and_finished_until_one_is_named(table):
    Path("s.json").write_text(json.dumps(SCHEMA))
    ended = table.run("--schema", "s.json", "--judge", "none")
    [row] = table.rows
    assert (ended.code, row["status"], row["kg_verdict"]) == (0, "cited", "unjudged")
    assert "No judge read" in row["notes"]
    assert "Rows with unjudged statements: 1." in ended.err and "pass --judge" in ended.err

    assert (table.run("--schema", "s.json").code, table.searched) == (0, [])
    assert table.run("--schema", "s.json", "--judge", "model").code == 0
    assert (table.column("status"), table.column("kg_verdict")) == (["verified"], ["supported"])


def test_a_row_that_the_judge_failed_on_is_tried_again_unless_the_judge_is_waived(table):
    table.judge = lambda prompt: "Looks fine to me."
    ended = table.run()
    assert (ended.code, table.column("status")) == (1, ["cited"])
    assert "did not rule" in ended.err and "did not rule" in table.rows[0]["notes"]
    assert (table.run("--judge", "none").code, table.searched) == (0, [])

    table.judge = judge_reply
    assert (table.run().code, table.column("status")) == (0, ["verified"])


def test_an_answer_that_misses_the_question_says_so_and_is_finished(table):
    table.judge = lambda prompt: judge_reply(prompt, answered="no")
    assert (table.run().code, table.column("status")) == (0, ["cited"])
    assert table.rows[0]["notes"] == NOT_ANSWERED


def test_the_judges_request_counts_toward_what_is_spent(table):
    unjudged = spent(table.run("--judge", "none", out="other.csv"))
    assert spent(table.run()) == pytest.approx(unjudged * 3 / 2, rel=0.05)


def test_a_long_report_is_whole_in_its_cell(table, monkeypatch):
    model = Reporter({"Terns": ["tern weight"], "Gulls": ["gull weight"]})
    monkeypatch.setattr("pi_web_research.models.building.infer_model", lambda *_, **__: model)
    assert table.run("--depth", "report", "--words", "600", out="out.xlsx").code == 0
    _, (_, status, answer, sources, *_) = openpyxl.load_workbook("out.xlsx").active.values
    assert (status, len(sources.splitlines())) == ("verified", 2)
    assert all(part in answer for part in ("# Terns", "4 kg", "# Gulls", "7 kg"))
