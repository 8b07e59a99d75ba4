"""Signing in and out. `login.html` gets `csrf` and `next` for its form, `name`, and `error`: a code or None."""

import re
from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Form
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from yisou.access.keys import new_secret
from yisou.access.roles import PUBLIC, Account
from yisou.web.guard import Permission, Visit, csrf_token, needs, same_secret
from yisou.web.refusals import Refusal
from yisou.web.rendering import render
from yisou.web.site import Site, address_of, site_of

router = APIRouter(include_in_schema=False)
Field = Annotated[str, Form()]
# A browser reads // and /\ as the start of another site's address, and skips tabs and line ends.
_OWN_PATH = re.compile(r"/(?![/\\])[^\x00-\x1f]*")


@router.get("/login")
def login_page(request: Request, next: str = "/") -> Response:
    return _form(request, next)


@router.post("/login")
async def login(
    request: Request, name: Field = "", password: Field = "", csrf: Field = "", next: Field = "/"
) -> Response:
    site, name = site_of(request), name.strip()
    if not (cookie := request.cookies.get(f"{site.cookie}-form")) or not same_secret(csrf, csrf_token(cookie)):
        return _form(request, next, name, Refusal(403, "csrf", "the form is out of date; try again"))
    try:
        account = await check_password(request, name, password)
    except Refusal as refusal:
        return _form(request, next, name, refusal)
    return enter(site, await to_thread.run_sync(site.library.keys.begin_session, account.name), next)


@router.post("/logout")
def logout(request: Request, visit: Annotated[Visit, needs(Permission.BROWSE, "sign-out")]) -> Response:
    site, response = site_of(request), RedirectResponse("/login", 303)
    site.library.keys.end_session(request.cookies.get(site.cookie, ""))
    visit.audit("sign-out")
    response.delete_cookie(site.cookie, secure=site.secure, httponly=True)
    return response


async def check_password(request: Request, name: str, password: str, action: str = "sign-in") -> Account:
    """Throttled, and audited whether it is right or wrong."""
    site, address = site_of(request), address_of(request)
    if wait := site.throttle.attempt(name, address):
        raise Refusal(429, "throttled", f"too many wrong passwords; wait {wait} seconds", {"Retry-After": str(wait)})

    def verify() -> Account | None:
        if account := site.library.accounts.verify(name, password):
            site.library.audit.write(account, action, {}, address)
        else:
            # What is no account's name may be a password, typed into the wrong box.
            known = next((each for each in site.library.accounts.all() if each.name.lower() == name.lower()), PUBLIC)
            site.library.audit.write(known, action, {}, address, refused=True)
        return account

    if not (account := await to_thread.run_sync(verify, limiter=site.hashing)):
        raise Refusal(403, "wrong_password", "the name or password is wrong, or the account is closed")
    site.throttle.succeeded(name, address)
    return account


def enter(site: Site, secret: str, wanted: str) -> Response:
    response = RedirectResponse(wanted if _OWN_PATH.fullmatch(wanted) else "/", 303)
    response.set_cookie(site.cookie, secret, secure=site.secure, httponly=True, samesite="lax")
    return response


def _form(request: Request, wanted: str, name: str = "", refusal: Refusal | None = None) -> Response:
    site = site_of(request)
    cookie = request.cookies.get(f"{site.cookie}-form") or new_secret()
    status, error = (refusal.status_code, refusal.code) if refusal else (200, None)
    response = render(request, "login.html", status, csrf=csrf_token(cookie), next=wanted, name=name, error=error)
    response.headers.update((refusal and refusal.headers) or {})
    response.set_cookie(f"{site.cookie}-form", cookie, secure=site.secure, httponly=True, samesite="lax")
    return response
