"""What we wrote into a folder is never a source for a later question about it."""

import csv
from io import BytesIO
from textwrap import indent

import openpyxl
import pytest

from pi_web_research import ReadError
from tests.support.cli import command

FACT = "The owl weighs 2 kg."


async def test_exported_reports_are_skipped_and_counted(folder):
    folder.write("notes.md", f"{FACT}\n\n---\n\npi-web-research is a tool that we tried.")
    report = await folder.researcher.research("What does the owl weigh?")
    exports = {"a.md": report.to_markdown(), "b.html": report.to_html(), "piped.txt": report.text}
    exports |= {"old.md": f"{FACT}\n\n---\n\npi-web-research · 1 read\n"}
    exports |= {"old.html": f"<p>{FACT}<footer>pi-web-research · 1 read</footer>"}
    exports |= {"c.json": report.model_dump_json(indent=2)}
    exports |= {"resaved.txt": report.to_markdown().replace("\n", "\r\n").encode("utf-16")}
    for name, text in exports.items():
        folder.write(name, text)
    folder.write("guide.md", f"It prints:\n\n```\n{report.text}\n{report.to_markdown()}```\n")
    folder.write("tildes.md", f"It writes:\n\n~~~\n{report.to_markdown()}~~~\n\nThat is all.")
    folder.write("indented.txt", f"It prints:\n\n{indent(report.text, '    ')}\n\nThat is all.")
    folder.restart(include=["*.json"])
    assert sorted(await folder.found()) == ["guide.md", "indented.txt", "notes.md", "tildes.md"]
    [warning] = folder.warnings
    assert warning.startswith("Skipped 7 ") and "(written by pi-web-research)" in warning
    for name in exports:
        with pytest.raises(ReadError, match="written by pi-web-research"):
            await folder.read(name)


@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
def test_a_batch_cites_neither_its_output_nor_a_copy_of_an_earlier_one(tmp_path, capsys, suffix):
    (docs := tmp_path / "docs").mkdir()
    (docs / "notes.md").write_text(FACT)
    (rows := tmp_path / "rows.csv").write_text("question\nWhat does the owl weigh?\nOwl weight?\n")
    batch = ("batch", rows, "{question}", "--docs", docs, "--model", "none", "--offline", "-o")
    command(capsys, *batch, first := docs / f"first{suffix}")
    first.rename(docs / f"renamed{suffix}")
    if suffix == ".csv":
        book, saved = openpyxl.Workbook(), BytesIO()
        for row in csv.reader((docs / "renamed.csv").read_text("utf-8-sig").splitlines()):
            book.active.append(row)
        book.save(saved)
        (docs / "converted.xlsx").write_bytes(saved.getvalue())
    command(capsys, *batch, second := docs / f"second{suffix}")
    assert "docs:notes.md" in second.read_text()
    listed = command(capsys, "search", "owl", "--docs", docs, "--include", "*").out
    assert listed.count("docs:") == listed.count("docs:notes.md") == 1
    named = command(capsys, "index", docs, "-v").out
    assert f"renamed{suffix}: written by" in named and f"second{suffix}: written by" in named


async def test_a_table_is_known_by_its_progress_file_or_its_header(folder):
    folder.write("edited.csv", "bird,weight\nowl,2\n")
    folder.write("edited.csv.progress")
    folder.write("typed.csv", "bird;status;kg;kg_verdict;kg_source;kg_quote;notes\nowl;;;;;;\n")
    folder.write("tickets.csv", "bird,status,answer,notes\nowl,open,yes,none\n")
    assert await folder.found() == ["tickets.csv"]
