"""The `offline` setting: no request, and no look-up of a name, goes beyond this machine."""

from pi_web_research.config.settings import Settings
from pi_web_research.types.errors import UsageError
from pi_web_research.types.urls import host_of, is_loopback

OFFLINE = "`offline` is set (--offline, PI_WEB_RESEARCH_OFFLINE)"


class OfflineError(UsageError):
    """A request would leave this machine."""


def require_local(url: str, settings: Settings) -> None:
    """Raise `OfflineError` if the settings are offline and the URL is not on loopback.

    The host is judged by its spelling, since looking it up would already tell a DNS server of it.
    """
    if settings.offline and not is_loopback(host := host_of(url)):
        raise OfflineError(f"{host} is not this machine, and {OFFLINE}. Unset that to reach it.")


async def loopback_resolver(host: str) -> list[str]:
    """Resolves `localhost` alone, and asks no DNS server."""
    return ["127.0.0.1", "::1"] if host == "localhost" else []
