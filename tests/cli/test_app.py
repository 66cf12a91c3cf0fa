import io
import os
import subprocess
import sys
from pathlib import Path

import pytest

from pi_web_research.cli import main


def test_the_arguments_are_those_of_the_process(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["pi-web-research", "read", "--help"])
    # Otherwise a later test's Ctrl-C would end this process.
    monkeypatch.setattr("pi_web_research.cli.interrupts.take_over", lambda: None)
    with pytest.raises(SystemExit, match="0"):
        main()
    assert capsys.readouterr().out.startswith("Usage: pi-web-research read ")


def test_pydantic_ai_prints_no_banner_and_looks_for_no_update(monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert os.environ == {"PYDANTIC_AI_NO_BANNER": "1", "PYDANTIC_AI_NO_VERSION_CHECK": "1"}


@pytest.mark.parametrize(("terminal", "written"), [(False, "é→".encode()), (True, b"\xe9?")])
def test_a_pipe_gets_utf_8_and_a_terminal_what_it_can_show(monkeypatch, terminal, written):
    class Stream(io.TextIOWrapper):
        def isatty(self):
            return terminal

    monkeypatch.setattr(sys, "stderr", stream := Stream(io.BytesIO(), "cp1252"))
    with pytest.raises(SystemExit, match="2"):
        main(["Why?", "--criteria", "é→.json"])
    stream.flush()
    assert stream.buffer.getvalue().startswith(b"Error: Cannot read " + written)


@pytest.mark.posix
def test_completion_installs_and_completes():
    def in_bash(line):
        script = f'PATH="{Path(sys.executable).parent}:$PATH"; {line}; exit $?'
        return subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True)

    in_bash("pi-web-research --install-completion")
    typed = "COMP_WORDS=(pi-web-research doc); COMP_CWORD=1"
    function = "$(complete -p pi-web-research | grep -o '_pi\\S*')"
    ended = in_bash(f"source ~/.bashrc; {typed}; {function} pi-web-research; echo $COMPREPLY")
    assert ended.stdout == "doctor\n"
