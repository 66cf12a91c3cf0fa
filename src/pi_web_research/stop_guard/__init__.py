"""A supervisor that keeps an agent from stopping with its task half done."""

from pi_web_research.stop_guard.capability import StopGuard, StopGuardEvent

__all__ = ["StopGuard", "StopGuardEvent"]
