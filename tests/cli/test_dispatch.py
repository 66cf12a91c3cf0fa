"""Which words are a command, and which a goal."""

import sys
from pathlib import Path

import pytest

from pi_web_research.testing import CannedResearcher
from tests.support.cli import command


@pytest.fixture
def goals(capsys, monkeypatch, tmp_path):
    """Runs a command line, and gives the goals that it researched, and how it ended."""
    monkeypatch.chdir(tmp_path)
    for name in ("a", "notes.md", "rows.csv"):
        Path(name).write_text("")
    Path("types").mkdir()
    canned = CannedResearcher()
    monkeypatch.setattr("pi_web_research.researcher.Researcher", lambda **_: canned)

    def run(line, *, terminal=False):
        for stream in (sys.stdin, sys.stdout):
            monkeypatch.setattr(stream, "isatty", lambda: terminal)
        ended = command(capsys, *(line.split() if isinstance(line, str) else line))
        return [request.goal for request in canned.requests], ended

    return run


@pytest.mark.parametrize("terminal", [False, True])
@pytest.mark.parametrize(
    "goal",
    [
        "verify a git tag signature",
        "verify tcp/ip",
        "verify types at runtime",
        "index types in postgresql",
        "index funds",
        "batch normalization",
        "batch convert rows.csv to json",
        "batch rows.csv import in postgres",
        "batch rename {a,b} in bash",
        "help me choose a database",
        "research on bees",
        "Search engines compared",
        "real estate prices",
        "ready to eat meals for hiking",
        "docker",
        f"verify {'x' * 300}",
    ],
)
def test_a_goal_may_start_as_a_command_does(goals, goal, terminal):
    assert goals(f"{goal} --model none --json", terminal=terminal)[0] == [goal]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        (["batch", "rows.csv", "Why {x}?", "-o", "out.csv"], "rows.csv is empty"),
        ("batch -o out.csv --model none rows.csv Why {x}?", "rows.csv is empty"),
        ("batch missing.csv Why {x}? -o out.csv", "Cannot read missing.csv"),
        ("batch rows.csv", "Missing argument"),
        ("index types", "Indexed 0"),
        ("verify notes.md --json", "notes.md is empty"),
        ("verify missing.md", "Cannot read missing.md"),
        ("verify missing.rst", "Cannot read missing.rst"),
        ("verify missing.docx", "Cannot read missing.docx"),
        ("verify missing/", "Cannot read missing/"),
        ("verify notes.md a", "Drafts: 2 with no sources."),
        ("verify notes.md missing.pdf", "Cannot read missing.pdf"),
        ("verify types", "Drafts: none found."),
        ("index ./missing", "missing"),
        ("batch --help", "Usage: pi-web-research batch"),
    ],
)
def test_a_new_command_runs_on_its_own_form(goals, line, said):
    researched, ended = goals(line)
    assert (researched, said in ended.err + ended.out) == ([], True)


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("doctro", "doctor"),
        ("Doctor", "doctor"),
        ("help", "--help"),
        ("help read", "read --help"),
        ("serach upsert", "search"),
        ("raed https://a.test/ --json", "read"),
        ("analyse https://a.test/ sum it all up", "analyze"),
    ],
)
def test_a_slip_is_caught_at_a_terminal_and_researched_in_a_script(goals, line, meant):
    researched, ended = goals(line, terminal=True)
    assert (researched, ended.code) == ([], 2)
    assert f"Did you mean `pi-web-research {meant}`?" in ended.err

    goals(f"ask {line}", terminal=True)
    assert goals(line)[0] == [line.removesuffix(" --json")] * 2


@pytest.mark.parametrize("goal", ["doctor", "doctro", "search upsert", "verify notes.md"])
def test_a_command_after_an_option_is_caught_at_a_terminal_too(goals, goal):
    researched, ended = goals(f"--model none {goal}", terminal=True)
    assert (researched, ended.code, "Did you mean" in ended.err) == ([], 2, True)
    assert goals(f"--model none {goal}")[0] == [goal]


def test_a_goal_may_follow_an_option(goals):
    assert goals("--model none index funds", terminal=True)[0] == ["index funds"]


@pytest.mark.parametrize("goal", ["verify a tag with git -s", "index -1 in python"])
def test_a_dash_after_two_is_part_of_the_goal(goals, goal):
    assert goals(goal.replace(" -", " -- -"))[0] == [goal]


def test_a_new_command_alone_is_a_goal_only_in_a_script(goals):
    assert "Usage: pi-web-research batch" in goals("batch", terminal=True)[1].err
    assert goals("batch")[0] == ["batch"]
