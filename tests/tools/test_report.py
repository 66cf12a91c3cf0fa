import pytest

from tools.mutation import verdicts
from tools.mutation.mutants import Mutant, Mutated
from tools.mutation.plan import choose
from tools.mutation.report import Report
from tools.mutation.verdicts import Verdict


def report(*statuses):
    keys = [str(number) for number in range(len(statuses))]
    mutants = [Mutant("src/p/a.py", "f", "abc123", key, 2, 2, 1, "", "- 1\n+ 2") for key in keys]
    found = dict(zip(keys, map(Verdict, statuses), strict=True))
    return Report(Mutated(mutants, [], []), found, minimum=85, seconds=3)


@pytest.mark.parametrize(("killed", "score", "passed"), [(1700, 85.0, True), (1699, 84.9, False)])
def test_the_minimum_is_exact(killed, score, passed):
    found = report(*["killed"] * killed, *["survived"] * (2000 - killed))
    assert (found.total.score, found.passed) == (score, passed)


def test_no_mutants_is_no_score():
    assert report().total.score is None
    assert report().text() == "Passed with no score: the scope has no mutants."


def test_unreached_mutants_survive_and_hanging_ones_are_caught():
    assert report("timeout", "unreached").text() == (
        "Survivors:\n"
        "  src/p/a.py:2 in f, mutant abc123 (no test reaches it)\n    - 1\n    + 2\n\n"
        "Score by folder:\n"
        "   50.0%      1 of 2      src/p\n\n"
        "Failed: score 50.0%, minimum 85%. 1 of 2 mutants caught (1 by timeout) in 3 s."
    )


def test_the_ledger_outlives_a_line_cut_short(tmp_path):
    ledger = tmp_path / "verdicts.jsonl"
    verdicts.append(ledger, "a", Verdict("survived"))
    ledger.write_text(ledger.read_text() + '\n["b", {"sta')
    verdicts.append(ledger, "a", Verdict("killed"))
    assert verdicts.read(ledger) == {"a": Verdict("killed")}


def test_near_tests_all_go_first_and_distant_ones_are_limited():
    seconds = {
        "tests/net/test_retry.py::quick": 0.1,
        "tests/net/test_retry.py::slow": 9,
        "tests/net/test_client.py::any": 0.01,
        "tests/cli/test_retry.py::quick": 0.001,
        "tests/test_run.py::slow": 2,
        "tests/test_run.py::slower": 3,
    }
    shuffled = dict(reversed(seconds.items()))
    assert choose("src/p/net/retry.py", shuffled, extra_seconds=0) == list(seconds)[:-1]
    assert choose("src/p/net/retry.py", shuffled, extra_seconds=3) == list(seconds)


def test_a_module_with_only_distant_tests_meets_more_of_them():
    seconds = {f"tests/test_run.py::{name}": 0.4 for name in "abcd"}
    assert choose("src/p/words.py", seconds, extra_seconds=0) == list(seconds)[:3]
