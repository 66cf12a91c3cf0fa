"""Debian's Firefox, driven by its own Marionette protocol. Playwright needs a build of its own."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager

KEYS = {"Tab": "\ue004", "Enter": "\ue007", "Escape": "\ue00c"}


@contextmanager
def running_firefox(program, profile):
    (profile / "user.js").write_text('user_pref("marionette.port", 0);')
    command = [program, "--headless", "--marionette", "--offline", "--profile", str(profile)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            port, deadline = profile / "MarionetteActivePort", time.monotonic() + 90
            while not (port.exists() and port.read_text()):
                assert time.monotonic() < deadline, "Firefox did not start"
                time.sleep(0.1)
            with socket.create_connection(("127.0.0.1", int(port.read_text())), 90) as connection:
                yield FirefoxPage(connection)
        finally:
            process.terminate()


class FirefoxPage:
    """The few calls of Playwright's page that the tests need."""

    def __init__(self, connection):
        self._connection = connection
        self.keyboard = self.touchscreen = self
        self._receive()
        self._call("NewSession")

    def open(self, url, width, height):
        self._call("SetWindowRect", width=width, height=height)
        self._call("Navigate", url="about:blank")
        self._call("Navigate", url=url)

    def evaluate(self, expression):
        return self._call("ExecuteScript", script=f"return {expression}", args=[])["value"]

    def press(self, key):
        actions = [{"type": way, "value": KEYS[key]} for way in ("keyDown", "keyUp")]
        self._call("PerformActions", actions=[{"type": "key", "id": "keys", "actions": actions}])

    def tap(self, x, y):
        actions = [{"type": "pointerMove", "x": round(x), "y": round(y)}]
        actions += [{"type": way, "button": 0} for way in ("pointerDown", "pointerUp")]
        finger = {"type": "pointer", "id": "finger", "parameters": {"pointerType": "touch"}}
        self._call("PerformActions", actions=[finger | {"actions": actions}])

    def _call(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._connection.sendall(b"%d:%s" % (len(message), message))
        *_, error, result = self._receive()
        assert not error, error
        return result

    def _receive(self):
        length = b"".join(iter(lambda: self._connection.recv(1).strip(b":"), b""))
        with self._connection.makefile("rb") as stream:
            return json.loads(stream.read(int(length)))
