"""Running the server, and refusing to run it where that would be unsafe."""

import ipaddress
import os
import socket
import ssl
import stat
import threading
import webbrowser
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, cast
from urllib.parse import quote_from_bytes

import h11
import uvicorn
from fastapi import FastAPI
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware
from uvicorn.protocols.http.h11_impl import H11Protocol

from yisou.access.keys import new_secret
from yisou.errors import FolderError, InputError
from yisou.library import Library
from yisou.web.app import create_app
from yisou.web.failures import failure_response
from yisou.web.perimeter import host_name
from yisou.web.refusals import Refusal
from yisou.web.site import LOOPBACK_NAMES

Network = ipaddress.IPv4Network | ipaddress.IPv6Network


def serve(
    library: Library,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    names: Sequence[str] = (),
    certificate: Path | None = None,
    key: Path | None = None,
    proxies: Sequence[str] = (),
    open_browser: bool = False,
    announce: Callable[[str], object] = lambda link: print(f"Serving at {link}", flush=True),
) -> None:
    """Serves until it is interrupted. `announce` gets the link to open. Port 0 takes any free port.

    `names` are those that users call the server by. `proxies` are the addresses of proxies that provide TLS.
    """
    # A name other than its own means that something else passes requests on to it.
    private = _is_loopback(host) and not proxies and all(_is_loopback(host_name(each) or "") for each in names)
    if key and not certificate:
        raise InputError("--key goes with --certificate")
    if bad := next((name for name in names if not host_name(name)), None):
        raise InputError(f"--name takes a host's name alone, such as yisou.example.org, not {bad!r}")
    if not private:
        _check_exposure(library, host, names, tls=bool(certificate or proxies))
    token = new_secret() if private else None
    hosts = {*LOOPBACK_NAMES, host.lower(), *filter(None, map(host_name, names))} - {"0.0.0.0", "::"}
    app = create_app(library, token=token, hosts=hosts, secure=bool(certificate or proxies))
    config = uvicorn.Config(
        _behind(list(map(_network, proxies)), app) if proxies else app,
        ssl_certfile=certificate,
        ssl_keyfile=key,
        proxy_headers=False,
        # Its access log would hold queries and tokens.
        access_log=False,
        log_level="warning",
        server_header=False,
        http=_Http,
        ws="none",
        timeout_graceful_shutdown=10,
    )
    try:
        config.load()
    except (ssl.SSLError, OSError) as error:
        raise InputError(f"{certificate} and its key cannot be read as PEM files: {error}") from None
    _make_private(library)
    with _listen(host, port) as listener:
        name = names[0] if names else f"[{host}]" if ":" in host else host
        place = name if proxies else f"{name}:{listener.getsockname()[1]}"
        link = f"{'https' if certificate or proxies else 'http'}://{place}/" + (f"?token={token}" if token else "")
        announce(link)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
        # Spelling out the lexicon takes seconds, which the first keystroke in the search box should not wait for.
        threading.Thread(target=library.search_concepts, args=("fr",), daemon=True).start()
        uvicorn.Server(config).run([listener])


class _Http(H11Protocol):
    """curl sends the Chinese of an address as it was typed, which h11 would refuse."""

    def data_received(self, data: bytes) -> None:
        if self.conn.their_state is h11.IDLE:
            line, end, rest = data.partition(b"\n")
            data = quote_from_bytes(line, safe=bytes(range(128))).encode() + end + rest
        super().data_received(data)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _check_exposure(library: Library, host: str, names: Sequence[str], tls: bool) -> None:
    if not (library.path.is_dir() and any(account.active for account in library.accounts.all())):
        raise InputError("serving other machines needs accounts; add one with `yisou accounts add`")
    if not tls:
        raise InputError("serving other machines needs TLS; give --certificate and --key, or declare a --proxy")
    if not names and (host in ("", "0.0.0.0", "::") or _is_loopback(host)):
        raise InputError("give --name, the host name that users will type")


def _behind(proxies: list[Network], app: FastAPI) -> ASGIApp:
    """Whoever went round the proxy would be sending passwords and records without TLS."""
    forwarded: Any = ProxyHeadersMiddleware(cast(Any, app), list(map(str, proxies)))

    async def only_from_proxies(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and not any(ipaddress.ip_address(scope["client"][0]) in each for each in proxies):
            refusal = Refusal(400, "wrong_host", "this server answers only its proxy; see `yisou serve --proxy`")
            await failure_response(Request({**scope, "app": app}), refusal)(scope, receive, send)
        else:
            await forwarded(scope, receive, send)

    return only_from_proxies


def _network(proxy: str) -> Network:
    try:
        return ipaddress.ip_network(proxy)
    except ValueError:
        raise InputError(f"--proxy takes an IP address or a network, not {proxy!r}") from None


def _make_private(library: Library) -> None:
    library.accounts.settings()
    if os.name == "posix" and (mode := stat.S_IMODE(library.path.stat().st_mode)) & 0o077:
        try:
            library.path.chmod(mode & ~0o077)
        except OSError:
            raise FolderError(f"others can enter {library.path}; have its owner run chmod 700 on it") from None


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {host} port {port}: {error.strerror}; see --host and --port") from None
    # Connections inherit it. Without it, a body waits for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
