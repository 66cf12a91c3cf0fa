"""Running a batch again: with other sources, after the user's edits, and after an upgrade."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from tests.support.batch import MODEL
from tests.support.server import Reply

STORED = Path(__file__).parents[1] / "stored"


def folder(name, weight):
    Path(name).mkdir(exist_ok=True)
    Path(name, "birds.md").write_text(f"A tern can weigh {weight} kg.")


@pytest.fixture
def local(table, monkeypatch):
    monkeypatch.delenv("PI_WEB_RESEARCH_PROVIDERS")
    folder("acme", 4)
    folder("globex", 9)
    table.fill("tern")
    return table


def test_another_folder_gives_its_own_answers(local):
    local.run("--docs", "acme")
    assert local.run("--docs", "globex").code == 0
    assert "9 kg" in local.rows[0]["answer"]
    assert "1 of 1 were done before." in local.run("--docs", Path("acme").resolve()).err
    assert "4 kg" in local.rows[0]["answer"]


def test_a_row_whose_cited_file_has_changed_is_researched_again(local):
    local.run("--docs", "acme")
    folder("acme", 55)
    assert "a file which has changed are researched again: 1." in local.run("--docs", "acme").err
    assert "55 kg" in local.rows[0]["answer"]


@pytest.mark.parametrize("more", [["--since", "2001-01-01"], ["--until", "2999-01-01"]])
def test_other_dates_are_other_questions(table, more):
    table.run()
    table.run(*more)
    assert table.searched == ["gull", "swan", "tern"]


def test_another_search_engine_keeps_the_rows_and_other_domains_do_not(table, monkeypatch, server):
    table.run()
    monkeypatch.setenv("PI_WEB_RESEARCH_BLOCKED_DOMAINS", "a.test")
    table.run()
    assert table.searched == ["gull", "swan", "tern"]
    monkeypatch.setenv("PI_WEB_RESEARCH_PROVIDERS", "brave")
    assert (table.run("--offline").code, server.requests) == (0, [])


def test_rows_that_the_last_release_saved_count_as_done(table):
    shutil.copy(STORED / "batch.progress", "out.csv.progress")
    ended = table.run()
    assert (ended.code, table.searched) == (0, ["swan"])
    assert "An earlier release saved 2 of them, and did not record their sources." in ended.err
    assert "Spent in all: $0.0" in ended.err
    gull = table.rows[1]
    assert (gull["status"], gull["answer"]) == ("verified", "A gull weighs 7 kg [1].")
    assert (gull["quotes"], "rules alone" in gull["notes"]) == ("[1] A gull can weigh 7 kg.", True)

    folder("globex", 9)
    table.run("--docs", "globex")
    assert table.searched == ["gull", "swan", "tern"]


def save(rows, **dialect):
    with Path("out.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return Path("out.csv").read_bytes()


@pytest.mark.parametrize("delimiter", ",;")
def test_what_the_user_typed_outlasts_a_retry(table, delimiter):
    table.fill("007,tern", "8,gull", "9,swan", header="id,bird")
    table.before_search = lambda bird: bird == "gull" and Reply(status=400)
    table.run()
    tern, gull, swan = table.rows
    tern |= {"id": "7", "answer": "About 5 kg", "owner": "Ada"}
    swan |= {"owner": "Bo", "notes": "Ask again."}
    edited = save([swan, gull, tern, {"bird": "Total"}], delimiter=delimiter)

    table.before_search = lambda bird: None
    assert "copied to out.edited-1.csv" in table.run().err
    assert (Path("out.edited-1.csv").read_bytes(), table.searched) == (edited, ["gull"])
    for _ in range(2):
        assert table.column("owner") == ["Ada", "", "Bo"]
        assert table.column("id") == ["007", "8", "9"]
        tern, gull, swan = table.rows
        assert (tern["answer"], "7 kg" in gull["answer"]) == ("About 5 kg", True)
        assert "Edited by hand, and not checked: answer." in tern["notes"]
        assert swan["notes"].startswith("Ask again.\n")
        assert "copied" not in table.run().err

    save([tern | {"answer": ""}, gull, swan])
    table.run()
    assert "4 kg" in table.rows[0]["answer"]


def test_an_edit_stays_with_its_row_among_rows_of_one_goal(table):
    table.fill("1,tern", "2,tern", "3,tern", header="id,bird")
    table.run()
    save([table.rows[2] | {"owner": "Ada"}, table.rows[1]])
    table.run()
    assert (table.column("id"), table.column("owner")) == (["1", "2", "3"], ["", "", "Ada"])


def test_an_edit_does_not_answer_another_question(table):
    table.run()
    save([row | {"answer": "Mine"} for row in table.rows])
    table.run(goal="What is the weight of a {bird}?")
    assert "Mine" not in table.column("answer")
    assert "Mine" in Path("out.edited-1.csv").read_text()


def test_edited_json_lines_and_a_file_that_was_there_before_are_copied_aside(table):
    Path("out.jsonl").write_text("Mine")
    table.run(out="out.jsonl")
    Path("out.jsonl").write_text("Mine too")
    table.run(out="out.jsonl")
    assert [Path(f"out.edited-{n}.jsonl").read_text() for n in (1, 2)] == ["Mine", "Mine too"]
    assert json.loads(Path("out.jsonl").read_text().splitlines()[0])["row"] == {"bird": "tern"}


def test_an_edit_made_while_the_batch_runs_is_kept(table):
    def edit(bird):
        if bird == "swan":
            save([row | {"owner": "Ada"} for row in table.rows])

    table.before_search = edit
    table.run("--concurrency", "1")
    assert table.column("owner") == ["Ada"] * 3
    assert "12 kg" in table.rows[2]["answer"]


@pytest.mark.posix
def test_a_link_is_followed_and_all_files_are_as_private_as_the_output(table):
    Path("shared").mkdir()
    (target := Path("shared/real.csv")).write_text("Mine")
    target.chmod(0o600)
    Path("out.csv").symlink_to(target)
    shutil.copy(STORED / "batch.progress", "out.csv.progress")
    table.run("--model", MODEL)
    assert (Path("out.csv").is_symlink(), "12 kg" in target.read_text()) == (True, True)
    files = target, Path("out.csv.progress"), Path("out.edited-1.csv")
    assert [path.stat().st_mode & 0o777 for path in files] == [0o600] * 3
