"""What the parts of one run share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from pydantic_ai.capabilities import AbstractCapability

from pi_web_research.concurrency.tasks import Turnstile
from pi_web_research.config.settings import Settings
from pi_web_research.funnel.classifier import Classifier
from pi_web_research.funnel.spam import domain_rules
from pi_web_research.models.choice import ResearchModel
from pi_web_research.research.budget import Budget
from pi_web_research.research.log import RunLog
from pi_web_research.research.spending import Spending
from pi_web_research.types.request import Request
from pi_web_research.types.urls import DomainRules


class RefusedError(Exception):
    """A search or a read that the run's limits do not allow. The message is for the model."""


@dataclass
class Run:
    """One request, with its limits, its models and its record."""

    request: Request
    settings: Settings
    budget: Budget
    spending: Spending
    log: RunLog
    turnstile: Turnstile
    """Shared by all of a researcher's runs."""
    capabilities: Sequence[AbstractCapability[Any]] = ()
    """For every agent of the run: the parent's instrumentation."""
    model: ResearchModel | None = None
    no_model: str = "no model was used"
    """What the fallback says when `model` is `None`."""
    classifier: Classifier | None = None
    today: date = field(default_factory=date.today)

    @property
    def domains(self) -> DomainRules:
        return domain_rules(self.settings, self.request.domains)

    @property
    def queries(self) -> list[str]:
        """What passages are ranked for, most important first."""
        return [text for text in (self.request.goal, self.request.focus) if text]
