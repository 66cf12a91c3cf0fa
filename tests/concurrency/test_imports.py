"""A first run imports its parsers from several threads, so each test needs a new process."""

import subprocess
import sys

import pytest

# Python's own failure needs unlucky timing. Its cause, two threads inside imports, does not.
FIRST_RUN = """
import asyncio, sys, threading, time
from pi_web_research import Researcher, Settings

inside, overlaps = [], []

def pause_as_a_parser_module_starts(event, arguments):
    if event == "exec" and "parsing" in getattr(arguments[0], "co_filename", ""):
        overlaps.extend(inside)
        inside.append(threading.get_ident())
        time.sleep(0.01)
        inside.pop()

sys.addaudithook(pause_as_a_parser_module_starts)

async def main():
    async with Researcher("none", settings=Settings.isolated(docs=sys.argv[1])) as researcher:
        report, _ = await asyncio.gather(
            researcher.research("What does the owl weigh?"), researcher.read("docs:a.html")
        )
    print([source.url for source in report.sources], len(overlaps))

asyncio.run(main())
"""


@pytest.mark.slow
def test_the_first_run_reads_a_folder_with_one_small_page(tmp_path):
    (tmp_path / "a.html").write_text("<title>Owl</title><p>The owl weighs 2 kg.</p>")
    printed = subprocess.check_output([sys.executable, "-c", FIRST_RUN, tmp_path], text=True)
    assert printed == "['docs:a.html'] 0\n"
