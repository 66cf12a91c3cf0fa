"""Ctrl-C at the moments at which Python by itself would print a traceback."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.posix

COMMAND = """
import asyncio, atexit, signal, sys, types

def ctrl_c():
    signal.raise_signal(signal.SIGINT)

class Finalized:
    def __del__(self):
        ctrl_c()

async def work(presses):
    try:
        ctrl_c()
        await asyncio.Event().wait()
    finally:
        await asyncio.sleep(0)
        if presses == 2:
            ctrl_c()
        print("saved", flush=True)

def run(arguments):
    from pi_web_research.cli.interrupts import run_async
    {moment}

sys.modules["pi_web_research.cli.app"] = types.SimpleNamespace(run=run)
from pi_web_research.cli import main
main()
"""


@pytest.mark.parametrize(
    ("moment", "printed"),
    [
        pytest.param("ctrl_c()", "", id="imports"),
        pytest.param("Finalized()", "", id="finalizer"),
        pytest.param("atexit.register(ctrl_c)", "", id="shutdown"),
        pytest.param("run_async(work(presses=1))", "saved\n", id="work"),
        pytest.param("run_async(work(presses=2))", "", id="clean-up"),
        pytest.param("run_async(asyncio.sleep(0)); Finalized()", "", id="after-work"),
    ],
)
def test_the_command_ends_with_130_and_says_nothing(moment, printed):
    command = [sys.executable, "-c", COMMAND.format(moment=moment)]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert (ended.returncode, ended.stdout, ended.stderr) == (130, printed, "")
