"""Running the command in this process."""

from dataclasses import dataclass
from functools import cache

import pytest
import typer

from pi_web_research.cli import main

# A process builds its options once. Built for each call, they take a third of a test's time.
typer.main.get_command = cache(typer.main.get_command)


@dataclass
class Ended:
    code: int
    out: str
    err: str


def command(capsys, *arguments):
    with pytest.raises(SystemExit) as end:
        main([str(argument) for argument in arguments])
    return Ended(end.value.code, *capsys.readouterr())
