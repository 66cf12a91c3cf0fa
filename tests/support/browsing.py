"""Pages for the tests that use a real browser."""

from tests.support.server import Reply

PROSE = "<p>The workshop keeps its tools oiled, and the staff log each repair in a ledger.</p>" * 3


def app(script, head=""):
    """An empty shell. Its script may `await`, and `show(html)` fills the page in."""
    return (
        f'<!doctype html><title>Pumps</title>{head}<div id="app"></div><script type="module">'
        "const show = (html) => document.getElementById('app').innerHTML += `<p>${html}</p>`;"
        f"{script}</script>"
    )


def javascript(source):
    body = source.encode() if isinstance(source, str) else source
    return Reply(body, headers={"content-type": "text/javascript"})


def css(source):
    return Reply(source.encode(), headers={"content-type": "text/css"})
