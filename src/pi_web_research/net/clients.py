"""HTTP clients for addresses that the user configured, which the guard does not check."""

import httpx2

from pi_web_research.net import tls


def trusted_client(proxy: str | None, *, connect: float | None = None) -> httpx2.AsyncClient:
    """This reads certificates and imports, so call it in a thread.

    The caller bounds a request's whole time, which a timeout for each read would not.
    """
    timeout = httpx2.Timeout(None, connect=connect)
    return httpx2.AsyncClient(proxy=proxy, verify=tls.context(), trust_env=False, timeout=timeout)
