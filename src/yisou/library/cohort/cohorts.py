"""Searching by patient or visit."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from typing import TYPE_CHECKING

from yisou.errors import InputError
from yisou.library.cohort.results import By, Cohort, as_by
from yisou.library.cohort.saved import SavedQueries
from yisou.library.results import describe
from yisou.library.reviewing import Reviewing

if TYPE_CHECKING:
    from yisou.library.cohort.members import Selection


class Cohorts(Reviewing, SavedQueries):
    def cohort(
        self, query: str, by: By = "patient", *, limit: int | None = 10, offset: int = 0, breakdowns: bool = False
    ) -> Cohort:
        """The patients, visits or records whose notes together meet the query. A `limit` of None returns them all."""
        from yisou.library.cohort.breakdowns import breakdowns_of
        from yisou.query.cohort_criteria import flattened

        if offset < 0 or (limit or 0) < 0:
            raise InputError("limit and offset cannot be negative")
        with self._selection(query, by) as selection:
            scores = {} if limit == 0 else selection.ranked(limit and offset + limit)
            page = list(scores)[offset:]
            return Cohort(
                query=query,
                by=by,
                read_as=str(selection.criterion),
                reading=describe(flattened(selection.criterion), self.knowledge.terminology),
                total=len(selection.members),
                hits=list(map(selection.opened, selection.profiles(page), map(scores.__getitem__, page))),
                steps=selection.steps(),
                left_out=selection.in_doubt(left_out=True),
                kept_in=selection.in_doubt(left_out=False),
                ungrouped=selection.ungrouped(),
                breakdowns=breakdowns_of(selection) if breakdowns else None,
            )

    def export_cohort(self, query: str, path: str | PathLike[str], by: By = "patient") -> int:
        """Writes every member, with its evidence, to a .csv or .xlsx file. Returns how many members there are."""
        from yisou.documents.exports import write_spreadsheet
        from yisou.library.cohort.exports import sheets_of

        with self._selection(query, by) as selection:
            verdicts = {member: mark.verdict for member, mark in self.marks(query, by).items()}
            write_spreadsheet(path, sheets_of(selection, query, verdicts))
            return len(selection.members)

    @contextmanager
    def _selection(self, query: str, by: By) -> Iterator["Selection"]:
        from yisou.library.cohort.members import Selection

        with self._snapshot("records") as snapshot:
            yield Selection(self.knowledge, snapshot, query, as_by(by))
