"""The cohort page."""

from typing import Annotated, get_args

from fastapi import APIRouter
from starlette.requests import Request
from starlette.responses import Response

from yisou.library.cohort.results import By
from yisou.library.reviewing import Verdict
from yisou.query.cohort_reading import CohortReader
from yisou.web.guard import Permission, Visit, needs
from yisou.web.pages.charts import columns
from yisou.web.pages.chips import chips_of
from yisou.web.pages.page import PAGE_SIZE, Page, PageNumber

router = APIRouter()


@router.get("/cohort")
def cohort(
    request: Request,
    visit: Annotated[Visit, needs(Permission.READ, "cohort")],
    q: str = "",
    by: By = "patient",
    page: PageNumber = 1,
) -> Response:
    library = visit.library
    shown = Page(request, "cohort.html", q=q, by=by, page=page, saved=visit.saved.all())
    if q.strip():
        with shown.answering():
            found = library.cohort(q, by, limit=PAGE_SIZE, offset=(page - 1) * PAGE_SIZE, breakdowns=True)
            assert found.breakdowns
            shown.show(
                cohort=found,
                chips=chips_of(q, CohortReader(library.knowledge.query_analyser)),
                ages=columns(found.breakdowns.age, step=10),
                years=columns(found.breakdowns.year, step=1),
                marks=library.marks(q, by),
                verdicts=get_args(Verdict),
            )
    return shown.response()
