"""What every request passes first: where it may come from, and what a browser may do with the answer."""

from ipaddress import IPv4Address, IPv6Address, ip_address

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from station.api.problems import Problem, answer
from station.api.settings import HttpSettings

CONTENT_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)
_HEADERS = {
    "content-security-policy": CONTENT_POLICY,
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
}
_SIGNS_OF_A_PROXY = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


class Guards:
    """Wraps the application. It sets `request.state.local`: whether the client is on this machine."""

    def __init__(self, app: ASGIApp, settings: HttpSettings) -> None:
        self._proxies = settings.trusted_proxies
        self._names = {name.lower() for name in ("localhost", *settings.names)}
        self._app: ASGIApp = ProxyHeadersMiddleware(app, [str(each) for each in self._proxies])  # type: ignore[arg-type, assignment]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                # The pages may be kept, but are checked for a newer version; data is not kept at all.
                keeping = "no-store" if scope["path"].startswith("/api/") else "no-cache"
                added = [(name.encode(), value.encode()) for name, value in _HEADERS.items()]
                message["headers"] = [*message["headers"], *added, (b"cache-control", keeping.encode())]
            await send(message)

        headers, peer = Headers(scope=scope), _address(scope["client"][0]) if scope["client"] else None
        host = _host(headers)
        try:
            self._check_peer(peer)
            self._check_host(host)
            _check_site(scope, headers)
            if b"%00" in scope["raw_path"] + scope["query_string"]:
                raise HTTPException(400, "the address holds a NUL character")
        except HTTPException as refusal:
            return await answer(refusal.status_code, Problem(message=refusal.detail))(scope, receive, send_guarded)
        relayed = self._proxies or any(name in headers for name in _SIGNS_OF_A_PROXY)
        # A forwarded port adds no header, but its clients still ask for the address that they know.
        asked = _address("127.0.0.1" if host == "localhost" else host)
        scope.setdefault("state", {})["local"] = not relayed and all(
            each and each.is_loopback for each in (peer, asked)
        )
        return await self._app(scope, receive, send_guarded)

    def _check_peer(self, peer: IPv4Address | IPv6Address | None) -> None:
        if self._proxies and not (peer and any(peer in network for network in self._proxies)):
            raise HTTPException(403, "this station is reached through its proxy only")

    def _check_host(self, name: str) -> None:
        """Another site can point its own name at this machine, and so pass for the same origin. An address cannot."""
        if name not in self._names and not _address(name):
            raise HTTPException(403, f"this station does not answer to {name!r:.100}: add it to `names` in [http]")


def _check_site(scope: Scope, headers: Headers) -> None:
    """A browser says which page a request comes from. Other programs say nothing, and carry no ambient login."""
    if scope["method"] == "GET" and scope["path"] == "/" and headers.get("sec-fetch-dest") == "document":
        return  # a link to the HMI, which holds no data itself
    origin = headers.get("origin")
    foreign = origin is not None and origin.lower().partition("://")[2] != headers.get("host", "").lower()
    if foreign or headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        raise HTTPException(403, "requests from other web pages are refused")


def _host(headers: Headers) -> str:
    """Without its port."""
    host = headers.get("host", "localhost").lower()
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def _address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(text)
    except ValueError:
        return None
