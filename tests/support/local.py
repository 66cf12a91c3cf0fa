"""The classifier `local`, on stand-ins for its models' processes."""

import json
import sys
from pathlib import Path

from pi_web_research.funnel.local import classifier
from pi_web_research.models.local import process


def stand_in_models(monkeypatch, tmp_path):
    """The body of a fixture. It gives a function that lists what a role's processes recorded."""
    log = tmp_path / "local.jsonl"
    log.touch()
    monkeypatch.setenv("LOCAL_LOG", str(log))
    monkeypatch.setattr(classifier, "PACKAGES", ())
    worker = Path(__file__).with_name("local_worker.py")
    monkeypatch.setattr(process, "COMMAND", [sys.executable, "-I", "-S", str(worker)])

    def recorded(role, field):
        entries = map(json.loads, log.read_text().splitlines())
        return [entry[field] for entry in entries if entry["role"] == role and field in entry]

    yield recorded
    process.stop_models()
