import json
from dataclasses import replace
from datetime import date

import pytest

from pi_web_research.reading.parsing.parse import parse
from pi_web_research.types.page import Document
from tests.support.documents import URL, lines, page_of, pdf, refusal_of

CSV = 'City,Size\n"Paris, TX",25\nKöln,1084\n'
TABLE = "| City | Size |\n| --- | --- |\n| Paris, TX | 25 |\n| Köln | 1084 |"


@pytest.mark.parametrize(
    ("body", "content_type", "url"),
    [
        (CSV, "text/csv", URL),
        (CSV, "application/vnd.ms-excel", f"{URL}.csv"),
        (CSV + "\n\n", "text/plain", URL),
        ("sep=;\r\nCity;Size\r\nParis, TX;25\r\nKöln;1084".encode("cp1252"), "", "docs:a.csv"),
        ("City\tSize\nParis, TX\t25\nKöln\t1084".encode("utf-16"), "", "docs:a.tsv"),
    ],
    ids=range(5),
)
def test_csv_reads_as_a_table(body, content_type, url):
    assert page_of(body, content_type, url).text == TABLE


def test_each_part_of_a_long_table_has_its_header():
    rows = "".join(f"Town {number},{number}\n" for number in range(200))
    first, *others = page_of(f"Census\nCity,Size\n{rows}", "text/csv").passages
    assert first.text.startswith("Census\n\n| City | Size |")
    assert others and all("| City | Size |" in each.text for each in others)


@pytest.mark.parametrize(
    ("text", "content_type"),
    [
        ("Well, no.\nYes, then.\nSo, why?\nAh, that.", "text/plain"),
        ("a,b\nSome words\nand more\n1,2\nEnd", ""),
        ('a,b\n1,"2\n3,4', "text/csv"),
    ],
)
def test_what_is_no_table_stays_text(text, content_type):
    assert page_of(text, content_type).text == text


@pytest.mark.parametrize(("content_type", "url"), [("", "docs:a.ipynb"), ("text/plain", URL)])
def test_a_notebook_reads_as_its_cells_and_their_output(content_type, url):
    outputs = [
        {"text": ["5\n", "6\n"]},
        {"data": {"image/png": "AAAA", "text/plain": "<Figure>"}},
        {"data": {"text/html": "<table><tr><th>a<th>b<tr><td>1<td>2", "text/plain": "a b"}},
        {"data": {"text/markdown": "**Done**"}},
        {"data": {"text/plain": ["7"]}},
        {"ename": "KeyError", "evalue": "'x'", "traceback": ["noise"]},
    ]
    cells = [
        {"cell_type": "markdown", "source": ["# Terns\n", "They fly."]},
        {"cell_type": "code", "source": "count()", "outputs": outputs},
        {"cell_type": "code", "source": [], "outputs": []},
    ]
    notebook = {"cells": cells, "metadata": {"language_info": {"name": "python"}}, "nbformat": 4}
    page = page_of(json.dumps(notebook), content_type, url)
    assert page.title == "Terns"
    assert page.text.split("\n\n") == [
        "# Terns",
        "They fly.",
        "```python\ncount()\n```",
        "```output\n5\n6\n```",
        "| a | b |\n| --- | --- |\n| 1 | 2 |",
        "**Done**",
        "```output\n7\n```",
        "```output\nKeyError: 'x'\n```",
    ]


def test_a_notebook_that_is_cut_short_is_broken():
    assert "is a broken notebook" in refusal_of('{"nbformat": 4, "cells": [', "", "docs:a.ipynb")[1]


def test_a_files_time_counts_only_if_the_document_records_no_date():
    saved = Document("docs:a.md", b"Terns", modified=date(2025, 1, 2))
    assert parse(saved).published == saved.modified
    dated = replace(saved, body=b"---\ndate: 2020-05-06\n---\nTerns")
    assert parse(dated).published == date(2020, 5, 6)
    printed = replace(saved, body=pdf(lines("Terns"), info="/CreationDate(D:20130405)"))
    assert parse(printed).published == date(2013, 4, 5)
    assert parse(replace(saved, body=pdf(lines("Terns")))).published == saved.modified
