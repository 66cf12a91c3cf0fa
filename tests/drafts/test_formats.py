"""Drafts as they arrive: each format gives the same statements, and says where each one is."""

import json
import shutil
from pathlib import Path

import pytest

from pi_web_research import ReadError, Researcher, Settings, UsageError
from tests.support.cli import command
from tests.support.documents import drawn, pdf
from tests.support.office import docx, paragraph
from tests.support.scripted import GULL, TERN, birds, html

SAVED = Path(__file__).with_name("saved")
RIGHT, WRONG = "A tern can weigh 4 kg", "A tern can weigh 9 kg"


async def verify(path, content=None, **arguments):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    async with birds().researcher() as researcher:
        return await researcher.verify(path, **arguments)


def seen(report, position):
    return [(s.text, s.verdict, getattr(s, position)) for s in report.statements]


@pytest.mark.parametrize(
    ("suffix", "position", "places"),
    [
        ("docx", "paragraph", [2, 2, 2, 3, 5, 6, 8, 9, 9]),
        ("pdf", "page", [1, 1, 1, 1, 2, 2, 2, 2, 2]),
        ("html", "line", [25, 26, 27, 28, 32, 34, 53, 58, 59]),
    ],
)
async def test_links_notes_and_references_as_libreoffice_saves_them(
    tmp_path, monkeypatch, suffix, position, places
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "nests.md").write_text("A nest covers 2 m².", "utf-8")
    (tmp_path / "drafts").mkdir()
    report = await verify(Path(shutil.copy(SAVED / f"draft.{suffix}", "drafts")))

    assert [(s.text, s.verdict) for s in report.statements] == [
        ("A tern can weigh 4 kg.", "supported"),  # A hyperlink.
        ("A gull lives for 30 years.", "supported"),  # A footnote.
        ("A gull lives for 90 years.", "unconfirmed"),  # "Ibid."
        ("A tern can weigh 9 kg.", "unconfirmed"),  # A footnote whose address is only text.
        ("A tern can weigh 4 kg.", "supported"),  # An endnote.
        ("A nest covers 2 m^2.", "supported"),  # A power, and a relative link.
        ("7 kg", "unconfirmed"),  # A footnote in a table.
        ("A gull lives for 30 years.", "supported"),  # The list of references.
        ("A tern can weigh 5 kg.", "unconfirmed"),
    ]
    assert {s.problem for s in report.statements} == {None, "contradicted"}
    for name in ("line", "page", "paragraph"):
        wanted = places if name == position else [None] * len(places)
        assert [getattr(s, name) for s in report.statements] == wanted
    assert (report.title, report.warnings) == (f"draft.{suffix}", [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
async def test_text_as_windows_saves_it(tmp_path, encoding, line_end):
    text = f"Café notes\n\n\t{RIGHT} [1].\n    {WRONG} [1].\n\nSources\n[1] “Tern” {TERN}\n"
    report = await verify(tmp_path / "DRAFT.TXT", text.replace("\n", line_end).encode(encoding))
    assert seen(report, "line") == [
        ("Café notes", "uncited", 1),
        (f"{RIGHT}.", "supported", 3),
        (f"{WRONG}.", "unconfirmed", 4),
    ]
    assert f"DRAFT.TXT:4: Unconfirmed: {WRONG}." in report.text


@pytest.mark.parametrize("indent", [1, None])
async def test_a_notebooks_prose_is_checked_across_its_cells(tmp_path, indent):
    shown = [{"data": {"text/markdown": f"{WRONG} [1]."}}]
    cells = [
        {"cell_type": "markdown", "source": ["# Birds\n", "\n", f"{RIGHT} [1]."]},
        {"cell_type": "code", "source": ["weight = 77"], "outputs": shown},
        {"cell_type": "markdown", "source": f"## Sources\n1. {TERN}"},
    ]
    source = json.dumps({"cells": cells, "nbformat": 4}, indent=indent)
    report = await verify(tmp_path / "birds.ipynb", source)

    assert [s.verdict for s in report.statements] == ["supported", "unconfirmed"]
    for statement in report.statements:
        assert statement.text[:-1] in source.split("\n")[statement.line - 1]


async def test_all_of_an_html_file_is_checked_but_the_sites_own_parts(tmp_path):
    page = f"""<nav><a href="/2026">News of 2026</a></nav>
        <main><article><p>{RIGHT}.<sup>1</sup></p></article></main>
        <aside class="sidebar"><p>{WRONG} (<a href="{TERN}">guide</a>).</p></aside>
        <footer><p>Copyright 2026</p><ol><li><a href="{TERN}">Tern</a></li></ol></footer>"""
    report = await verify(tmp_path / "page.html", page)
    assert seen(report, "line") == [(f"{RIGHT}.", "supported", 2), (f"{WRONG}.", "unconfirmed", 3)]
    assert ["“News of 2026 Copyright 2026”" in warning for warning in report.warnings] == [True]


async def test_a_pdfs_sentence_runs_over_its_footnotes_and_onto_the_next_page(tmp_path):
    first = drawn(
        (50, 700, "A gull lives for 30 years."),
        (181, 704, "1", 8),
        (50, 650, "2 birds were seen, and it is said that a tern can"),
        (50, 100, f"1 {GULL}", 9),
    )
    report = await verify(tmp_path / "d.pdf", pdf(first, drawn((50, 700, f"weigh 4 kg ({TERN})."))))
    assert [(s.text, s.page) for s in report.statements] == [
        ("A gull lives for 30 years.", 1),
        ("2 birds were seen, and it is said that a tern can weigh 4 kg.", 1),
    ]
    assert report.statements[0].verdict == "supported"


async def test_a_draft_is_not_masked_whatever_its_name(tmp_path):
    sentence = "The password: Tr0ub4dor!3xK9 is long."
    report = await verify(tmp_path / "passwords.docx", docx(paragraph(sentence)))
    assert "Tr0ub4dor" in report.answer


async def test_a_document_that_is_all_typewritten_is_not_taken_for_code(tmp_path):
    typed = pdf(drawn((50, 700, f"{WRONG} ({TERN}).", 12, "M")))
    assert seen(await verify(tmp_path / "d.pdf", typed), "page") == [
        (f"{WRONG}.", "unconfirmed", 1)
    ]


@pytest.mark.parametrize(
    ("name", "content", "error", "cause"),
    [
        ("a.md", None, UsageError, "Cannot read .*a.md: No such file"),
        ("", None, UsageError, "is a folder"),
        ("a.md", " \n", UsageError, "a.md is empty"),
        ("a b.pdf", b"%PDF-1.4\nendobj", ReadError, "a b.pdf is a broken or incomplete PDF"),
        ("a.docx", b"PK\x03\x04", ReadError, "a.docx is a broken"),
        ("a.ipynb", "{", ReadError, "a.ipynb is a broken notebook"),
        ("a.rtf", "{\\rtf1 A}", ReadError, "a.rtf is an RTF file"),
        ("a.md", b"x" * (10 * 2**20 + 1), UsageError, "a.md is over 10 MB"),
    ],
    ids=lambda value: str(value)[:12],
)
async def test_a_file_that_cannot_be_read_names_the_cause(tmp_path, name, content, error, cause):
    with pytest.raises(error, match=cause):
        await verify(tmp_path / name, content)


def test_a_published_page_is_checked_against_its_links(server, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("PI_WEB_RESEARCH_ALLOW_PRIVATE", "127.0.0.1")
    monkeypatch.chdir(tmp_path)
    Path("tern.md").write_text(f"{RIGHT}.")
    local = (tmp_path / "tern.md").as_uri()
    server["/blog/tern"] = html("Tern", f"{RIGHT}.")
    server["/blog/post"] = '<div class="sidebar">Over 900 readers</div>' + html(
        "Post",
        *(f'{said} (<a href="{to}">guide</a>).' for said, to in [(WRONG, "tern"), (RIGHT, "tern")]),
        f'{RIGHT} (<a href="{local}">notes</a>).',
        'A tern lives for 9 years, as <a href="post#age">this page</a> says.',
    )
    ended = command(capsys, "verify", f"{server.url}/blog/post", "--judge", "none", "--json")
    statements = json.loads(ended.out)["statements"]
    problems = [s["problem"] for s in statements]
    assert problems == ["contradicted", None, "unreadable_source", "no_citation"]
    assert ended.code == 1


async def test_a_text_is_never_taken_for_a_path(tmp_path):
    (tmp_path / "draft.md").write_text(f"{RIGHT} ({TERN}).")
    async with Researcher(settings=Settings.isolated()) as researcher:
        report = await researcher.verify(str(tmp_path / "draft.md"))
    assert (report.status, report.details.funnel.results) == ("unverified", 0)


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("a.md", "```markdown\n{claim} ({url}).\n\n```sh\nls\n```\n```\n", 2),
        ("a.md", '!!! note\r\n\r\n    === "Tab"\r\n\r\n        {claim} ({url}).', 5),
        ("a.md", "<!--\nIt was 7 kg.\n\nhttps://old.test\n-->\n{claim} ({url}).", 6),
        ("a.md", ":::note\n{claim} ({url}).\n:::", 2),
        ("a.md", "> [!NOTE]\n> {claim} ({url}).", 2),
        ("a.mdx", "<Tab>\n\n    {claim} ({url}).\n\n</Tab>", 3),
        ("a.md", "+++\nweight = 7\n+++\n{claim} ({url}).", 4),
        ("a.md", "---\n# The page\nweight: 7\n\ntags:\n- 8\n---\n{claim} ({url}).", 8),
        ("a.md", "{claim}.^[See [Terns]({url}),\np. 7.]\n\n```\n^[an example]\n```", 1),
        ("a.md", "From [the guide]({url}):\n\n```text\n{claim}.\n```", 3),
        ("a.rst", "{claim} (`The\nguide <{url}>`_).", 1),
        ("a.rst", "{claim} (`The guide`_).\n\n.. _The guide: {url}", 1),
        ("a.rst", ".. note::\n\n    {claim} [#f1]_.\n\n.. [#f1] {url}", 3),
    ],
)
async def test_the_markup_of_documentation_tools(tmp_path, name, text, line):
    report = await verify(tmp_path / name, text.format(claim=WRONG, url=TERN))
    (failed,) = [s for s in report.statements if s.verdict == "unconfirmed"]
    assert (WRONG in failed.text, failed.problem, failed.line) == (True, "contradicted", line)


@pytest.mark.parametrize("suffix", ["docx", "pdf"])
async def test_notes_marked_by_symbols_and_side_by_side(suffix):
    report = await verify(SAVED / f"marks.{suffix}")
    assert [(s.text, s.verdict, len(s.sources)) for s in report.statements] == [
        (f"{RIGHT}.", "supported", 1),
        ("A gull lives for 30 years.", "supported", 1),
        (f"{RIGHT}.", "supported", 1),
    ]
