"""The classifier `local` with real models, which are downloaded from the hub on the first run."""

import asyncio
import os
import subprocess
import sys
import threading
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from pathlib import Path

import pytest

from pi_web_research import Settings
from pi_web_research.funnel.local import LocalClassifier
from pi_web_research.models.local.access import PACKAGES, LocalModel
from pi_web_research.models.local.process import ModelError, stop_models
from pi_web_research.types.page import Passage
from tests.support.scripted import TERN, Scripted, birds, html, run

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (all(map(find_spec, PACKAGES)) or os.environ.get("LOCAL_REQUIRED")),
        reason="install the extra `local` to run this",
    ),
]

# Read before a test's throwaway home replaces the user's.
HUB_HOME = os.environ.get("HF_HOME") or str(Path.home() / ".cache" / "huggingface")
# The default judge's smaller sibling.
JUDGE = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"


@pytest.fixture(autouse=True)
def hub(monkeypatch):
    monkeypatch.setenv("HF_HOME", HUB_HOME)
    yield
    stop_models()


async def test_real_models_judge_and_rerank_english_alone():
    page = html("Tern", "The Arctic tern breeds in Greenland, and winters off Antarctica.")
    answer = (
        "The Arctic tern spends the winter near Antarctica [S1.1]. "
        "The Arctic tern does not breed in Greenland [S1.1]. "
        "A andorinha-do-mar não passa o inverno perto do polo [S1.1]."
    )
    settings = {"classifier": "local", "local_judge": JUDGE, "deadline": 1800}
    report = await run(birds(pages={TERN: page}), Scripted(answer), settings=settings)
    assert [each.verdict for each in report.statements] == ["supported", "unconfirmed", "unjudged"]
    assert "it knows no language but en" in report.text

    models = LocalClassifier(Settings.isolated(**settings))
    passages = [
        Passage(1, "People often ask how heavy a tern is, and how far it can fly."),
        Passage(2, "An adult tern weighs about 100 grams."),
    ]
    assert await models.rerank("How heavy is a tern?", passages) == passages[::-1]
    assert await models.rerank("Quanto pesa uma andorinha-do-mar adulta?", passages) == passages
    # The evidence lies past the model's first window.
    cited = "one more word and " * 200 + "the tern is white."
    judge = LocalModel("judge", Settings.isolated(**settings))
    assert (await judge.score(cited, "The tern is white.")).value > 0.5
    assert (await judge.score("A tern.", cited)).value == "cannot read so long a statement"
    names = ("1982 | Gabriel García Márquez | Colombia", "Gabriel García Márquez won in 1982.")
    assert isinstance((await judge.score(*names)).value, float)


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("nobody/nothing", "is not on this machine; when online, run `hf download nobody/nothing`"),
        ("/no/such/folder", "is neither a folder nor a name on the hub"),
        ("~", "has no config.json"),
    ],
)
async def test_a_missing_model_is_explained(name, fault):
    model = LocalModel("judge", Settings.isolated(local_judge=name, offline=True))
    with pytest.raises(ModelError) as raised:
        await model.score("Terns are birds.", "A tern is a bird.")
    assert fault in str(raised.value)


class EndlessHub(BaseHTTPRequestHandler):
    """Its files are empty, except for the weights, which never arrive."""

    def do_HEAD(self):
        is_weights = self.path.endswith(".safetensors")
        self.send_response(200)
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", sha1(self.path.encode()).hexdigest())
        self.send_header("Content-Length", str(10**9 if is_weights else 0))
        self.end_headers()
        return is_weights

    def do_GET(self):
        if self.do_HEAD():
            self.rfile.read()  # Until the client hangs up.


async def test_a_download_that_is_stopped_leaves_no_partial_file(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), EndlessHub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path))
        model = await LocalModel("judge", Settings.isolated()).start()
        while not (model.error or model.download == "0 of 1000 MB"):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        assert list(tmp_path.rglob("*.incomplete")), model.error
        model.stop()
        with pytest.raises(ModelError):
            await model.score("A tern.", "A bird.")
        server.shutdown()
    assert list(tmp_path.rglob("*.incomplete")) == []


def test_the_example_of_a_judge_of_ones_own(tmp_path):
    (tmp_path / "tern.txt").write_text("The Arctic tern breeds in Greenland.")
    (tmp_path / "draft.md").write_text(
        "The Arctic tern nests in Greenland.[^1]\n\nIt never breeds in Greenland.[^1]\n\n"
        "[^1]: [Terns](tern.txt)"
    )
    example = Path(__file__).parents[2] / "examples/small_checker.py"
    ended = subprocess.run(
        [sys.executable, example, "draft.md"],
        cwd=tmp_path,
        env=os.environ | {"PI_WEB_RESEARCH_DEADLINE": "1800"},
        capture_output=True,
        text=True,
    )
    assert "Supported: The Arctic tern nests" in ended.stdout, ended.stderr
    assert "Unconfirmed: It never breeds" in ended.stdout
