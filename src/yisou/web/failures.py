"""A failure is answered with JSON under /api, and with `error.html` elsewhere."""

from urllib.parse import quote, urlencode

import msgspec
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from yisou.web.refusals import Failed, Failure, as_refusal
from yisou.web.rendering import render
from yisou.web.site import site_of


def without_token(request: Request) -> str:
    """The request's path and query."""
    query = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
    return f"{quote(request.scope['path'])}?{query}".removesuffix("?")


def failure_response(request: Request, error: Exception) -> Response:
    """`error.html` gets `status`, `code` and `message`."""
    refusal, path = as_refusal(error), request.scope["path"]
    status, said = refusal.status_code, site_of(request).uploads.without_paths(refusal.detail)
    message = said.encode(errors="replace").decode()
    if path.startswith("/api/") or refusal.code == "wrong_host":
        body = msgspec.json.encode(Failed(Failure(refusal.code, message)))
        return Response(body, status, refusal.headers, "application/json")
    if status == 401 and site_of(request).library.accounts.all():
        wanted = without_token(request) if request.method == "GET" else "/"
        return RedirectResponse(f"/login?{urlencode({'next': wanted})}", 303)
    response = render(request, "error.html", status, code=refusal.code, message=message)
    response.headers.update(refusal.headers or {})
    return response
