import pytest

from pi_web_research import Query
from pi_web_research.search.outcome import ProviderOutcome, summarize


@pytest.mark.parametrize(
    ("costs", "total"), [([0.25, None, 0.5], 0.75), ([0.0, None], 0.0), ([None], None)]
)
def test_reported_costs_add_up_and_free_is_not_unknown(costs, total):
    answers = [ProviderOutcome(f"p{number}", [], cost=cost) for number, cost in enumerate(costs)]
    assert summarize(answers, Query("q")).cost == total
