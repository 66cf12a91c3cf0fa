"""Each file in this folder that `--record` made is a test. See docs/recording.md."""

from pathlib import Path

import pytest

from tests.support.replay import findings, replay

RECORDINGS = sorted(Path(__file__).parent.glob("*.y*ml"))


@pytest.mark.parametrize("file", RECORDINGS, ids=lambda file: file.stem)
def test_a_recorded_run_gives_its_report(file, monkeypatch):
    recorded, replayed = replay(file, monkeypatch)
    assert findings(replayed) == findings(recorded)
