"""The web application."""

import mimetypes
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, closing
from pathlib import Path

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles

from yisou.library import Library
from yisou.web import api, pages, signing_in
from yisou.web.failures import failure_response
from yisou.web.perimeter import Perimeter
from yisou.web.site import LOOPBACK_NAMES, Site


def create_app(
    library: Library, *, token: str | None = None, hosts: Iterable[str] = LOOPBACK_NAMES, secure: bool = False
) -> FastAPI:
    """The pages and the API over an open library, which the caller closes.

    Whoever has `token` is the owner, an administrator: `/?token=…` signs a browser in, and `Authorization: Bearer …`
    a program. `hosts` are the names that a request may call the server by. `secure` says that it is reached over TLS.
    """
    site = Site(library, token, frozenset(hosts), secure)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        site.uploads.sweep()
        with closing(site):
            yield

    app = FastAPI(
        openapi_url=None,
        redirect_slashes=False,
        lifespan=lifespan,
        # Its traces would hold queries and the messages of errors.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.site = site
    for router in (*api.routers, signing_in.router):
        app.include_router(router)
    app.include_router(pages.router, include_in_schema=False)
    # Windows takes these from its registry, where .js may be plain text, which a browser refuses to run.
    for suffix, media_type in ((".js", "text/javascript"), (".css", "text/css"), (".svg", "image/svg+xml")):
        mimetypes.add_type(media_type, suffix)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")), "static")
    for kind in (HTTPException, RequestValidationError):
        app.add_exception_handler(kind, failure_response)
    app.add_middleware(Perimeter, site=site)
    return app
