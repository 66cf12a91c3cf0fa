"""Copies of a document rank last, and files that are only alike do not."""

import os

import pytest

from tests.support.office import docx, edited, paragraph

POLICY = (
    "Parental leave lasts 26 weeks. Staff apply in writing to their manager, who replies within "
    "a month. Pay continues throughout, and holidays accrue as usual."
)
OTHER = "Sick leave is another matter. " + "It has its own rules, forms and dates. " * 9
YEAR = 365 * 86400


@pytest.fixture(autouse=True)
def _other_document(folder):
    folder.write("other.md", OTHER)


async def test_identical_files_do_not_crowd_out_another(folder):
    for number in range(12):
        folder.write(f"backup{number}/policy.md", POLICY)
    found = await folder.found("parental leave")
    assert found[:3] == ["backup0/policy.md", "other.md", "backup1/policy.md"]


async def test_a_page_stands_for_its_source(folder):
    folder.write("hr/policy.html", f"<p>{POLICY}")
    folder.write("_sources/hr/policy.rst.txt", f"Parental leave\n\n{POLICY}")
    found = await folder.found("parental leave")
    assert found == ["hr/policy.html", "other.md", "_sources/hr/policy.rst.txt"]


async def test_an_old_export_never_stands_for_its_revision(folder):
    os.utime(folder.write("policy.html", f"<p>{POLICY}"), (40 * YEAR, 40 * YEAR))
    folder.write("policy.txt", POLICY.replace("manager", "director"))
    assert await folder.found("parental leave") == ["policy.txt", "other.md", "policy.html"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("hr/policy.txt", POLICY.replace("26", "12")),
        ("hr/policy.txt", "Parental leave is under review."),
        ("hr/policy.old.txt", f"{POLICY} "),
        ("hr/old/policy.md", f"{POLICY} "),
        ("legal/policy.txt", f"{POLICY} "),
        ("hr/lisbon/policy.txt", f"{POLICY} "),
    ],
)
async def test_a_file_that_may_say_something_else_keeps_its_rank(folder, name, text):
    folder.write("hr/policy.md", POLICY)
    folder.write(name, text)
    assert (await folder.found("parental leave in Lisbon"))[2:] == ["other.md"]


async def test_the_newer_edition_leads_unless_the_question_names_the_older(folder):
    old = folder.write("a.md", f"# Parental leave, 2009\n\n{POLICY}")
    os.utime(old, (39.5 * YEAR, 39.5 * YEAR))
    folder.write("b.md", f"# Rules\n\n{POLICY.replace('26', '30')} Forms are now online.")
    assert await folder.found("parental leave") == ["b.md", "a.md", "other.md"]
    assert await folder.found("parental leave in 2009") == ["a.md", "b.md", "other.md"]


def word_file(text, year):
    saved = f'<modified xmlns="http://purl.org/dc/terms/">{year}-01-15T09:00:00Z</modified>'
    file = docx(paragraph(text), {"core.xml": f"<properties>{saved}</properties>"})
    link = '<Relationship Id="core" Type="urn:x/core-properties" Target="/core.xml"/>'
    return edited(file, b"(?=</Relationships>)", link.encode())


async def test_word_files_have_the_dates_that_they_record_and_the_newer_leads_the_report(folder):
    folder.write("leave.docx", word_file(POLICY, 2023))
    folder.write("new/rules.docx", word_file(f"{POLICY.replace('26', '30')} Ask us.", 2024))
    report = await folder.researcher.research("How many weeks does parental leave last?")
    assert [(source.url, str(source.published)) for source in report.sources[:2]] == [
        ("docs:new/rules.docx", "2024-01-15"),
        ("docs:leave.docx", "2023-01-15"),
    ]
