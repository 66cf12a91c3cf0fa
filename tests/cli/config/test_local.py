"""`config` and `doctor` on the classifier `local`."""

import pytest

from pi_web_research.models.local import access
from tests.support.configuring import refusal, run, saved
from tests.support.local import stand_in_models

recorded = pytest.fixture(stand_in_models, autouse=True)


def test_it_is_saved_and_described_without_loading_a_model(home, recorded):
    _, status = run("config", "classifier", "LOCAL")
    assert saved(home) == {"classifier": "local"}
    assert "ms-marco-MiniLM" in status
    assert status.endswith("configured but untested")
    assert recorded("judge", "pid") == []


def test_a_test_downloads_and_tries_both_models(monkeypatch, recorded):
    monkeypatch.setenv("PI_WEB_RESEARCH_LOCAL_JUDGE", "downloaded")
    *_, download, status = run("config", "classifier", "local", "--test")
    assert download == "Downloading downloaded: 1 of 9 MB"
    assert "tested on" in status
    assert recorded("judge", "pair")
    assert recorded("reranker", "pair")

    monkeypatch.setenv("PI_WEB_RESEARCH_LOCAL_JUDGE", "absent")
    assert run("config", "classifier")[0].endswith("configured but untested")
    [status] = run("config", "classifier", "--test", status=1)
    assert "the judge absent is not on this machine" in status


def test_the_judge_is_tried_by_itself(monkeypatch, recorded):
    assert "run `doctor --check`" in refusal("config", "judge", "--test")

    monkeypatch.setenv("PI_WEB_RESEARCH_LOCAL_JUDGE", "downloaded")
    *_, download, status = run("config", "judge", "local", "--test")
    assert download == "Downloading downloaded: 1 of 9 MB"
    assert status.endswith("it gave a ruling")
    assert recorded("reranker", "pid") == []

    monkeypatch.setenv("PI_WEB_RESEARCH_LOCAL_JUDGE", "absent")
    [status] = run("config", "judge", "--test", status=1)
    assert "is not on this machine" in status


def test_doctor_gives_the_command_for_a_missing_extra(monkeypatch):
    monkeypatch.setattr(access, "PACKAGES", ("no_such_package",))
    monkeypatch.setenv("PI_WEB_RESEARCH_CLASSIFIER", "local")
    assert 'pip install ".[local]"' in "\n".join(run("doctor", status=1))
