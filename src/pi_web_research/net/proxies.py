"""Which proxy, if any, carries a request."""

import ipaddress
import re
import urllib.request
from urllib.parse import urlsplit

from pi_web_research.config.settings import Settings
from pi_web_research.types.errors import UsageError
from pi_web_research.types.urls import host_of, is_loopback

_SCHEMES = ("http", "https", "socks5", "socks5h")


def proxy_for(url: str, settings: Settings, *, search: bool = False) -> str | None:
    """The proxy's URL, which may hold a password. Raises `UsageError` for an unusable one.

    A setting comes first and carries everything. Then come the proxy variables and the system's
    own proxy, which `NO_PROXY` limits.
    Offline there is none, since even a proxy on this machine may pass a request on.
    """
    if settings.offline:
        return None
    if search and settings.search_proxy:
        return _checked(settings.search_proxy.get_secret_value(), "the `search_proxy` setting")
    if settings.proxy:
        return _checked(settings.proxy.get_secret_value(), "the `proxy` setting")
    if _is_exempt(url, settings.variable("no_proxy") or settings.variable("NO_PROXY") or ""):
        return None
    for name in (f"{urlsplit(url).scheme}_proxy", "all_proxy"):
        for variable in (name, name.upper()):
            if proxy := settings.variable(variable):
                return _checked(proxy, variable)
    return None if settings.is_isolated else _system_proxy(url)


def _system_proxy(url: str) -> str | None:
    """The proxy in the settings of Windows or macOS, which the models' SDKs use too."""
    # With any proxy variable set, Python reports the variables and not the system's settings.
    if urllib.request.getproxies_environment() or is_loopback(host := host_of(url)):
        return None
    proxy = urllib.request.getproxies().get(urlsplit(url).scheme)
    if not proxy or (host and urllib.request.proxy_bypass(host)):
        return None
    return _checked(proxy, "the system's network settings (NO_PROXY=* ignores them)")


def _checked(proxy: str, origin: str) -> str:
    scheme, _, address = proxy.strip().rpartition("://")
    # Desktop proxy settings export `socks://`, and curl takes a bare `host:port` for HTTP.
    scheme = {"": "http", "socks": "socks5"}.get(scheme.lower(), scheme.lower())
    proxy = f"{scheme}://{address}"
    if scheme not in _SCHEMES or not host_of(proxy) or not _port(proxy):
        # The value stays out of the message: it may hold a password.
        raise UsageError(
            f"The proxy in {origin} is not usable. Write it like http://host:8080 or "
            "socks5://host:1080, with any password percent-encoded."
        )
    return proxy


def _is_exempt(url: str, no_proxy: str) -> bool:
    host, port = host_of(url), _port(url)
    return any(_covers(entry, host, port) for entry in re.findall(r"[^,\s]+", no_proxy.lower()))


def _covers(entry: str, host: str, port: int | None) -> bool:
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        name = entry.removesuffix(f":{port}").lstrip("*.").strip("[]").rstrip(".")
        return entry == "*" or f".{host}".endswith(f".{name}")


def _port(url: str) -> int | None:
    try:
        parts = urlsplit(url)
        return parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        return None
