"""`yisou accounts`, `tokens`, `settings` and `audit`. Each change is audited as the owner's."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from typing import Annotated, Any, cast

import msgspec
import typer

from yisou.access.audit import AuditEntry, AuditFilter
from yisou.access.keys import TOKEN_DAYS
from yisou.access.roles import OWNER, Account, Role
from yisou.cli.options import AsJson, Data, open_library
from yisou.cli.output import plain, print_json
from yisou.errors import FolderError, InputError
from yisou.library import Library

app = typer.Typer()
accounts = typer.Typer(no_args_is_help=True, help="Who may sign in to `yisou serve`, and what they see.")
tokens = typer.Typer(no_args_is_help=True, help="API tokens, for programs.")
app.add_typer(accounts, name="accounts")
app.add_typer(tokens, name="tokens")

Name = Annotated[str, typer.Argument(metavar="NAME")]
_ROLE = typer.Option("--role", help="administrator, clinician or researcher.")
Departments = Annotated[list[str] | None, typer.Option("--department", help="One whose records it sees. Repeat it.")]
AllDepartments = Annotated[bool, typer.Option("--all-departments", help="It sees every department's records.")]
Expires = Annotated[str | None, typer.Option("--expires", metavar="DATE", help="Its last day, or never.")]
Day = Annotated[str | None, typer.Option(metavar="DATE", help="That day is included.")]


@accounts.command("add")
def add_account(
    context: typer.Context,
    name: Name,
    role: Annotated[str, _ROLE],
    departments: Departments = None,
    every: AllDepartments = False,
    expires: Expires = None,
    no_password: Annotated[bool, typer.Option("--no-password", help="It is used through tokens alone.")] = False,
    data: Data = None,
) -> None:
    """Add an account. The password is asked for, or read from standard input."""
    fields, password = _fields(departments, every, expires), None if no_password else _password()
    with _audited(open_library(context, data), "add-account", name=name, role=role, **fields) as library:
        account = library.accounts.add(name, cast(Role, role), password, **fields)
    typer.echo(f"Added {_line(account)}")


@accounts.command("change")
def change_account(
    context: typer.Context,
    name: Name,
    role: Annotated[str | None, _ROLE] = None,
    departments: Departments = None,
    every: AllDepartments = False,
    expires: Expires = None,
    disabled: Annotated[bool | None, typer.Option("--disable/--enable", help="Close or reopen it.")] = None,
    password: Annotated[bool, typer.Option("--password", help="Ask for a new password.")] = False,
    data: Data = None,
) -> None:
    """Change an account. A running server obeys from the account's next request."""
    given = {field: value for field, value in (("role", role), ("disabled", disabled)) if value is not None}
    if not (fields := _fields(departments, every, expires) | given) and not password:
        raise InputError("say what to change; see --help")
    library, typed = _existing(context, data), _password() if password else None
    with _audited(library, "change-account", name=name, new_password=password, **fields):
        account = library.accounts.change(name, typed, **fields)
    typer.echo(f"Changed {_line(account)}")


@accounts.command("remove")
def remove_account(context: typer.Context, name: Name, data: Data = None) -> None:
    """Remove an account, with its sessions, tokens and saved queries."""
    with _audited(_existing(context, data), "remove-account", name=name) as library:
        library.remove_account(name)
    typer.echo(f"Removed {plain(name)}.")


@accounts.command("list")
def list_accounts(context: typer.Context, as_json: AsJson = False, data: Data = None) -> None:
    """List the accounts."""
    _show(((each, _line(each)) for each in _existing(context, data).accounts.all()), as_json, "There are no accounts.")


@tokens.command("add")
def add_token(
    context: typer.Context,
    account: Annotated[str, typer.Argument(metavar="ACCOUNT")],
    label: Annotated[str, typer.Option("--label", help="What it is for.")] = "",
    days: Annotated[int, typer.Option("--days", help="How long it lasts.")] = TOKEN_DAYS,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Print a new token, which has the account's role and limits. It is never shown again."""
    with _audited(_existing(context, data), "add-token", account=account, label=label, days=days) as library:
        token = library.keys.add_token(account, label, days)
    _show([(token, token.secret)], as_json)


@tokens.command("revoke")
def revoke_token(
    context: typer.Context, token: Annotated[str, typer.Argument(metavar="ID")], data: Data = None
) -> None:
    """End a token, given by the id that `list` shows."""
    library = _existing(context, data)
    if token not in (each.id for each in library.keys.tokens()):
        # It may be the secret, which is neither echoed nor audited.
        raise InputError("no token has this id; see `yisou tokens list`")
    with _audited(library, "revoke-token", id=token):
        library.keys.revoke_token(token)
    typer.echo("Revoked.")


@tokens.command("list")
def list_tokens(context: typer.Context, as_json: AsJson = False, data: Data = None) -> None:
    """List the tokens, without their secrets."""
    listed = _existing(context, data).keys.tokens()
    lines = (f"{each.id}  {each.account}  until {each.expires:%Y-%m-%d}  {each.label}" for each in listed)
    _show(zip(listed, lines, strict=True), as_json, "There are no tokens.")


@app.command()
def settings(
    context: typer.Context,
    changes: Annotated[list[str] | None, typer.Argument(metavar="[NAME=VALUE]...")] = None,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Show or change the settings of access."""
    library = _existing(context, data)
    if wanted := {name.replace("-", "_"): value for name, _, value in (each.partition("=") for each in changes or ())}:
        with _audited(library, "change-settings", **wanted):
            library.accounts.change_settings(wanted)
    now = msgspec.structs.asdict(library.accounts.settings())
    if as_json:
        print_json(now)
    else:
        typer.echo("\n".join(f"{name}={str(value).lower()}" for name, value in now.items()))


@app.command()
def audit(
    context: typer.Context,
    account: Annotated[str | None, typer.Option("--account", help="Only this account's.")] = None,
    action: Annotated[str | None, typer.Option("--action", help="Such as search, view or sign-in.")] = None,
    text: Annotated[str | None, typer.Option("--text", help="Found in the details, such as a record's id.")] = None,
    since: Day = None,
    until: Day = None,
    limit: Annotated[int, typer.Option("--limit", min=0, max=10**9, help="How many entries to show.")] = 50,
    every: Annotated[bool, typer.Option("--all", help="Show every entry.")] = False,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Show who did what through `yisou serve`, the newest first."""
    wanted = AuditFilter(account, action, text, _day(since), _day(until))
    entries = _existing(context, data).audit.entries(wanted, None if every else limit)
    _show(((each, _entry_line(each)) for each in entries), as_json, "There are no entries.")


def _existing(context: typer.Context, data: Data) -> Library:
    if not (library := open_library(context, data)).path.is_dir():
        raise FolderError(f"there is no data folder at {library.path}")
    return library


@contextmanager
def _audited(library: Library, action: str, /, **details: object) -> Iterator[Library]:
    """The change is kept only if its entry is written, and one that is refused leaves none."""
    with library.accounts.all_or_nothing():
        yield library
        library.audit.write(OWNER, action, details)


def _fields(departments: list[str] | None, every: bool, expires: str | None) -> dict[str, Any]:
    if departments and every:
        raise InputError("give either --department or --all-departments")
    fields: dict[str, Any] = {}
    if departments or every:
        fields["departments"] = tuple(departments) if departments else None
    if expires is not None:
        fields["expires"] = None if expires == "never" else _day(expires)
    return fields


def _day(text: str | None) -> date | None:
    try:
        return None if text is None else date.fromisoformat(text)
    except ValueError:
        raise InputError(f"{text!r} is not a date such as 2030-12-31") from None


def _password() -> str:
    """Never an option, which other users of the machine could read."""
    try:
        if sys.stdin.isatty():
            return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True))
        # Where the locale lets bad bytes through, they would be hashed as question marks.
        return sys.stdin.readline().rstrip("\r\n").encode().decode()
    except UnicodeError:
        raise InputError("the password is not valid text; check the terminal's encoding") from None


def _line(account: Account) -> str:
    departments = "、".join(account.departments or ["all departments"])
    state = "disabled" if account.disabled else f"until {account.expires}" if account.expires else ""
    return plain(f"{account.name}  {account.role}  {departments}  {state}".rstrip())


def _entry_line(entry: AuditEntry) -> str:
    details = " ".join(f"{name}={msgspec.json.encode(value).decode()}" for name, value in entry.details.items())
    action = f"{entry.action} (refused)" if entry.refused else entry.action
    return f"{entry.time:%Y-%m-%d %H:%M:%S}  {entry.account}  {entry.address or '-'}  {action}  {details}"


def _show(values_and_lines: Iterable[tuple[object, str]], as_json: bool, if_none: str = "") -> None:
    value = None
    for value, line in values_and_lines:
        if as_json:
            print_json(value)
        else:
            typer.echo(plain(line).rstrip())
    if value is None and not as_json:
        typer.echo(if_none)
