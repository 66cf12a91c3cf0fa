"""Running `config` and `doctor` against stand-ins on loopback."""

import json

from typer.testing import CliRunner

from pi_web_research.cli.app import app
from pi_web_research.types.errors import UsageError
from tests.support.server import Reply


def run(*arguments, stdin=None, status=0):
    """The lines that a command prints, once it has ended with `status`."""
    words, helps = list(map(str, arguments)), ["-h", "--help"]
    result = CliRunner().invoke(app, words, stdin, catch_exceptions=False, help_option_names=helps)
    assert result.exit_code == status, result.output
    return result.output.splitlines()


def refusal(*arguments, stdin=None):
    """The message of the `UsageError` that a command raises."""
    try:
        lines = run(*arguments, stdin=stdin)
    except UsageError as error:
        return str(error)
    raise AssertionError(f"it was accepted: {lines}")


def write_state(home, **fields):
    home.mkdir(exist_ok=True)
    (home / "state.json").write_text(json.dumps(fields))
    (home / "state.json").chmod(0o600)


def saved(home):
    """The saved fields, without the version."""
    file = home / "state.json"
    fields = json.loads(file.read_text()) if file.exists() else {}
    fields.pop("version", None)
    return fields


def serve_brave(server, monkeypatch):
    """Brave, where keys that start with `good` work, `broke` is out of quota and the rest fail."""

    def search(request):
        key = request.headers["x-subscription-token"]
        if not key.startswith("good"):
            return Reply(status=402 if key == "broke" else 401)
        result = {"title": "Sorting", "url": f"{server.url}/page", "description": "Sort a list."}
        return {"type": "search", "web": {"results": [result]}}

    server["/res/v1/web/search"] = search
    server["/robots.txt"] = Reply(status=404)
    server["/page"] = f"<title>Sorting</title><p>{'Lists have a sort method. ' * 30}</p>"
    monkeypatch.setenv("BRAVE_BASE_URL", server.url)
