"""The one way in. Every route declares what it needs, and gets a `Visit`:

    @router.get("/records/{id:path}")
    def record(request: Request, id: str, visit: Annotated[Visit, needs(Permission.READ, "view")]) -> Response:
        return render(request, "record.html", record=visit.library.get("records", id))

A use of a permission in `AUDITED` is written to the audit log, with the request's parameters, before anything
is changed or sent. If that fails, so does the request. A request that is not a GET and rests on the session cookie must
carry `visit.csrf`, in the header `X-CSRF-Token` or the form field `csrf`.
"""

import asyncio
import hashlib
import hmac
from dataclasses import dataclass
from typing import Any

import msgspec
from fastapi import Depends
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from yisou.access.keys import Kind
from yisou.access.roles import AUDITED, OWNER, PUBLIC, Account, Permission
from yisou.library import Library
from yisou.library.admitting import OwnQueries
from yisou.web.refusals import Refusal
from yisou.web.site import Site, address_of, site_of

__all__ = ["Guard", "Permission", "Visit", "audit_written", "body_fields", "csrf_token", "needs", "same_secret"]

SAFE_METHODS = ("GET", "HEAD")
_NEVER_AUDITED = ("csrf", "token", "password", "old_password", "documents")
_LONGEST_AUDITED = 2000


@dataclass(frozen=True, slots=True)
class Visit:
    account: Account
    """Its `name`, `role`, `departments`, `masked` and `may(permission)`."""
    library: Library
    """Already limited to what the account may see."""
    csrf: str
    address: str

    @property
    def user(self) -> str | None:
        """For the library's `user` arguments. The public has none, or one visitor's taste would rank for them all."""
        return None if self.account is PUBLIC else self.account.name

    @property
    def saved(self) -> OwnQueries:
        """Use this, not the library's own methods, which show every account's saved queries."""
        return self.library.queries_of(self.account)

    def audit(self, action: str, **details: object) -> None:
        """A further entry, for what the request's parameters do not show. It raises if it cannot be written."""
        self.library.audit.write(self.account, action, details, self.address)


def needs(permission: Permission, action: str) -> Any:
    """`action` names the route in the audit log, such as `search` or `view`."""
    return Depends(Guard(permission, action))


@dataclass(frozen=True)
class Guard:
    permission: Permission
    action: str

    async def __call__(self, request: Request) -> Visit:
        site = site_of(request)
        account, cookie = await _identify(site, request)
        if account is PUBLIC:
            self._admit_public(site, address_of(request))
        visit = Visit(account, site.library.seen_by(account), cookie and csrf_token(cookie), address_of(request))
        request.state.visit = visit
        if cookie and request.method not in SAFE_METHODS:
            sent = request.headers.get("x-csrf-token") or (await body_fields(request) or {}).get("csrf")
            if not same_secret(sent, visit.csrf):
                raise Refusal(403, "csrf", "the CSRF token is missing or out of date; load the page again")
        refused = not account.may(self.permission)
        if refused or self.permission in AUDITED:
            details = await _asked(request)
            if account.masked and (real := site.library.real_ids(details.values())):
                details["real_ids"] = real
            entry = site.library.audit.submit(account, self.action, details, visit.address, refused=refused)
            request.scope["audit"] = entry
            # A read changes nothing, so it runs while the disk is busy. The perimeter holds back its answer.
            if not (self.permission is Permission.READ and request.method in SAFE_METHODS):
                await audit_written(request)
        if refused:
            raise Refusal(403, "forbidden", f"a {account.role} does not have the permission {self.permission}")
        return visit

    def _admit_public(self, site: Site, address: str) -> None:
        if not (PUBLIC.may(self.permission) and (settings := site.library.accounts.settings()).public_doctors):
            message = "sign in, open the link that `yisou serve` printed, or send an API token"
            raise Refusal(401, "not_signed_in", message, {"WWW-Authenticate": "Bearer"})
        if wait := site.public_quota.attempt(address, settings.public_requests_per_minute):
            message = f"too many requests from this address; wait {wait} seconds, or in an emergency call 120"
            raise Refusal(429, "throttled", message, {"Retry-After": str(wait)})


async def audit_written(request: Request) -> None:
    """Waits until the request's entry is on the disk, or raises."""
    if entry := request.scope.pop("audit", None):
        if not entry.done():
            await asyncio.wrap_future(entry)
        entry.result()


def csrf_token(cookie: str) -> str:
    return hmac.new(cookie.encode(errors="replace"), b"csrf", hashlib.sha256).hexdigest()


def same_secret(sent: object, secret: str | None) -> bool:
    return bool(
        secret and isinstance(sent, str) and hmac.compare_digest(sent.encode(errors="replace"), secret.encode())
    )


async def _identify(site: Site, request: Request) -> tuple[Account, str]:
    """The account, and the cookie if that is what showed it."""
    kind: Kind
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        kind, secret, cookie = "token", secret.strip(), ""
    elif same_secret(request.query_params.get("token"), site.token):
        return OWNER, ""
    else:
        kind, secret = "session", (cookie := request.cookies.get(site.cookie, ""))
    if same_secret(secret, site.token):
        return OWNER, cookie
    if not secret or not (holder := site.library.keys.holder(kind, secret)):
        return PUBLIC, ""
    if holder.unnoted:
        await run_in_threadpool(site.library.keys.note_use, holder.key_id)
    return holder.account, cookie


async def body_fields(request: Request) -> dict[str, Any] | None:
    """Those of a form or a JSON object, else None. Routes read the body through this too, so it is what is audited."""
    if request.method in SAFE_METHODS or request.scope.get("upload"):
        return None
    if not hasattr(request.state, "fields"):
        if request.headers.get("content-type", "").lower().startswith(("application/x-www-form", "multipart/")):
            fields = {name: value for name, value in (await request.form()).items() if isinstance(value, str)}
        else:
            try:
                fields = msgspec.json.decode(await request.body(), type=dict)
            except (ValueError, RecursionError):
                return None
        request.state.fields = fields
    return dict(request.state.fields)


async def _asked(request: Request) -> dict[str, object]:
    """A name that is given twice keeps both values, so that neither can hide the other."""
    values: dict[str, list[object]] = {}
    body = await body_fields(request) or {}
    for name, value in (*request.path_params.items(), *request.query_params.multi_items(), *body.items()):
        if name not in _NEVER_AUDITED:
            values.setdefault(name, []).append(value[:_LONGEST_AUDITED] if isinstance(value, str) else value)
    return {name: each[0] if len(each) == 1 else each for name, each in values.items()}
