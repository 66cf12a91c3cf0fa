import json

import pytest

from tests.support.cli import command


@pytest.fixture
def arguments(tmp_path):
    for folder, text in (("docs", "A tern weighs 4 kg."), ("a=b", "A tern is a bird.")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "tern.md").write_text(text)
    (tmp_path / "q.csv").write_text("problem,answer\nWhat does a tern weigh?,4 kg\nZebra?,No\n")
    return ["eval", tmp_path / "q.csv", "--docs", tmp_path / "docs", "--model", "none"]


def test_two_configurations_side_by_side(capsys, arguments, tmp_path):
    ended = command(capsys, *arguments, "--against", f"docs={tmp_path / 'a=b'}")
    assert ended.out.splitlines()[:3] == [
        "                    as configured  docs changed",
        "right                1 of 2 (50%)   0 of 2 (0%)",
        "wrong                           0             1",
    ]
    assert (
        ended.err.splitlines()[0]
        == "right      no_synthesis What does a tern weigh? (as configured)"
    )


def test_json_rows_and_a_judge(capsys, arguments):
    ended = command(capsys, *arguments, "--json", "--limit", "1", "--judge", "test")
    row = json.loads(ended.out)
    assert (row["question"]["answers"], row["report"]["status"]) == (["4 kg"], "no_synthesis")
    assert ended.err.startswith("right      no_synthesis What does a tern weigh?\n")
    assert "1 of 1 (100%)" in ended.err


def test_offline_no_answer_goes_to_a_hosted_judge(capsys, arguments, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test")
    monkeypatch.setattr("pydantic_ai.models.ALLOW_MODEL_REQUESTS", False)
    ended = command(capsys, *arguments, "--offline", "--judge", "openai:gpt-6-luna")
    assert ended.code == 2
    assert "openai:gpt-6-luna is not on this machine" in ended.err


def test_the_judge_has_the_last_word_and_a_long_goal_is_cut(capsys, arguments, tmp_path):
    goal = f"What does a tern weigh, {'é' * 60}?"
    (tmp_path / "q.csv").write_text(f"problem;answer\n{goal};four kilos", "utf-8")
    changes = ["--against", "max_reads=1", "--against", "max_searches=1"]
    ended = command(capsys, *arguments, "--json", "--judge", "test", *changes)
    assert ended.err.splitlines()[1] == (
        f"right      no_synthesis {goal[:69]}… (max_reads, max_searches changed)"
    )
    assert goal in ended.out


@pytest.mark.parametrize(
    ("option", "message"),
    [("--depth", "Unknown depth 'odd'."), ("--model", "The model 'odd' cannot be used")],
)
def test_a_bad_option_is_misuse(capsys, arguments, option, message):
    ended = command(capsys, *arguments, option, "odd")
    assert (ended.code, ended.out, message in ended.err) == (2, "", True)


def test_a_bad_change_is_misuse(capsys, arguments):
    ended = command(capsys, *arguments, "--against", "none")
    assert (ended.code, "--against takes SETTING=VALUE" in ended.err) == (2, True)
