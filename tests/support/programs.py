"""Programs and servers that some tests need, and that a developer may not have."""

import os
import shutil

import pytest


def missing(advice):
    """Skip the test, or fail it under .ci/run, which sets everything up."""
    (pytest.fail if os.environ.get("TESTBED_REQUIRED") else pytest.skip)(f"{advice} to run this")


def program(*names):
    """The path of a program that goes by any of these names."""
    return next(filter(None, map(shutil.which, names)), None) or missing(f"put {names[0]} on PATH")
