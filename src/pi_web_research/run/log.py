"""A run's record of itself: the trace, the warnings and live progress."""

import inspect
import logging
from collections.abc import Sequence

from pi_web_research.text.cleaning import one_line
from pi_web_research.text.secrets import without_secrets
from pi_web_research.types.progress import OnProgress, Progress, Stage
from pi_web_research.types.report import Funnel, Step, StepKind

logger = logging.getLogger("pi_web_research")


class RunLog:
    """Collects what `details` and `warnings` will say, and tells the listeners as it happens."""

    def __init__(self, listeners: Sequence[OnProgress] = (), secrets: Sequence[str] = ()) -> None:
        self.funnel = Funnel()
        self.trace: list[Step] = []
        self.warnings: list[str] = []
        self.providers: dict[str, str] = {}
        self._listeners = listeners
        self._secrets = secrets

    def note(self, kind: StepKind, subject: str, outcome: str) -> None:
        if kind == "model":
            outcome = without_secrets(outcome, self._secrets)
        step = Step(kind=kind, subject=one_line(subject, 500), outcome=one_line(outcome, 500))
        self.trace.append(step)

    def warn(self, *warnings: str) -> None:
        self.warnings = list(dict.fromkeys([*self.warnings, *map(one_line, warnings)]))

    async def tell(self, stage: Stage, message: str) -> None:
        progress = Progress(stage, one_line(message, 200), self.funnel.model_copy())
        for listener in self._listeners:
            try:
                if inspect.isawaitable(pending := listener(progress)):
                    await pending
            except Exception:
                # A broken progress bar is no reason to lose a research that was paid for.
                logger.exception("The progress callback failed")
