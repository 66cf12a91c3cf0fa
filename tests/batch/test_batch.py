"""`batch` through the command, on a search engine, pages and a priced model on loopback."""

import io
import json
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from pi_web_research import Researcher
from tests.agent.test_durable import process, wait_until
from tests.support.batch import GOAL, MODEL, SCHEMA, WEIGHTS, spent
from tests.support.cli import command
from tests.support.judges import judge_reply
from tests.support.programs import program
from tests.support.scripted import html
from tests.support.server import Reply


def test_rows_run_at_once_and_are_written_in_their_order(table, server):
    others_began = threading.Barrier(3, timeout=60)
    table.before_search = lambda bird: others_began.wait() and None
    table.fill("1,tern", "2,gull", "3,swan", "4,tern", header="id,bird")
    ended = table.run("--model", MODEL)

    assert (ended.code, ended.out, len(server.received("/search"))) == (0, "", 3)
    assert table.column("id") == ["1", "2", "3", "4"]
    assert table.rows[1] == {
        "id": "2",
        "bird": "gull",
        "status": "verified",
        "answer": "A gull weighs 7 kg [1].",
        "sources": f"[1] {server.url}/gull",
        "quotes": "[1] A gull can weigh 7 kg.",
        "notes": "",
    }
    assert "3/3 verified" in ended.err
    assert "out.csv: 4 verified.\nSpent in all: $0.0" in ended.err


def test_a_schema_gives_each_value_its_verdict_source_and_quote(table, server):
    Path("schema.json").write_text(json.dumps(SCHEMA))
    table.run("--model", MODEL, "--schema", "schema.json")
    tern = table.rows[0]
    assert [float(kg) for kg in table.column("kg")] == [4, 7, 12]
    assert (tern["kg_verdict"], tern["kg_quote"]) == ("supported", "A tern can weigh 4 kg.")
    assert tern["kg_source"].startswith(f"{server.url}/tern#:~:text=")
    assert (tern["song"], tern["song_source"]) == ("", "")

    table.run("--model", MODEL, "--schema", "schema.json", out="out.jsonl")
    line = json.loads(Path("out.jsonl").read_text().splitlines()[2])
    assert (line["row"], line["status"], line["output"]["kg"]) == ({"bird": "swan"}, "verified", 12)
    assert line["values"]["kg"]["quote"] == "A swan can weigh 12 kg."

    Path("schema.json").write_text(json.dumps(SCHEMA, indent=2, sort_keys=True))
    table.run("--model", MODEL, "--schema", "schema.json")
    assert table.searched == []
    Path("schema.json").write_text(json.dumps(SCHEMA | {"required": ["kg"]}))
    table.run("--model", MODEL, "--schema", "schema.json")
    assert table.searched == ["gull", "swan", "tern"]


def test_lists_and_nested_fields_get_columns_and_a_missing_one_loses_no_other(table, server):
    eggs = {"type": "array", "items": {"$ref": "#/$defs/egg"}}
    egg = {
        "type": "object",
        "properties": {"kg": {"anyOf": [{"type": "number"}, {"type": "null"}]}},
    }
    properties = {"eggs": eggs, "song": {"type": "string"}}
    schema = {
        "type": "object",
        "properties": properties,
        "required": ["song"],
        "$defs": {"egg": egg},
    }
    Path("schema.json").write_text(json.dumps(schema))
    table.output = lambda bird: {"eggs": [{"kg": 4}, {"kg": 99}], "song": None}
    table.fields = ["eggs[0].kg", "eggs[1].kg"]
    table.judge = lambda prompt: judge_reply(
        prompt, lambda t: "not_stated" if "99" in t else "supported"
    )
    table.fill("tern")
    table.run("--model", MODEL, "--schema", "schema.json")

    (row,) = table.rows
    assert list(row)[2:-1:4] == ["eggs[0].kg", "eggs[1].kg", "song"]
    assert (row["eggs[1].kg"], row["eggs[1].kg_verdict"]) == ("99", "unconfirmed")
    assert (row["eggs[0].kg"], row["song"], "Not found: song." in row["notes"]) == ("4", "", True)


def test_a_schema_of_one_value_has_one_set_of_columns(table):
    Path("schema.json").write_text('{"type": "integer", "description": "weight"}')
    table.output, table.fields = WEIGHTS.get, ["output"]
    table.run("--model", MODEL, "--schema", "schema.json")
    assert (list(table.rows[0])[2:-1:4], table.column("output")) == (["output"], ["4", "7", "12"])


def test_only_a_new_or_changed_question_is_researched_again(table):
    table.run()
    table.fill("swan", "crow", "tern")
    ended = table.run()
    assert (table.searched, table.column("bird")) == (["crow"], ["swan", "crow", "tern"])
    assert all(row["bird"] in row["answer"] for row in table.rows)
    assert "2 of 3 were done before." in ended.err

    table.run(goal="What is the weight of a {bird}?")
    assert table.searched == ["crow", "swan", "tern"]


@pytest.mark.parametrize(
    ("rows", "goal", "piped"), [("rows.csv", "-", GOAL), ("-", GOAL, "bird\ntern\ngull\nswan")]
)
def test_the_rows_or_the_goal_may_come_from_stdin(table, capsys, monkeypatch, rows, goal, piped):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped.encode())))
    assert command(capsys, "batch", rows, goal, "-o", "out.csv").code == 0
    assert table.searched == ["gull", "swan", "tern"]


def test_a_failed_row_stops_no_other_and_is_tried_again(table):
    table.before_search = lambda bird: bird == "gull" and Reply(status=400)
    ended = table.run("--concurrency", "1")
    assert (ended.code, table.column("status")) == (1, ["no_synthesis", "failed", "no_synthesis"])
    assert "searxng" in table.rows[1]["notes"]
    assert "1 not finished. To go on, run the same command again." in ended.err

    table.before_search = lambda bird: None
    assert (table.run().code, table.searched) == (0, ["gull"])


def test_with_no_model_a_row_whose_page_was_down_is_tried_again(table, server):
    server["/gull"] = Reply(status=404)
    assert table.run().code == 1
    server["/gull"] = html("gull", "A gull can weigh 7 kg.")
    assert (table.run().code, table.searched) == (0, ["gull"])
    assert "7 kg" in table.rows[1]["answer"]


def test_a_row_that_the_model_failed_on_is_tried_again(table, server):
    table.fill("tern")
    server["/v1/chat/completions"] = Reply(status=401)
    ended = table.run("--model", MODEL)
    assert (ended.code, table.column("status")) == (1, ["no_synthesis"])
    assert "HTTP 401" in ended.err
    server["/v1/chat/completions"] = table.chat
    assert (table.run("--model", MODEL).code, table.column("status")) == (0, ["verified"])


def test_one_cost_cap_holds_for_all_rows_and_all_runs(table, server):
    table.fill("tern")
    a_row = spent(table.run("--model", MODEL))
    table.fill(*WEIGHTS)
    ended = table.run("--model", MODEL, "--max-cost", 4.5 * a_row)
    calls = len(server.received("/v1/chat/completions"))

    assert spent(ended) == pytest.approx(a_row + calls * a_row / 3, rel=0.05)
    assert 3 * a_row <= spent(ended) <= 4.5 * a_row
    assert (ended.code, table.column("status")[:3]) == (1, ["verified"] * 3)
    assert ("pending" in table.column("status"), "higher --max-cost" in ended.err) == (True, True)

    assert (table.run("--model", MODEL, "--max-cost", 2 * a_row).code, server.requests) == (1, [])
    assert table.run("--model", MODEL, "--max-cost", 100 * a_row).code == 0
    assert "tern" not in table.searched


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, 9])  # Windows has no name for SIGKILL.
def test_after_ctrl_c_or_a_crash_it_goes_on_and_no_two_run_together(table, server, stop):
    stalled = threading.Event()

    def chat(request):
        if b"swan" not in request.body or request.json["messages"][-1]["role"] != "tool":
            return table.chat(request)
        time.sleep(1.5)  # The journal gets the cost of the first request meanwhile.
        stalled.set()
        return server.stall(request)

    server["/v1/chat/completions"] = chat
    arguments = ["batch", "rows.csv", GOAL, "-o", "out.csv", "--concurrency", "1", "--model", MODEL]
    with process(
        sys.executable, "-m", "pi_web_research", *arguments, stderr=subprocess.PIPE
    ) as job:
        wait_until(stalled.is_set)
        assert "Another batch is using out.csv.progress." in table.run().err
        job.send_signal(stop)
        assert b"Traceback" not in job.communicate(timeout=60)[1]
    assert table.column("status")[::2] == ["verified", "pending"]

    server["/v1/chat/completions"] = table.chat
    resumed = table.run("--model", MODEL)
    assert (resumed.code, table.searched) == (0, ["swan"])
    unbroken = table.run("--model", MODEL, out="other.csv")
    assert spent(resumed) == pytest.approx(spent(unbroken) * 10 / 9, rel=0.02)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Bird;Note\r\ntern;café, 1\r\n;\r\n", "cp1252"),
        ("bird\tNote\r\ntern\tcafé, 1\r\n", "utf-16"),
        ('Our birds,\n\n bird ,Note\n tern ,"café, 1"', "utf-8-sig"),
    ],
)
def test_a_table_as_a_spreadsheet_saved_it(table, text, encoding):
    Path("rows.csv").write_bytes(text.encode(encoding))
    table.run()
    assert (table.column("Note"), "4 kg" in table.rows[0]["answer"]) == (["café, 1"], True)


def test_cells_are_only_text_in_the_goal_and_an_empty_one_costs_nothing(table):
    table.fill("tern {status},old", ",new", header="bird,status")
    assert table.run(goal="Weigh {{a}} { Bird }", out="out.jsonl").code == 0
    tern, empty = map(json.loads, Path("out.jsonl").read_text().splitlines())
    assert tern["goal"] == "Weigh {a} tern {status}"
    assert (empty["status"], empty["reason"]) == ("skipped", "Line 3 has nothing in {Bird}.")

    table.run()
    assert (table.column("status"), table.column("status_2")[1]) == (["old", "new"], "skipped")


def test_a_column_is_found_however_its_accents_are_stored(table):
    table.fill("tern", header="vo\u0308gel")
    assert (table.run(goal="Weigh a {v\xf6gel}").code, table.searched) == (0, ["tern"])


@pytest.mark.posix
def test_a_private_table_stays_private(table):
    Path("out.csv").touch(0o600)
    table.run()
    assert (len(table.rows), Path("out.csv").stat().st_mode & 0o777) == (3, 0o600)


@pytest.mark.parametrize("name", ["out.csv.part", "out.csv.progress"])
def test_no_working_file_replaces_the_input(table, capsys, name):
    Path(name).write_text("bird\ntern")
    ended = command(capsys, "batch", name, GOAL, "-o", "out.csv")
    assert ("the command also uses it" in ended.err, Path(name).read_text()) == (True, "bird\ntern")


FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(1)", "＝1+1"]


def fill_with_formulas(table):
    table.fill(*(f'tern,"{cell}"' for cell in [*FORMULAS, "-1.5", "a;=1+1"]), header="bird,=2+2")
    table.run()


def test_no_cell_starts_as_a_formula(table):
    fill_with_formulas(table)
    assert table.column("'=2+2") == [*(f"'{cell}" for cell in FORMULAS), "-1.5", "a;=1+1"]


@pytest.mark.slow
def test_libreoffice_finds_no_formula(table):
    fill_with_formulas(table)
    for name in ("rows", "out"):
        convert = [
            "--headless",
            "--infilter=CSV:44/59,34,76",
            "--convert-to",
            "fods",
            f"{name}.csv",
        ]
        subprocess.run([program("soffice"), *convert], check=True, capture_output=True)
    assert "table:formula=" in Path("rows.fods").read_text()
    assert "table:formula=" not in Path("out.fods").read_text()


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("bird,age\ntern,1", {"goal": "{brid}?"}, "no column {brid}. It has {bird}, {age}."),
        ("bird\ntern", {"goal": "Weight?"}, "names no column. Put in one of {bird}."),
        ("bird,bird\ntern,gull", {}, "has 2 columns {bird}."),
        ("bird", {}, "a header and no rows"),
        ('bird\n"tern', {}, "Line 2 opens a quote"),
        ("PK\x03\x04\x00\x00\x01\x00", {}, "rows.csv is a broken or incomplete"),
        ("\x00\x01\x02\x03", {}, "rows.csv is not a table."),
        ("\n", {}, "rows.csv is empty."),
        ("bird\ntern", {"out": "rows.csv"}, "the command also uses it"),
        ("bird\ntern", {"out": "link.csv"}, "the command also uses it"),
        ("bird\ntern", {"out": "out.ods"}, "end its name with .csv or .xlsx or .jsonl"),
        ("bird\ntern", {"out": "no/out.csv"}, "there is no folder no."),
        ("bird\ntern", {"out": "damaged.csv"}, "If it is damaged, delete it"),
    ],
)
def test_a_mistake_is_named_before_anything_is_spent(table, server, text, arguments, message):
    Path("rows.csv").write_text(text)
    Path("link.csv").symlink_to("rows.csv")
    Path("damaged.csv.progress").write_text("Not a database.")
    ended = table.run(**arguments)
    assert (ended.code, server.requests, Path("rows.csv").read_text()) == (2, [], text)
    assert message in ended.err


@pytest.mark.parametrize("more", [["--max-cost", "0"], ["--schema", "s.json"], ["--model", "x"]])
def test_a_wrong_option_stops_the_batch_and_keeps_the_earlier_table(table, server, more):
    Path("s.json").write_text(json.dumps(SCHEMA))
    Path("out.csv").write_text("earlier")
    assert (table.run(*more).code, server.requests) == (2, [])
    assert Path("out.csv").read_text() == "earlier"


def test_the_files_are_written_as_spreadsheets_and_programs_expect(table):
    table.fill("tern,Küste", header="bird,place")
    table.run()
    table.run(out="out.jsonl")
    assert Path("out.csv").read_bytes().startswith(b'\xef\xbb\xbf"bird","place","status"')
    assert (
        Path("out.jsonl")
        .read_bytes()
        .startswith('{"row": {"bird": "tern", "place": "Küste"}'.encode())
    )


def test_of_two_columns_that_differ_in_case_the_exact_one_is_meant(table):
    table.fill("gull,tern", header="Bird,bird")
    table.run()
    assert table.searched == ["tern"]


@pytest.mark.parametrize("union", ["anyOf", "oneOf"])
def test_columns_keep_the_schemas_order_through_a_union(table, union):
    record = {"type": "object", "properties": {"kg": {"type": "number"}, "age": {"type": "number"}}}
    Path("s.json").write_text(json.dumps({union: [record, {"type": "null"}]}))
    table.fill("tern")
    table.output = lambda bird: {"kg": 4, "age": None}
    table.run("--schema", "s.json", "--model", MODEL)
    assert [name for name in table.rows[0] if "_" not in name] == [
        "bird",
        "status",
        "kg",
        "age",
        "notes",
    ]


def test_a_row_that_crashes_is_written_as_failed_and_stops_no_other(table, monkeypatch):
    real = Researcher.run

    def run(self, request, **more):
        return real(self, request, **more) if "gull" not in request.goal else {}["oops"]

    monkeypatch.setattr(Researcher, "run", run)
    table.run()
    assert table.column("status") == ["no_synthesis", "failed", "no_synthesis"]
    assert "KeyError" in table.rows[1]["notes"]
