import subprocess
import tarfile
from functools import partial

import pytest

from pi_web_research.reading.parsing.parse import parse
from tests.support.programs import program
from tests.support.reading import reader_maker

readers = pytest.fixture(reader_maker)

BUILDS = {
    "vue@3.5.13": "dist/vue.esm-browser.prod.js",
    "react@18.3.1": "umd/react.production.min.js",
    "react-dom@18.3.1": "umd/react-dom.production.min.js",
}


@pytest.fixture
def chromium():
    program("chromium")


@pytest.fixture
def parsing_readers(readers):
    """Makes readers with the real parser."""

    async def real_parser(document):
        return parse(document)

    return partial(readers, parse=real_parser, read_timeout=60)


@pytest.fixture
def browsing(parsing_readers, chromium):
    """Makes readers with the real parser and a real browser."""
    return partial(parsing_readers, browser="auto")


@pytest.fixture(scope="session")
def builds(tmp_path_factory):
    """The production builds of Vue and React, from npm, by the package's name."""
    program("npm")
    folder = tmp_path_factory.mktemp("npm")
    command = ["npm", "pack", "--silent", "--prefer-offline", "--ignore-scripts", *BUILDS]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    found = {}
    for package, path in BUILDS.items():
        with tarfile.open(folder / f"{package.replace('@', '-')}.tgz") as archive:
            found[package.partition("@")[0]] = archive.extractfile(f"package/{path}").read()
    return found
