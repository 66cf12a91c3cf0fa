"""The hooks and the gate, as a contributor meets them, in throwaway repositories."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
SOURCE, TESTS = "src/shop/rules.py", "tests/test_rules.py"
RULES = "def is_adult(age):\n    return age >= 18\n\n\ndef untested(n):\n    return n + 1\n"
WEAK = "from shop.rules import *\n\n\ndef test_runs():\n    assert is_adult(40)\n"
STRONG = f"{WEAK}\n\ndef test_edge():\n    assert is_adult(18) and not is_adult(17)\n"
SETTINGS = """\
[tool.mutmut]
source_paths = ["src"]
process_isolation = "forkserver"
[tool.mutation-gate]
minimum_score = 85
"""


class Repository:
    def __init__(self, root):
        self.root = root

    def run(self, *command, **variables):
        environment = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")} | variables
        environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        # As an editable install does, this offers the working tree's code.
        environment["PYTHONPATH"] = str(self.root / "src")
        environment["PYTEST_XDIST_AUTO_NUM_WORKERS"] = "0"
        environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"  # They take seconds to import.
        environment["PYTEST_PLUGINS"] = "xdist.plugin"
        done = subprocess.run(
            command, cwd=self.root, env=environment, capture_output=True, text=True
        )
        return done.returncode, done.stdout + done.stderr

    def git(self, *arguments):
        code, output = self.run("git", *arguments)
        assert code == 0, output
        return output

    def write(self, files):
        for path, text in files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(text)

    def stage(self, files):
        self.write(files)
        self.git("add", *files)

    def commit(self, **variables):
        return self.run("git", "commit", "-m", "Change", **variables)

    def gate(self, *arguments):
        return self.run(sys.executable, "-m", "tools.mutation", *arguments)

    @property
    def report(self):
        return json.loads((self.root / "mutants/report.json").read_text())

    @property
    def survivors(self):
        return [(mutant["line"], mutant["status"]) for mutant in self.report["survivors"]]


@pytest.fixture
def repo(tmp_path):
    repo = Repository(tmp_path / "a repository")
    for folder in (".githooks", "tools/mutation"):
        shutil.copytree(ROOT / folder, repo.root / folder)
    repo.write({"pyproject.toml": SETTINGS, ".gitignore": "mutants/\n__pycache__/\n"})
    repo.write({"src/shop/__init__.py": "", SOURCE: RULES, TESTS: STRONG})
    repo.git("init", "--initial-branch=main")
    repo.git("config", "user.name", "Test")
    repo.git("config", "user.email", "test@example.invalid")
    repo.git("add", ".")
    repo.git("commit", "-m", "Start")
    repo.git("config", "core.hooksPath", ".githooks")
    repo.git("switch", "-c", "work")
    return repo


def test_main_takes_no_commit_and_no_push(repo, tmp_path):
    repo.git("init", "--bare", str(tmp_path / "remote"))
    repo.git("push", str(tmp_path / "remote"), "work")
    for refspec in ("main", "work:main"):
        code, output = repo.run("git", "push", str(tmp_path / "remote"), refspec)
        assert (code, "Pushes to main are refused" in output) == (1, True)
    repo.git("switch", "main")
    repo.stage({"README.md": "Hello\n"})
    assert repo.commit() == (1, "Commits on main are refused. Make a branch: git switch -c NAME\n")


def test_whitespace_errors_and_a_bad_limit_stop_the_commit_before_the_tests(repo):
    repo.stage({"README.md": "Hello \n"})
    code, output = repo.commit()
    assert (code, "README.md:1: trailing whitespace" in output) == (1, True)
    repo.stage({"README.md": "Hello\n"})
    assert repo.commit(MUTATION_TIME_LIMIT_SECONDS="soon") == (
        1,
        "MUTATION_TIME_LIMIT_SECONDS must be a number above 0, not 'soon'.\n",
    )


def test_with_no_environment_docs_are_accepted_and_code_is_told_what_to_install(repo):
    # Without its site folder, Python has no packages.
    repo.write({".venv/bin/python": f'#!/bin/sh\nexec "{sys.executable}" -S "$@"\n'})
    (repo.root / ".venv/bin/python").chmod(0o755)
    repo.stage({"README.md": "Hello\n", "docs/a picture.svg": "<svg/>\n"})
    code, output = repo.commit()
    assert (code, "Traceback" in output) == (0, False)
    repo.stage({"README.md": "Hello again\n", SOURCE: RULES.replace("n + 1", "n + 2")})
    code, output = repo.commit()
    assert (code, "uv sync" in output, "Traceback" in output) == (1, True, False)


def test_only_the_staged_lines_are_judged_and_survivors_are_shown(repo):
    repo.stage({SOURCE: RULES.replace("n + 1", "n + 2")})
    repo.write({SOURCE: "broken(", "tools/mutation/report.py": "broken("})
    repo.write({"tests/test_more.py": f"{WEAK}    assert untested(1) == 3\n"})
    status = repo.git("status", "--short")
    code, output = repo.commit()
    assert (code, repo.report["mutants"], repo.survivors) == (1, 2, [(6, "no tests")] * 2)
    assert "src/shop/rules.py:6 shop.rules.x_untested__mutmut_1" in output
    assert "- return n + 2\n    + return n - 2" in (repo.root / "mutants/report.txt").read_text()
    assert repo.git("status", "--short") == status


def test_a_tested_change_is_accepted_and_a_function_with_no_mutants_is_named(repo):
    cached = "\n\n@functools.cache\ndef cached():\n    return 1\n"
    repo.stage({SOURCE: f"import functools\n{RULES.replace('>= 18', '> 17')}{cached}"})
    code, output = repo.commit()
    assert (code, repo.report["score"], repo.report["mutants"]) == (0, 100.0, 2)
    assert "src/shop/rules.py:11 cached" in output


@pytest.mark.parametrize(
    "change", [{SOURCE: RULES.replace("18", "21")}, {TESTS: f"{STRONG}    assert False\n"}]
)
def test_commit_all_runs_the_tests_on_what_it_would_commit(repo, change):
    repo.write(change)
    code, output = repo.run("git", "commit", "--all", "-m", "Change")
    assert (code, "FAILED tests/test_rules.py::test_edge" in output) == (1, True)
    assert not (repo.root / "mutants/report.json").exists()


def test_docs_and_a_moved_file_have_no_score(repo):
    repo.stage({"src/shop/old.py": "def double(n):\n    return n * 2\n"})
    repo.git("commit", "--no-verify", "-m", "Add")
    repo.git("mv", "src/shop/old.py", "src/shop/new.py")
    repo.stage({"README.md": "Hello\n"})
    code, output = repo.commit()
    assert (code, "no score" in output, repo.report["score"]) == (0, True, None)


def test_a_weakened_test_puts_its_module_in_scope(repo):
    repo.stage({TESTS: WEAK})
    repo.git("commit", "--no-verify", "-m", "Weaken")
    assert repo.gate("--base", "main")[0] == 1
    assert repo.survivors == [(2, "survived")] * 2 + [(6, "no tests")] * 2


def test_a_deletion_puts_the_lines_around_it_in_scope(repo):
    repo.stage({SOURCE: RULES.replace("    return n", "    n = abs(n)\n    return n")})
    repo.git("commit", "--no-verify", "-m", "Add")
    repo.stage({SOURCE: RULES})
    assert (repo.commit()[0], repo.survivors) == (1, [(6, "no tests")] * 2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({SOURCE: "broken(\n"}, "src/shop/rules.py:1 does not parse"),
        ({SOURCE: RULES.replace("+ 1", "+ 1  # pragma: no mutate")}, "no mutate, REASON"),
        ({"pyproject.toml": "[tool\n"}, "pyproject.toml does not parse"),
        ({"pyproject.toml": SETTINGS.replace("85", "850")}, "Set minimum_score"),
    ],
)
def test_a_mistake_is_named(repo, change, message):
    repo.stage(change)
    code, output = repo.commit()
    assert (code, message in output, "Traceback" in output) == (1, True, False)


def test_a_line_can_be_excluded_with_a_reason(repo):
    repo.stage({SOURCE: RULES.replace("+ 1", "+ 1  # pragma: no mutate, only logged")})
    assert (repo.commit()[0], repo.report["mutants"]) == (0, 0)


LINGERING = """
import os, subprocess, time

def test_lingers():
    if untested(1) != 3:
        with open({!r}, "a") as pids:
            print(os.getpid(), subprocess.Popen(["sleep", "600"]).pid, file=pids)
        time.sleep(600)
"""


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


def test_the_time_limit_lets_the_commit_through_and_leaves_no_process(repo, tmp_path):
    pids = tmp_path / "pids"
    repo.stage({SOURCE: RULES.replace("+ 1", "+ 2"), TESTS: STRONG + LINGERING.format(str(pids))})
    before = repo.git("rev-parse", "HEAD").strip()
    # On a busy machine, the shorter limit passes before any mutant has started.
    for seconds in ("12", "60"):
        code, output = repo.commit(MUTATION_TIME_LIMIT_SECONDS=seconds)
        if pids.exists():
            break
        repo.git("reset", "--soft", before)
    assert (code, "CI decides" in output, repo.report["untried"]) == (0, True, 2)
    assert {is_running(pid) for pid in pids.read_text().split()} == {False}


def test_the_time_limit_does_not_excuse_tests_that_never_finished(repo):
    repo.stage({SOURCE: RULES.replace(">= 18", "> 17")})
    code, output = repo.commit(MUTATION_TIME_LIMIT_SECONDS="0.01")
    assert (code, "The tests did not finish" in output) == (1, True)


def test_a_full_run_follows_the_working_tree_from_one_run_to_the_next(repo):
    repo.write({"tests/test_more.py": f"{WEAK}    assert untested(1) == 2\n"})
    assert (repo.gate("--full")[0], repo.report["caught"]) == (0, 4)
    (repo.root / "tests/test_more.py").unlink()
    assert (repo.gate("--full")[0], repo.survivors) == (1, [(6, "no tests")] * 2)


def test_a_full_run_takes_paths(repo):
    repo.write({"src/shop/prices.py": "def double(n):\n    return n * 2\n"})
    assert (repo.gate("--full", "src/shop/prices.py")[0], repo.report["mutants"]) == (1, 2)
    code, output = repo.gate("--full", "tests")
    assert (code, "holds no Python source" in output) == (1, True)
