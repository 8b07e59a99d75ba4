"""The search page, and a record's page."""

import re
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter
from starlette.requests import Request
from starlette.responses import Response

from yisou.errors import QueryError
from yisou.language.prose import LONGEST_PROSE
from yisou.query.cohort_reading import CohortReader
from yisou.web.guard import Permission, Visit, needs
from yisou.web.pages.annotated import passages
from yisou.web.pages.charts import facets_of
from yisou.web.pages.chips import chips_of, narrowed
from yisou.web.pages.drawing import draw
from yisou.web.pages.formats import MOST_SPANS
from yisou.web.pages.page import PAGE_SIZE, Page, PageNumber
from yisou.web.refusals import or_not_found
from yisou.web.rendering import render

router = APIRouter()
COUNTED_UNASKED = 5000
"""With more matches than this, facets are counted only on request."""
_SIMILAR_CASES, _MOST_CANDIDATES = 5, 500
_SPAN = re.compile(r"(\d{1,7})-(\d{1,7})")


@router.get("/")
def search(
    request: Request, visit: Annotated[Visit, needs(Permission.READ, "search")], q: str = "", page: PageNumber = 1
) -> Response:
    library, shown = visit.library, Page(request, "search.html", q=q, page=page, counted_unasked=COUNTED_UNASKED)
    if q.strip():
        with shown.answering():
            results = library.search(q, limit=PAGE_SIZE, offset=(page - 1) * PAGE_SIZE, user=visit.user)
            shown.show(results=results, chips=chips_of(q, library.knowledge.reader))
    return shown.response()


@router.get("/facets")
def facets(request: Request, visit: Annotated[Visit, needs(Permission.READ, "facets")], q: str) -> Response:
    """Counting reads every match, so the search page fetches this after its hits, or for many only when asked."""
    knowledge, found = visit.library.knowledge, {}
    # A cohort reads 之后 as an interval where a search sees a word, and would then count other records.
    with suppress(QueryError):
        if CohortReader(knowledge.query_analyser).read(q) == knowledge.reader.read(q):
            breakdowns = visit.library.cohort(q, "record", limit=0, breakdowns=True).breakdowns
            assert breakdowns
            found = facets_of(breakdowns, narrowed(q, knowledge.reader))
    return render(request, "facets.html", q=q, facets=found)


@router.get("/record")
def record(
    request: Request, visit: Annotated[Visit, needs(Permission.READ, "view")], id: str, q: str = "", at: str = ""
) -> Response:
    """`q` is the query that led here, and `at` lists the places that it matched, as in 3-5,40-44."""
    library = visit.library
    with or_not_found():
        document, analysis = library.get("records", id)
    matched = [(int(start), int(end)) for start, end in _SPAN.findall(at)[:MOST_SPANS]]
    return render(
        request,
        "record.html",
        q=q,
        document=document,
        passages=passages(document.text, analysis, matched),
        measurements=analysis.measurements,
        summary=library.prose(document.text).summary() if len(document.text) <= LONGEST_PROSE else [],
        drawing=draw(library.graph(id), analysis, matched),
        timeline=library.timeline(id),
    )


@router.get("/record/similar")
def similar_cases(request: Request, visit: Annotated[Visit, needs(Permission.READ, "similar")], id: str) -> Response:
    """The first call after an import builds a model, so the record's page does not wait for this."""
    library = visit.library
    own = {note.id for note in library.timeline(id)}
    found = library.similar(collection="records", like=id, limit=min(_SIMILAR_CASES + len(own), _MOST_CANDIDATES))
    hits = [hit for hit in found.hits if hit.id not in own][:_SIMILAR_CASES]
    # Two records also share whatever is above their concepts, which says little to a reader.
    concepts = {mention.concept for mention in library.get("records", id)[1].mentions}
    return render(request, "similar_cases.html", hits=hits, concepts=concepts)
