"""The administrator's pages, and every account's own."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter
from pydantic import BeforeValidator
from starlette.requests import Request
from starlette.responses import Response

from yisou.access.accounts import SHORTEST_PASSWORD
from yisou.access.audit import AuditFilter
from yisou.documents import COLLECTIONS, Collection
from yisou.documents.columns import FIELDS
from yisou.documents.formats import SUFFIXES
from yisou.feedback.events import SIGNALS
from yisou.web.guard import Permission, Visit, needs
from yisou.web.pages.page import Page, PageNumber
from yisou.web.rendering import render

router = APIRouter()
Day = Annotated[date | None, BeforeValidator(lambda typed: typed or None)]
_ENTRIES_SHOWN = 50


@router.get("/admin")
def importing(request: Request, visit: Annotated[Visit, needs(Permission.ADMINISTER, "view-data")]) -> Response:
    counts = {collection: visit.library.count(collection) for collection in COLLECTIONS}
    return render(request, "admin/import.html", counts=counts, fields=FIELDS, suffixes=SUFFIXES)


@router.get("/admin/dictionary")
def dictionary(
    request: Request,
    visit: Annotated[Visit, needs(Permission.ADMINISTER, "view-dictionary")],
    q: str = "",
    suggest: bool = False,
) -> Response:
    library = visit.library
    shown = Page(request, "admin/dictionary.html", q=q, sources=library.concept_sources())
    with shown.answering():
        if q.strip():
            shown.show(concepts=[library.concept(each.id) for each in library.search_concepts(q)])
        if suggest:
            shown.show(suggestions=library.suggest_concepts())
    return shown.response()


@router.get("/admin/accounts")
def accounts(request: Request, visit: Annotated[Visit, needs(Permission.ADMINISTER, "view-accounts")]) -> Response:
    return render(
        request,
        "admin/accounts.html",
        accounts=visit.library.accounts.all(),
        tokens=visit.library.keys.tokens(),
        settings=visit.library.accounts.settings(),
        shortest=SHORTEST_PASSWORD,
    )


@router.get("/admin/audit")
def audit(
    request: Request,
    visit: Annotated[Visit, needs(Permission.ADMINISTER, "view-audit")],
    account: str = "",
    action: str = "",
    text: str = "",
    since: Day = None,
    until: Day = None,
    page: PageNumber = 1,
) -> Response:
    log, wanted = visit.library.audit, AuditFilter(account, action, text, since, until)
    return render(
        request,
        "admin/audit.html",
        asked={"account": account, "action": action, "text": text, "since": since or "", "until": until or ""},
        total=log.count(wanted),
        entries=list(log.entries(wanted, _ENTRIES_SHOWN, (page - 1) * _ENTRIES_SHOWN)),
        page=page,
        page_size=_ENTRIES_SHOWN,
    )


@router.get("/admin/feedback")
def feedback(
    request: Request,
    visit: Annotated[Visit, needs(Permission.ADMINISTER, "view-feedback")],
    collection: Collection = "records",
) -> Response:
    report = visit.library.feedback_report(collection) if visit.library.has_feedback(collection) else None
    return render(request, "admin/feedback.html", collection=collection, report=report, signals=SIGNALS)


@router.get("/account")
def own_account(request: Request, visit: Annotated[Visit, needs(Permission.BROWSE, "me")]) -> Response:
    return render(request, "account.html", shortest=SHORTEST_PASSWORD)
