"""The HTTP policy of every call to a search service: proxy, size bound, retries, statuses."""

import re

import httpx2
from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt, wait_chain, wait_random

from pi_web_research.config.settings import Settings
from pi_web_research.net.clients import tls_context, user_agent
from pi_web_research.net.offline import OfflineError, require_local
from pi_web_research.net.proxies import proxy_for
from pi_web_research.net.responses import TooLargeError, read_bounded, retry_after
from pi_web_research.search.provider import Fault, ProviderError

# Twenty results are some 100 KB, and a hosted reader's longest pages a few MB.
MAX_REPLY_BYTES = 5_000_000
# Average seconds before each retry. A fault that outlasts two retries is not transient.
BACKOFF = (0.25, 0.75)
# Short, so that a machine with no network finds out soon. Tor needs longer for a circuit.
CONNECT_TIMEOUT, PROXY_CONNECT_TIMEOUT = 4.0, 12.0

_TRANSIENT_STATUSES = (408, 500, 502, 503, 504)
# Tavily has its own statuses, 432 and 433, for a spent plan.
_FAULTS: dict[int, Fault] = {
    401: "key_refused",
    402: "out_of_quota",
    403: "key_refused",
    429: "rate_limited",
    432: "out_of_quota",
    433: "out_of_quota",
}
# Brave, Serper and Google say these things with a 400 or a 422.
_BAD_KEY = re.compile(r"(api.key|subscription.token).(is.)?(invalid|not valid)", re.IGNORECASE)
_NO_CREDIT = re.compile(r"(not enough|insufficient) credits", re.IGNORECASE)


def make_client(base_url: str, settings: Settings) -> httpx2.AsyncClient:
    """One service's client. This reads certificates and imports, so call it in a thread."""
    proxy = proxy_for(base_url or "https://", settings, search=True)
    return httpx2.AsyncClient(
        base_url=base_url,
        transport=_Transport(proxy, settings),
        headers={"User-Agent": user_agent(settings)},
        # The whole call has a timeout, which a slow trickle of bytes cannot outlast.
        timeout=httpx2.Timeout(None, connect=PROXY_CONNECT_TIMEOUT if proxy else CONNECT_TIMEOUT),
        trust_env=False,
    )


def status_error(response: httpx2.Response) -> ProviderError:
    """The error for a status other than 2xx. It never quotes the body, which may echo a key."""
    status = response.status_code
    message, fault = f"HTTP {status}", _FAULTS.get(status, "failed")
    if status < 400:
        message += ", a redirect, which is not followed. Set the service's final address"
    elif status in (400, 422) and _BAD_KEY.search(response.text):
        fault = "key_refused"
    elif status in (400, 422) and _NO_CREDIT.search(response.text):
        fault = "out_of_quota"
    return ProviderError(
        message, fault, retry_after=retry_after(response.headers), response=response
    )


def _is_transient(error: BaseException) -> bool:
    """Whether asking again at once may help."""
    if not isinstance(error, ProviderError):
        return False
    if error.response is not None:
        return error.response.status_code in _TRANSIENT_STATUSES and not error.retry_after
    return isinstance(error.__cause__, httpx2.NetworkError | httpx2.RemoteProtocolError)


class _Transport(httpx2.AsyncBaseTransport):
    def __init__(self, proxy: str | None, settings: Settings) -> None:
        self._settings = settings
        self._inner = httpx2.AsyncHTTPTransport(proxy=proxy, verify=tls_context())
        self._route = " through the proxy" if proxy else ""

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        retrying = AsyncRetrying(
            retry=retry_if_exception(_is_transient),
            wait=wait_chain(*(wait_random(pause / 2, pause * 1.5) for pause in BACKOFF)),
            stop=stop_after_attempt(1 + len(BACKOFF)),
            reraise=True,
        )
        return await retrying(self._attempt, request)

    async def aclose(self) -> None:
        await self._inner.aclose()

    async def _attempt(self, request: httpx2.Request) -> httpx2.Response:
        place = request.url.netloc.decode() + self._route
        try:
            require_local(str(request.url), self._settings)
            response = await self._exchange(request)
        except OfflineError as error:
            raise ProviderError(str(error)) from None
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            reason = str(error) or "no answer"
            raise ProviderError(f"cannot reach {place} ({reason})", "unreachable") from error
        except (httpx2.NetworkError, httpx2.RemoteProtocolError) as error:
            raise ProviderError(f"the connection to {place} broke") from error
        except TooLargeError as error:
            raise ProviderError(str(error), "bad_reply") from None
        if not response.is_success:
            raise status_error(response)
        return response

    async def _exchange(self, request: httpx2.Request) -> httpx2.Response:
        streamed = await self._inner.handle_async_request(request)
        try:
            body = await read_bounded(streamed, MAX_REPLY_BYTES)
        finally:
            await streamed.aclose()
        for stale in ("content-encoding", "content-length", "transfer-encoding"):
            streamed.headers.pop(stale, None)
        return httpx2.Response(
            streamed.status_code, headers=streamed.headers, content=body, request=request
        )
