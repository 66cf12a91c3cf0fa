"""Shared connections to hosts that the guard lets through, direct or by proxy."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpcore2
import httpx2
from pydantic import SecretStr

from pi_web_research.concurrency.cache import Cache
from pi_web_research.concurrency.tasks import Turnstile
from pi_web_research.config.settings import Settings
from pi_web_research.config.site_headers import site_key
from pi_web_research.net.clients import tls_context, user_agent
from pi_web_research.net.guard import AddressGuard, IPAddress
from pi_web_research.net.offline import loopback_resolver, require_local
from pi_web_research.net.pinning import PinningBackend, PrivateHostError, Resolver, look_up
from pi_web_research.net.proxies import proxy_for

# httpcore scans a whole pool at each request, so hosts are spread over many small pools.
POOLS = 32
# For each pool. That makes 128 in all, half of the open files that macOS allows a process.
MAX_IDLE_CONNECTIONS = 4
# Long enough for a model's reply between two reads of a site. Servers seldom wait longer.
KEEPALIVE_SECONDS = 15.0
# Where a proxy is the only way out, the local DNS may never answer.
LOOKUP_SECONDS = 2.0
# More hosts than a busy process meets in the ten minutes for which a look-up is cached.
MAX_LOOKUPS = 4096

# Keys of a request's `extensions`, by which a request that a page makes is given less trust.
PUBLIC_ONLY = "public_only"
"""If true, `allow_private` does not apply to the request."""
ANONYMOUS = "anonymous"
"""If true, the request goes without its host's `site_headers`."""


class Connections:
    """Sends single requests, with our User-Agent and their host's `site_headers`.

    It follows no redirect and keeps no cookie, so a header never travels to another host.
    """

    def __init__(self, settings: Settings, resolver: Resolver) -> None:
        self._settings = settings
        self._guard = AddressGuard(settings.allow_private)
        self._public_guard = AddressGuard()
        self._resolver = loopback_resolver if settings.offline else resolver
        self._turnstile = Turnstile()
        self._pools: dict[tuple[str | None, AddressGuard, int], httpcore2.AsyncConnectionPool] = {}
        self._lookups: Cache[list[IPAddress]] = Cache(MAX_LOOKUPS)
        # Reads that start together wait for one thread to load the certificates.
        self._context: Cache[ssl.SSLContext] = Cache(1)

    @asynccontextmanager
    async def open(self, request: httpx2.Request) -> AsyncIterator[httpx2.Response]:
        """The response, its body unread. Raises errors of `offline`, `pinning` and httpcore2."""
        reply = await self._send(request)
        try:
            await self._turnstile.pass_through()
            yield httpx2.Response(
                reply.status, headers=reply.headers, stream=_Body(reply), request=request
            )
        finally:
            await reply.aclose()

    async def is_public(self, url: httpx2.URL) -> bool:
        """Whether the URL's host is known to be public, whatever `allow_private` lets through."""
        host = url.raw_host.decode()
        addresses = await self._addresses(host)
        if self._guard.allows_name(host) or self._public_guard.refusal(host, addresses):
            return False
        return bool(addresses or proxy_for(str(url), self._settings))

    async def may_share(self, url: httpx2.URL) -> bool:
        """Whether a service may be told of the URL: its host is public, and not behind a login."""
        return not self.has_login(url) and await self.is_public(url)

    def has_login(self, url: httpx2.URL) -> bool:
        """Whether `site_headers` names the URL's host."""
        return self._site_headers(url) is not None

    async def may_send_login(self, url: httpx2.URL) -> bool:
        """Whether secrets are safe on the way: by HTTPS, or to a host in `allow_private`."""
        host = url.raw_host.decode()
        return url.scheme == "https" or self._guard.lists(host, await self._addresses(host))

    async def aclose(self) -> None:
        """Close every connection."""
        while self._pools:
            await self._pools.popitem()[1].aclose()

    async def _send(self, request: httpx2.Request) -> httpcore2.Response:
        require_local(str(request.url), self._settings)
        guard = self._public_guard if request.extensions.get(PUBLIC_ONLY) else self._guard
        if proxy := proxy_for(str(request.url), self._settings):
            # The proxy resolves the name again, so we can check it but cannot pin its address.
            host = request.url.raw_host.decode()
            if refusal := guard.refusal(host, await self._addresses(host)):
                raise PrivateHostError(refusal)
        pool = await self._pool(proxy, guard, request.url)
        sent = httpcore2.Request(
            request.method,
            _core_url(request.url),
            headers=(await self._headers(request)).raw,
            content=request.content,
        )
        await self._turnstile.pass_through()
        try:
            return await pool.handle_async_request(sent)
        except (httpcore2.RemoteProtocolError, httpcore2.ReadError, httpcore2.WriteError):
            if request.method == "POST":  # The server may have acted on it already.
                raise
            # A server may close an idle connection just as we use it again.
            return await pool.handle_async_request(sent)

    async def _headers(self, request: httpx2.Request) -> httpx2.Headers:
        """A copy, so that no secret is in the request that callers and recordings see."""
        headers = request.headers.copy()
        headers["User-Agent"] = user_agent(self._settings)
        login = None if request.extensions.get(ANONYMOUS) else self._site_headers(request.url)
        if login and await self.may_send_login(request.url):
            for name, secret in login.items():
                value = secret.get_secret_value()
                if name.lower() == "cookie":
                    value = _joined_cookies(value, headers.get("cookie", ""))
                headers[name] = value
        return headers

    def _site_headers(self, url: httpx2.URL) -> dict[str, SecretStr] | None:
        sites, host = self._settings.site_headers, url.raw_host.decode()
        port = url.port or (443 if url.scheme == "https" else 80)
        return sites.get(site_key(host, port), sites.get(site_key(host)))

    async def _pool(
        self, proxy: str | None, guard: AddressGuard, url: httpx2.URL
    ) -> httpcore2.AsyncConnectionPool:
        key = (proxy, guard, hash(url.netloc) % POOLS)
        if key not in self._pools:
            context = await self._context.get(None, lambda: asyncio.to_thread(tls_context))
            self._pools.setdefault(key, self._new_pool(proxy, guard, context))
        return self._pools[key]

    def _new_pool(
        self, proxy: str | None, guard: AddressGuard, context: ssl.SSLContext
    ) -> httpcore2.AsyncConnectionPool:
        sockets = httpcore2.AnyIOBackend()
        return httpcore2.AsyncConnectionPool(
            ssl_context=context,
            proxy=_core_proxy(proxy, context) if proxy else None,
            network_backend=sockets if proxy else PinningBackend(guard, self._resolver, sockets),
            max_connections=None,
            max_keepalive_connections=MAX_IDLE_CONNECTIONS,
            keepalive_expiry=KEEPALIVE_SECONDS,
        )

    async def _addresses(self, host: str) -> list[IPAddress]:
        async def load() -> list[IPAddress]:
            try:
                async with asyncio.timeout(LOOKUP_SECONDS):
                    return await look_up(host, self._resolver)
            except TimeoutError:
                return []

        return await self._lookups.get(host, load)


class _Body(httpx2.AsyncByteStream):
    def __init__(self, reply: httpcore2.Response) -> None:
        self._reply = reply

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._reply.aiter_stream()


def _joined_cookies(given: str, set_by_site: str) -> str:
    """The user's cookies, and those with other names that the site set during this read.

    The user's win, or a site that starts a guest session on a first request would log them out.
    """
    names = {cookie.partition("=")[0].strip() for cookie in given.split(";")}
    others = (cookie.strip() for cookie in set_by_site.split(";"))
    return "; ".join([given, *(c for c in others if c and c.partition("=")[0] not in names)])


def _core_url(url: httpx2.URL) -> httpcore2.URL:
    return httpcore2.URL(
        scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path
    )


def _core_proxy(url: str, context: ssl.SSLContext) -> httpcore2.Proxy:
    proxy = httpx2.Proxy(url)
    return httpcore2.Proxy(
        _core_url(proxy.url),
        auth=proxy.raw_auth,
        ssl_context=context if proxy.url.scheme == "https" else None,
    )
