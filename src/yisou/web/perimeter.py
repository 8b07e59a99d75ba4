"""What holds for every request before any route sees it, and for every response."""

import logging
import re
from time import perf_counter
from urllib.parse import unquote_to_bytes

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from yisou.web.failures import failure_response, without_token
from yisou.web.guard import SAFE_METHODS, audit_written, same_secret
from yisou.web.refusals import Refusal
from yisou.web.signing_in import enter
from yisou.web.site import Site

log = logging.getLogger("yisou.web.requests")

LARGEST_BODY = 1 << 20
UPLOADS = "/api/uploads"
"""The one route whose body may be larger. It is read only once the guard has admitted its sender."""
_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; "
    b"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
]
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+?)\.?)(?::\d{1,5})?", re.ASCII)


def host_name(host: str) -> str | None:
    """Without its port or brackets."""
    return (match[1] or match[2]) if (match := _HOST.fullmatch(host.lower())) else None


def _check_encoding(query: bytes) -> None:
    """A query in GBK would otherwise be searched for as other characters, and find nothing."""
    try:
        unquote_to_bytes(query).decode()
    except UnicodeError:
        raise Refusal(400, "bad_input", "the address's parameters must be in UTF-8") from None


class Perimeter:
    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app, self._site = app, site
        self._headers = _HEADERS + [(b"strict-transport-security", b"max-age=31536000")] * site.secure

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, began, status = Request(scope), perf_counter(), 0

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                await audit_written(request)
                status = message["status"]
                caching = b"no-cache" if scope["path"].startswith("/static/") else b"no-store"
                message["headers"] = [*message.get("headers", ()), *self._headers, (b"cache-control", caching)]
            await send(message)

        try:
            self._check_sender(request)
            _check_encoding(scope["query_string"])
            await (self._link_followed(request) or self._app)(scope, self._bounded(request, receive), send_with_headers)
        except Exception as error:
            # Even an error may tell of a record, so it too waits for the audit.
            failure = error
            try:
                await audit_written(request)
            except Exception as unaudited:
                failure = unaudited
            response = failure_response(request, failure)
            if not status:
                await response(scope, receive, send_with_headers)
        # The route's pattern is logged, as the address itself may hold a query, an id or a token.
        route = getattr(scope.get("route"), "path", "-")
        log.info("%s %s %d %.0f ms", scope["method"], route, status, (perf_counter() - began) * 1000)
        return None

    def _check_sender(self, request: Request) -> None:
        headers = request.headers
        if host_name(host := headers.get("host", "")) not in self._site.hosts:
            raise Refusal(400, "wrong_host", "this server does not go by that name; see `yisou serve --name`")
        if request.method not in SAFE_METHODS:
            if fetched_from := headers.get("sec-fetch-site"):
                own = fetched_from in ("same-origin", "none")
            else:
                own = headers.get("origin", f"//{host}").partition("//")[2].lower() == host.lower()
            if not own:
                raise Refusal(403, "csrf", "a request from another site's page is refused")

    def _link_followed(self, request: Request) -> ASGIApp | None:
        """The printed link's token moves into a cookie, and so out of the address bar."""
        path, token = request.scope["path"], self._site.token
        if token and request.method == "GET" and not path.startswith("/api/"):
            if same_secret(request.query_params.get("token"), token):
                return enter(self._site, token, without_token(request))
        return None

    def _bounded(self, request: Request, receive: Receive) -> Receive:
        request.scope["upload"] = upload = request.scope["path"] == UPLOADS
        room = largest = self._site.library.accounts.settings().upload_megabytes << 20 if upload else LARGEST_BODY

        def too_large() -> Refusal:
            return Refusal(413, "too_large", f"the request's body is larger than {largest >> 20} MB")

        async def receive_bounded() -> Message:
            nonlocal room
            message = await receive()
            if (room := room - len(message.get("body", b""))) < 0:
                raise too_large()
            return message

        if (declared := request.headers.get("content-length", "")).isdecimal() and float(declared) > largest:
            raise too_large()
        return receive_bounded
