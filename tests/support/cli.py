"""Running the command in this process."""

from dataclasses import dataclass

import pytest

from pi_web_research.cli import main


@dataclass
class Ended:
    code: int
    out: str
    err: str


def command(capsys, *arguments):
    with pytest.raises(SystemExit) as end:
        main([str(argument) for argument in arguments])
    return Ended(end.value.code, *capsys.readouterr())
