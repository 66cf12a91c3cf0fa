"""What our HTTP clients share: a User-Agent, a TLS context, and a client for trusted addresses."""

import ssl
from functools import cache
from importlib.metadata import version

import httpx2

from pi_web_research.config.settings import Settings

PRODUCT = "pi-web-research"
"""The name that addresses us in a robots.txt."""

_NAME_AND_VERSION = f"{PRODUCT}/{version(PRODUCT)}"


def user_agent(settings: Settings) -> str:
    """Our User-Agent header. Wikimedia's access policy asks for a contact between its brackets."""
    contact = f"{settings.contact}; " if settings.contact else ""
    return f"{_NAME_AND_VERSION} ({contact}automated research assistant)"


@cache
def tls_context() -> ssl.SSLContext:
    """Trusts what httpx2 does. The first call reads certificates, so make it in a thread."""
    return httpx2.create_ssl_context()


def trusted_client(proxy: str | None, *, connect: float | None = None) -> httpx2.AsyncClient:
    """A client for an address that the user configured, which the address guard does not check.

    Making one reads certificates and imports modules, so call this in a thread. Only connecting
    has a timeout: the caller must limit the time of the whole request.
    """
    timeout = httpx2.Timeout(None, connect=connect)
    return httpx2.AsyncClient(proxy=proxy, verify=tls_context(), trust_env=False, timeout=timeout)
