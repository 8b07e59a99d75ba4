"""Accounts, API tokens, the settings and the audit log."""

import datetime
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import asdict
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from yisou.access.accounts import LONGEST_PASSWORD, SHORTEST_PASSWORD
from yisou.access.audit import AuditEntry, AuditFilter
from yisou.access.keys import MOST_TOKEN_DAYS, TOKEN_DAYS, NewToken, Token
from yisou.access.roles import PERMISSIONS, Account, Permission
from yisou.access.settings import Settings
from yisou.web.api.routes import Body, Limit, Offset, Page, Routes, page_of
from yisou.web.guard import Visit, body_fields, needs
from yisou.web.refusals import or_not_found
from yisou.web.signing_in import check_password

route = Routes("Access")
StaffRole = Literal["administrator", "clinician", "researcher"]
Password = Annotated[str, Meta(min_length=SHORTEST_PASSWORD, max_length=LONGEST_PASSWORD)]


class Me(Struct, frozen=True):
    account: Account
    permissions: list[Permission]


class PasswordChange(Body, frozen=True):
    old_password: str
    password: Password


class NewAccount(Body, frozen=True):
    """`departments` must be given for a clinician, and null is every department. No `password` is tokens only."""

    name: str
    role: StaffRole
    password: Password | None = None
    departments: tuple[str, ...] | UnsetType | None = UNSET
    expires: datetime.date | None = None


class AccountChange(Body, frozen=True):
    role: StaffRole | UnsetType = UNSET
    password: Password | UnsetType = UNSET
    departments: tuple[str, ...] | UnsetType | None = UNSET
    expires: datetime.date | UnsetType | None = UNSET
    disabled: bool | UnsetType = UNSET


class TokenWanted(Body, frozen=True):
    account: str
    label: str = ""
    days: Annotated[int, Meta(ge=1, le=MOST_TOKEN_DAYS)] = TOKEN_DAYS


def _given(body: Body) -> dict[str, Any]:
    return {name: value for name, value in asdict(body).items() if value is not UNSET}


@route("GET", "/me")
def me(visit: Annotated[Visit, needs(Permission.BROWSE, "me")]) -> Me:
    """The account that made this request, and what it may do."""
    return Me(visit.account, sorted(PERMISSIONS[visit.account.role]))


@route("PUT", "/me/password")
async def change_password(
    request: Request, visit: Annotated[Visit, needs(Permission.BROWSE, "change-password")], body: PasswordChange
) -> None:
    """Changes the account's own password, and ends its sessions."""
    await check_password(request, visit.account.name, body.old_password, "change-password")
    await run_in_threadpool(visit.library.accounts.change, visit.account.name, body.password)


@route("GET", "/accounts")
def list_accounts(
    visit: Annotated[Visit, needs(Permission.ADMINISTER, "view-accounts")], limit: Limit = 100, offset: Offset = 0
) -> Page[Account]:
    """In order of name."""
    return page_of(visit.library.accounts.all(), limit, offset)


@route("POST", "/accounts", 201)
def add_account(visit: Annotated[Visit, needs(Permission.ADMINISTER, "add-account")], body: NewAccount) -> Account:
    """Adds an account."""
    return visit.library.accounts.add(**_given(body))


@route("PATCH", "/accounts/{name}")
def change_account(
    visit: Annotated[Visit, needs(Permission.ADMINISTER, "change-account")], name: str, body: AccountChange
) -> Account:
    """Sets the fields that are given. They hold from the account's next request."""
    with or_not_found():
        visit.library.accounts.get(name)
    return visit.library.accounts.change(name, **_given(body))


@route("DELETE", "/accounts/{name}")
def remove_account(visit: Annotated[Visit, needs(Permission.ADMINISTER, "remove-account")], name: str) -> None:
    """Removes an account, with its sessions, tokens and saved queries."""
    with or_not_found():
        visit.library.remove_account(name)


@route("GET", "/tokens")
def list_tokens(
    visit: Annotated[Visit, needs(Permission.ADMINISTER, "view-tokens")], limit: Limit = 100, offset: Offset = 0
) -> Page[Token]:
    """The API tokens, without their secrets."""
    return page_of(visit.library.keys.tokens(), limit, offset)


@route("POST", "/tokens", 201)
def add_token(visit: Annotated[Visit, needs(Permission.ADMINISTER, "add-token")], body: TokenWanted) -> NewToken:
    """Makes an API token with an account's role and limits. Its secret is shown this once."""
    return visit.library.keys.add_token(body.account, body.label, body.days)


@route("DELETE", "/tokens/{id}")
def revoke_token(visit: Annotated[Visit, needs(Permission.ADMINISTER, "revoke-token")], id: str) -> None:
    """The token stops working at once."""
    with or_not_found():
        visit.library.keys.revoke_token(id)


@route("GET", "/settings")
def get_settings(visit: Annotated[Visit, needs(Permission.ADMINISTER, "view-settings")]) -> Settings:
    """The settings of access."""
    return visit.library.accounts.settings()


@route("PATCH", "/settings")
async def change_settings(
    request: Request, visit: Annotated[Visit, needs(Permission.ADMINISTER, "change-settings")], body: Settings
) -> Settings:
    """Sets the settings that are given, and keeps the others."""
    return await run_in_threadpool(visit.library.accounts.change_settings, await body_fields(request) or {})


@route("GET", "/audit")
def audit_log(
    visit: Annotated[Visit, needs(Permission.ADMINISTER, "view-audit")],
    account: str | None = None,
    action: str | None = None,
    text: str | None = None,
    since: datetime.date | None = None,
    until: datetime.date | None = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Page[AuditEntry]:
    """Who did what, the newest first. `text` is looked for in the details, such as a record's id."""
    log, wanted = visit.library.audit, AuditFilter(account, action, text, since, until)
    return Page(log.count(wanted), list(log.entries(wanted, limit, offset)))
