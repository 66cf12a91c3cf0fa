"""The command line: choose the mutants, have `mutmut run` try them, and hold it to a score."""

import argparse
import math
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import tomllib
from contextlib import chdir, suppress
from pathlib import Path

from . import GateError
from .change import every_line, export, git, lines_in_scope
from .mutants import Mutant, functions_without, mutants_on, statuses
from .report import Report

SETTINGS = Path("pyproject.toml")
MUTANTS = Path("mutants")
# A mutant that doubles a string in a loop can use up the machine's memory before its timeout.
MEMORY_BYTES = 4 << 30


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m tools.mutation",
        description="Run the tests, then mutation tests. With no option, on what is staged.",
    )
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--base", metavar="REF", help="check the commits since HEAD left REF")
    modes.add_argument(
        "--full",
        nargs="*",
        type=lambda path: Path(path).resolve(),
        metavar="PATH",
        help="check the working tree, or only its source under these paths",
    )
    parser.add_argument("--max-children", type=int, metavar="N", help="mutants to try at once")
    return parser.parse_args()


def time_limit() -> float:
    text = os.environ.get("MUTATION_TIME_LIMIT_SECONDS") or "300"
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise GateError(f"MUTATION_TIME_LIMIT_SECONDS must be a number above 0, not {text!r}.")


def run(module: str, *arguments: str, seconds: float | None = None) -> int | None:
    """A Python module's exit code, or `None` when time is up. Its process group ends with it."""
    # A hook's GIT_ variables would point a test's own git commands at the real repository.
    variables = {k: v for k, v in os.environ.items() if not k.startswith(("GIT_", "PYTEST_ADD"))}
    # Ahead of the editable install, so that a test's subprocesses run this copy too.
    variables["PYTHONPATH"] = str(Path("src").resolve())
    command = [sys.executable, "-m", module, *arguments]
    sys.stdout.flush()
    process = subprocess.Popen(command, env=variables, stdin=subprocess.DEVNULL, process_group=0)
    try:
        return process.wait(seconds)
    except subprocess.TimeoutExpired:
        return None
    finally:
        # macOS answers "not permitted" for a group whose processes have all ended.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def check(
    scope: dict[Path, set[int]],
    children: int | None,
    *,
    seconds: float | None = None,
    everything: bool = False,
) -> Report:
    """Run the tests of the project in the working directory, then the mutants in `scope`."""
    tools = tomllib.loads(SETTINGS.read_text("utf-8")).get("tool", {})
    minimum = tools.get("mutation-gate", {}).get("minimum_score")
    if type(minimum) not in (int, float) or not 0 <= minimum <= 100:
        raise GateError(f"Set minimum_score, 0 to 100, under [tool.mutation-gate] in {SETTINGS}.")
    mutants: list[Mutant] = []
    unmutated: list[str] = []
    for path, lines in sorted(scope.items()):
        compile(path.read_bytes(), path, "exec")  # mutmut would skip a file that does not parse.
        found = mutants_on(path, lines)
        mutants += found
        unmutated += functions_without(found, path, lines)

    if not mutants:
        selection = tools.get("mutmut", {}).get("pytest_add_cli_args_test_selection", [])
        if run("pytest", "-q", "-n", "auto", *selection):
            raise GateError("The tests must pass.")
        return Report({}, unmutated, minimum)

    # mutmut tries a named mutant again; given no names, it resumes its last run.
    names = [] if everything else [mutant.name for mutant in mutants]
    options = [f"--max-children={children}"] if children else []
    code = run("mutmut", "run", *options, *names, seconds=seconds)
    report = Report(statuses(mutants), unmutated, minimum)
    if code is None and not (MUTANTS / "mutmut-stats.json").exists():
        raise GateError("\nThe tests did not finish in time. Raise MUTATION_TIME_LIMIT_SECONDS.")
    if code or (code == 0 and report.untried):
        raise GateError("\nmutmut stopped early. The tests must pass, and reach the changed code.")
    return report


def working_tree(paths: list[Path]) -> dict[Path, set[int]]:
    """Every line of the source files under `paths`."""
    sources = list(Path("src").rglob("*.py"))
    scope: dict[Path, set[int]] = {}
    for path in paths or [Path("src").resolve()]:
        found = [source for source in sources if source.resolve().is_relative_to(path)]
        if not found:
            raise GateError(f"{path} holds no Python source: name paths under src/.")
        scope |= {source: every_line(source) for source in found}
    return scope


def mutate_only(paths: list[Path]) -> None:
    """Spare mutmut the other files, which takes a setting: it has no such option."""
    header = "[tool.mutmut]\n"
    setting = f"only_mutate = {[path.as_posix() for path in paths]}\n"
    SETTINGS.write_text(SETTINGS.read_text("utf-8").replace(header, header + setting), "utf-8")


def publish(report: Report, folder: Path) -> int:
    report.save(folder)
    print(f"\n{report.text()}\nReports: {MUTANTS}/report.txt and {MUTANTS}/report.json")
    return 0 if report.passed else 1


def gate(arguments: argparse.Namespace) -> int:
    os.chdir(git("rev-parse", "--show-toplevel"))
    reports = MUTANTS.resolve()
    for stale in reports.glob("report.*"):
        stale.unlink()
    if arguments.full is not None:
        # mutmut copies the tests again, but would keep those that were deleted since.
        shutil.rmtree(MUTANTS / "tests", ignore_errors=True)
        scope = working_tree(arguments.full)
        return publish(check(scope, arguments.max_children, everything=not arguments.full), reports)

    if arguments.base is not None:
        before, after, seconds = git("merge-base", arguments.base, "HEAD"), "HEAD", None
    else:
        before, after, seconds = "HEAD", git("write-tree"), time_limit()
    with tempfile.TemporaryDirectory(prefix="gate") as work:
        copy = Path(work, "project")
        export(after, copy)
        scope = lines_in_scope(before, after, copy)
        with chdir(copy):
            mutate_only(list(scope))
            return publish(check(scope, arguments.max_children, seconds=seconds), reports)


def main() -> int | str:
    arguments = parse_arguments()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    with suppress(ValueError):  # The system's own limit is lower.
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    try:
        return gate(arguments)
    except GateError as error:
        return str(error)
    except tomllib.TOMLDecodeError as error:
        return f"{SETTINGS} does not parse: {error}"
    except SyntaxError as error:
        return f"{error.filename}:{error.lineno} does not parse: {error.msg}"


if __name__ == "__main__":
    sys.exit(main())
