import errno

import pytest

from tests.support.cli import command


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--host", "localhost", "--port", "81"], "Cannot listen on localhost:81: It is taken."),
        (["--allow-host", "mcp.test"], "Serving on mcp.test needs a bearer token."),
        (["--allow-origin", "*"], "Invalid --allow-origin '*'."),
    ],
)
def test_a_server_that_cannot_start_says_why(capsys, monkeypatch, options, message):
    def taken(*_, **__):
        raise OSError(errno.EADDRINUSE, "It is taken")

    monkeypatch.setattr("socket.create_server", taken)
    # Serving turns this off for the whole process.
    monkeypatch.setattr("sse_starlette.sse.AppStatus.enable_automatic_graceful_drain", True)
    ended = command(capsys, "mcp", "--http", *options)
    assert ended.code == 2
    assert ended.err.startswith(f"Error: {message}")
