import pytest

from pi_web_research.run.budget import Budget, now
from tests.support.clock import count_only_waits


@pytest.mark.parametrize(("elapsed", "seconds"), [(10, 25), (55, 10), (95, 0)])
async def test_a_classifier_gets_a_third_of_the_models_time_left(monkeypatch, elapsed, seconds):
    count_only_waits(monkeypatch)
    budget = Budget(3, 4, 100, 3_000, start=now() - elapsed)
    assert budget.classifier_seconds() == pytest.approx(seconds)
