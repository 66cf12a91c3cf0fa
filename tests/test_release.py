"""The package as a user installs it: outside the checkout, and with no development extras."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.programs import program

ROOT = Path(__file__).parents[1]
# Taken before each test gets a throwaway home, so that uv still finds its cache and its index.
INSTALLERS_ENVIRONMENT = {k: v for k, v in os.environ.items() if k != "VIRTUAL_ENV"}
ENTRY_POINTS = """
from importlib.metadata import entry_points
from importlib.resources import files
import pi_web_research as package

assert "site-packages" in package.__file__ and files(package).joinpath("py.typed").is_file()
for group in ("pydantic_ai.capabilities", "pi_web_research.providers"):
    print(*sorted(point.name for point in entry_points(group=group) if point.load()))
"""

pytestmark = pytest.mark.slow


def call(*command, cwd, env=None, code=0):
    ended = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert ended.returncode == code, ended.stderr
    return ended.stdout or ended.stderr


def uv(*arguments, cwd):
    call(program("uv"), *arguments, cwd=cwd, env=INSTALLERS_ENVIRONMENT)


def wheel(folder):
    uv("build", "--out-dir", folder / "dist", ROOT, cwd=folder)
    return next((folder / "dist").glob("*.whl"))


def git_url(_):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_installed_package_researches_and_its_entry_points_are_found(source, tmp_path):
    uv("venv", "--python", sys.executable, cwd=tmp_path)
    uv("pip", "install", "--constraint", ROOT / "constraints.txt", source(tmp_path), cwd=tmp_path)
    command, python = (tmp_path / ".venv/bin" / name for name in ("pi-web-research", "python"))
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/tern.html").write_text("<title>Tern</title><p>A tern can weigh 4 kg.")

    asked = call(command, "--docs", "notes", "--json", "What does a tern weigh?", cwd=tmp_path)
    assert json.loads(asked)["sources"][0]["quotes"][0]["text"] == "A tern can weigh 4 kg."
    assert call(python, "-c", ENTRY_POINTS, cwd=tmp_path).splitlines() == [
        "OpenAISearch StopGuard WebResearch WebTools",
        "anysearch brave docs duckduckgo exa firecrawl goose jina openai papers searxng serper "
        "tavily",
    ]
    assert 'pip install ".[mcp]"' in call(command, "mcp", cwd=tmp_path, code=2)
