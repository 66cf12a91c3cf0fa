"""Every test runs in a throwaway home, with a clean environment and no way past loopback."""

import gc
import ipaddress
import os
import signal
import socket
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import pytest
import typer

from pi_web_research.reading.parsing import workers
from tests.support import testbed as bed
from tests.support.parsers import ReusedWorker
from tests.support.programs import missing
from tests.support.server import Server

QUIET = {"PYDANTIC_AI_NO_BANNER": "1", "PYDANTIC_AI_NO_VERSION_CHECK": "1"}
os.environ.update(QUIET)

# Container images often set this. Each process that a test starts would compile its imports anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# By default, much of the time to import an SDK goes to looking for garbage among their classes.
gc.set_threshold(50_000)
# Built anew for each call, the command's options would take a third of its tests' time.
typer.main.get_command = cache(typer.main.get_command)

# A shell's background job ignores Ctrl-C, and so would every command that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)
if "MUTANT_UNDER_TEST" in os.environ:
    sys.setrecursionlimit(3000)  # mutmut makes each call three.

FOREIGN_PREFIXES = ("PI_", "XDG_", "CLOUDFLARE_", "ANTHROPIC_", "OPENAI_", "GOOGLE_", "SYSTEM_ONE_")
FOREIGN_SUFFIXES = ("_API_KEY", "_BASE_URL", "_PROXY", "SEARXNG_URL", "_COLOR")


def is_loopback(host):
    host = host.decode() if isinstance(host, bytes) else host
    try:
        return host in (None, "", "localhost") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def refuse_the_internet(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname") and not is_loopback(arguments[0]):
        raise socket.gaierror(socket.EAI_NONAME, f"tests resolve no name: {arguments[0]}")
    if event in ("socket.connect", "socket.sendto"):
        address = arguments[1]
        if isinstance(address, tuple) and not is_loopback(address[0]):
            raise ConnectionRefusedError(f"tests stay on loopback: {address[0]}")


sys.addaudithook(refuse_the_internet)


def pytest_collection_finish():
    """Load once what every test would otherwise pay for."""
    from pi_web_research import Settings
    from pi_web_research.net.clients import tls_context
    from pi_web_research.search.registry import Registry
    from pi_web_research.types.urls import public_suffixes

    public_suffixes()
    tls_context()
    Registry(Settings.isolated())
    gc.freeze()  # Full collections would walk all that was imported, again and again.


def pytest_make_parametrize_id(val):
    """pytest puts a test's name in a variable, which on Windows holds 32,767 characters."""
    return ascii(val[:100]) if isinstance(val, str | bytes) and len(val) > 1000 else None


def pytest_runtest_setup(item):
    if os.name != "posix" and item.get_closest_marker("posix"):
        pytest.skip("needs POSIX")


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session", autouse=True)
def no_parser_in_advance():
    """A run starts a parser's process after 0.4 s, so on a busy machine every test would."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pi_web_research.run.services._WARM_UP_AFTER", 3600)
        yield


@pytest.fixture(scope="session")
def spare_parsers():
    yield (processes := [])
    for process in processes:
        with process:
            process.kill()


@pytest.fixture(autouse=True)
def reused_parsers(spare_parsers, monkeypatch):
    """The tests of how these processes start and end override this."""
    monkeypatch.setattr(workers, "Worker", partial(ReusedWorker, spare_parsers))


@pytest.fixture(scope="session")
def users(tmp_path_factory):
    """Holds the homes. `mktemp` lists all the folders that it has made, each time it makes one."""
    return tmp_path_factory.mktemp("users")


@pytest.fixture(autouse=True)
def home(users, monkeypatch):
    """The config folder, which starts out missing, as a new user's does."""
    for name in list(os.environ):
        if name.startswith(FOREIGN_PREFIXES) or name.upper().endswith(FOREIGN_SUFFIXES):
            monkeypatch.delenv(name)
    user = Path(tempfile.mkdtemp(dir=users))
    for name in ("HOME", "USERPROFILE", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(user))
    monkeypatch.setenv("PI_WEB_RESEARCH_HOME", str(user / "config"))
    return user / "config"


@pytest.fixture
def server():
    """A real HTTP server on loopback."""
    with Server() as running:
        yield running


@pytest.fixture
def testbed(monkeypatch):
    """Point the environment at the test bed, or skip when it is not running."""
    if not bed.is_up(bed.SEARCH):
        missing("start testbed/web.sh")
    for name, value in bed.ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    return bed
