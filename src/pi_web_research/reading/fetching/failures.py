"""Putting what went wrong with a download into words."""

import ssl
from collections.abc import Sequence

import httpcore2
import httpx2

from pi_web_research.net.connections import Connections
from pi_web_research.net.offline import OfflineError
from pi_web_research.net.pinning import PrivateHostError, UnknownHostError
from pi_web_research.reading.fetching.locations import refused
from pi_web_research.text.cleaning import one_line
from pi_web_research.types.errors import ReadCause, ReadError, UsageError
from pi_web_research.types.urls import shown

# A library's message can quote what a server sent, at any length.
MAX_DETAIL_CHARS = 120
# OpenSSL's X509_V_ERR_* for a chain that stops before it reaches a root: UNABLE_TO_GET_ISSUER_CERT,
# UNABLE_TO_GET_ISSUER_CERT_LOCALLY and UNABLE_TO_VERIFY_LEAF_SIGNATURE.
_MISSING_ISSUER = (2, 20, 21)

_SITE_HEADERS = "`site_headers` (PI_WEB_RESEARCH_SITE_HEADERS)"

_GONE: tuple[ReadCause, str] = ("not_found", "there is no such page. Check the address.")
_BARRED: tuple[ReadCause, str] = ("blocked", "the site refuses this client. Use another source.")
_STATUSES: dict[int, tuple[ReadCause, str]] = {
    401: ("blocked", "the site wants a login."),
    402: ("blocked", "the site wants payment. Use another source."),
    403: _BARRED,
    404: _GONE,
    407: ("network", "the proxy wants a login. Put its user name and password in its URL."),
    410: _GONE,
    429: ("blocked", "the site is limiting requests. Try later, or use another source."),
    451: ("blocked", "it is withheld for legal reasons. Use another source."),
    999: _BARRED,  # LinkedIn's answer to programs.
}


def status_error(url: httpx2.URL, status: int) -> ReadError:
    """The error for a reply that is neither a page nor a redirect."""
    other: tuple[ReadCause, str] = ("server", "the site failed. Try later, or use another source.")
    cause, words = _STATUSES.get(status, other)
    return ReadError(f"{shown(url)} answered HTTP {status}: {words}", cause)


def transfer_error(url: httpx2.URL, error: Exception) -> ReadError:
    """The error for a request that got no whole reply."""
    if isinstance(error, PrivateHostError | OfflineError):
        return refused(url, str(error))
    cause, words = _explain(error)
    return ReadError(f"Could not read {shown(url)}: {words}", cause)


async def login_advice(hops: Sequence[httpx2.URL], connections: Connections) -> str:
    """What to do about a login that these hops led to. The last may be a sign-on service's."""
    if not (url := next(filter(connections.has_login, reversed(hops)), None)):
        return f"If you have an account, put its header for {hops[0].host} in {_SITE_HEADERS}."
    if await connections.may_send_login(url):
        return f"Check the {_SITE_HEADERS} of {url.host}: they may have expired."
    return (
        f"The {_SITE_HEADERS} of {url.host} were not sent, since the address is plain HTTP. "
        "Use https://, or add the host to `allow_private`."
    )


def _explain(error: Exception) -> tuple[ReadCause, str]:
    detail = one_line(str(error), MAX_DETAIL_CHARS).rstrip(".") or type(error).__name__
    if isinstance(error, UsageError):
        return "network", str(error)
    if isinstance(error, UnknownHostError):
        return "network", f"the name {error} was not found. Check the address and the network."
    if isinstance(error, httpx2.DecodingError):
        return "unreadable", "its compressed data is broken. Use another source."
    if isinstance(error, httpcore2.ProxyError):
        return "network", f"the proxy refused ({detail}). Check the proxy settings."
    if isinstance(fault := next(iter(error.args), None), ssl.SSLCertVerificationError):
        return "network", (
            f"{_certificate_problem(fault)} "
            "If your network has its own authority, name that file in SSL_CERT_FILE."
        )
    if isinstance(error, httpcore2.ConnectError | httpcore2.ConnectTimeout):
        return "network", "no connection could be made. Check the network and any proxy."
    return "network", f"the transfer broke off ({detail}). Try again, or use another source."


def _certificate_problem(fault: ssl.SSLCertVerificationError) -> str:
    if fault.verify_code in _MISSING_ISSUER:
        # OpenSSL gives the same code for both causes.
        return (
            "the site's certificate chain is incomplete: it omits an intermediate certificate, "
            "which only the site can fix, or its authority is unknown here. Use another source."
        )
    return f"its certificate is not trusted ({fault.verify_message.rstrip('.')})."
