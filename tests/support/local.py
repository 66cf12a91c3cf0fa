"""The classifier `local`, on stand-ins for its models' processes."""

import json
import shutil
import sys
from importlib import import_module
from pathlib import Path

from pi_web_research.models.local import access, process


def stand_in_models(monkeypatch, tmp_path):
    """The body of a fixture. It gives a function that lists what a role's processes recorded."""
    log = tmp_path / "local.jsonl"
    log.touch()
    monkeypatch.setenv("LOCAL_LOG", str(log))
    monkeypatch.setattr(access, "PACKAGES", ())
    # The process imports the stand-in by name, and nothing from the working directory.
    (modules := tmp_path / "stand-in").mkdir()
    shutil.copy(Path(__file__).with_name("local_worker.py"), modules)
    monkeypatch.syspath_prepend(modules)
    monkeypatch.setattr(process, "worker", import_module("local_worker"))

    def recorded(role, field):
        entries = map(json.loads, log.read_text().splitlines())
        return [entry[field] for entry in entries if entry["role"] == role and field in entry]

    yield recorded
    process.stop_models()
    del sys.modules["local_worker"]
