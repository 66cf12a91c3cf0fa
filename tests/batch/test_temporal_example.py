"""examples/temporal_batch.py on a real Temporal dev server, with real worker processes."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.agent.test_durable import process, temporal, wait_until  # noqa: F401
from tests.support.scripted import html

EXAMPLE = Path(__file__).parents[2] / "examples/temporal_batch.py"
BIRDS = ["auk", "crow", "dove", "emu", "gull", "kite", "owl", "tern"]


@pytest.mark.slow
def test_two_workers_share_the_rows_and_one_is_killed(temporal, server, tmp_path):  # noqa: F811
    def results(request):
        bird = next(bird for bird in BIRDS if bird in request.query["q"])
        return {"results": [{"url": f"{server.url}/{bird}", "title": bird}]}

    server["/doomed/search"], server["/sound/search"] = server.stall, results
    for weight, bird in enumerate(BIRDS, 2):
        server[f"/{bird}"] = html(bird, f"The {bird} can weigh {weight} kg.")
    (rows := tmp_path / "rows.csv").write_text("\n".join(["bird", *BIRDS]))

    with ExitStack() as exits:

        def start(*arguments, engine="", **more):
            environment = os.environ | {
                "TEMPORAL_ADDRESS": temporal,
                "SEARXNG_URL": f"{server.url}/{engine}",
                "PI_WEB_RESEARCH_PROVIDERS": "searxng",
                "PI_WEB_RESEARCH_ALLOW_PRIVATE": "127.0.0.1",
                "PI_WEB_SEARCH_TIMEOUT_MS": "120000",
            }
            command = process(sys.executable, EXAMPLE, *arguments, env=environment, **more)
            return exits.enter_context(command)

        def send():
            return start(rows, "What does the {bird} weigh?", stdout=subprocess.PIPE, text=True)

        doomed, job = start(engine="doomed"), send()
        wait_until(lambda: server.received("/doomed/search"))
        start(engine="sound")
        wait_until(lambda: server.received("/sound/search"))
        doomed.kill()
        output, _ = job.communicate(timeout=120)
        again, _ = send().communicate(timeout=60)

    lines = [json.loads(line) for line in output.splitlines()]
    assert [line["row"]["bird"] for line in lines] == BIRDS
    for weight, line in enumerate(lines, 2):
        assert f"can weigh {weight} kg." in line["answer"]
    assert (again, len(server.received("/sound/search"))) == (output, len(BIRDS))
