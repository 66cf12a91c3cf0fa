"""All that the gate takes from inside mutmut, whose commands list no mutant before a run."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mutmut.mutation.data import SourceFileMutationData
from mutmut.mutation.diff_apply import get_diff_for_mutant
from mutmut.mutation.file_mutation import mutate_file_contents
from mutmut.stats import status_by_exit_code
from mutmut.utils.format_utils import get_mutant_name

from . import GateError

PRAGMA_WITHOUT_REASON = re.compile(r"# pragma:.*no mutate(?!, \S)")


@dataclass(frozen=True)
class Mutant:
    name: str
    path: Path
    line: int

    def diff(self) -> list[str]:
        """The lines that it removes and adds. mutmut must have run."""
        rows = get_diff_for_mutant(self.name, path=self.path).split("\n")[2:]
        return [f"{row[0]} {row[1:].strip()}" for row in rows if row.startswith(("-", "+"))]


def mutants_on(path: Path, lines: set[int]) -> list[Mutant]:
    """The mutants of a source file that touch these lines."""
    text = path.read_text("utf-8")
    if PRAGMA_WITHOUT_REASON.search(text):
        raise GateError(f"{path}: exclude single lines, with `# pragma: no mutate, REASON`.")
    return [
        Mutant(get_mutant_name(path, name), path, span.start_line)
        for name, span in mutate_file_contents(str(path), text).source_span_by_mutant_name.items()
        if lines.intersection(range(span.start_line, span.end_line + 1))
    ]


def functions_without(mutants: list[Mutant], path: Path, lines: set[int]) -> Iterator[str]:
    """The functions on these lines of a source file that have none of its `mutants`."""
    mutated = {mutant.line for mutant in mutants}
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            own = range(node.lineno, (node.end_lineno or node.lineno) + 1)
            if lines.intersection(own) and mutated.isdisjoint(own):
                yield f"{path}:{node.lineno} {node.name}"


def statuses(mutants: list[Mutant]) -> dict[Mutant, str]:
    """mutmut's word for each mutant's outcome, such as `killed` or `not checked`."""
    exit_codes: dict[str, int | None] = {}
    for path in {mutant.path for mutant in mutants}:
        results = SourceFileMutationData(path=path)
        results.load()
        exit_codes |= results.exit_code_by_key
    return {mutant: status_by_exit_code[exit_codes.get(mutant.name)] for mutant in mutants}
