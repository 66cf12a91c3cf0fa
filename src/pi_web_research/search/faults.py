"""What a provider's exception means, and the waits that keep us within a service's limits."""

import asyncio
import time

from pi_web_research.search.provider import Ability, Fault, ProviderError

# Seconds, when the service sends no `Retry-After`. Rate limits are mostly by the second or minute.
# A key or a quota needs a person, and a long-running server must notice when it has been fixed.
COOLDOWNS: dict[Fault, float] = {"rate_limited": 30, "out_of_quota": 900, "key_refused": 900}
# Quotas renew daily, so a longer `Retry-After` is taken for a mistake.
MAX_COOLDOWN = 86_400


class Cooldown:
    """The time during which a provider is not called, after an error that would only repeat."""

    def __init__(self) -> None:
        self._end = 0.0
        self._cause: ProviderError | None = None

    @property
    def seconds_left(self) -> float:
        return max(self._end - time.monotonic(), 0)

    @property
    def cause(self) -> ProviderError | None:
        """The error that started the cooldown, for as long as it lasts."""
        return self._cause if self.seconds_left else None

    def record(self, error: ProviderError) -> None:
        """Start or lengthen the cooldown, if this error calls for one."""
        seconds = COOLDOWNS.get(error.fault, 0) if error.retry_after is None else error.retry_after
        if seconds:
            self._end = max(self._end, time.monotonic() + min(seconds, MAX_COOLDOWN))
            self._cause = error


class Pacer:
    """Spaces out the calls to a service that refuses bursts."""

    def __init__(self) -> None:
        self._next_call = 0.0

    async def wait(self, interval: float) -> None:
        """Return when it is this call's turn, and hold the next call back for `interval` s."""
        while (seconds := self._next_call - time.monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(seconds)
        self._next_call = time.monotonic() + interval


def as_provider_error(error: BaseException, ability: Ability, timeout: float) -> ProviderError:
    """Whatever a provider raised, as one of our faults."""
    if isinstance(error, ProviderError):
        # A reader's 403 is about that one page, and says nothing of the key.
        if ability == "read" and error.response is not None and error.response.status_code == 403:
            return ProviderError(str(error))
        return error
    if isinstance(error, TimeoutError):
        return ProviderError(f"no answer within {timeout:g} s", "timed_out")
    described = f"{type(error).__name__}: {error}"
    if isinstance(error, ValueError | LookupError | TypeError | AttributeError | RecursionError):
        return ProviderError(f"its reply was not understood ({described})", "bad_reply")
    return ProviderError(described)
