"""Queries kept under a name, to be run again on the records as they then stand."""

from collections.abc import Callable
from datetime import date

from yisou.errors import InputError
from yisou.library.cohort.results import By, SavedQuery, as_by
from yisou.library.core import Core
from yisou.store import Database

LONGEST_NAME = 100
_SCHEMA = """
CREATE TABLE IF NOT EXISTS queries (name TEXT PRIMARY KEY, query TEXT NOT NULL, unit TEXT NOT NULL, saved TEXT NOT NULL)
"""


class SavedQueries(Core):
    def saved_queries(self) -> list[SavedQuery]:
        """In order of name."""
        if not self.path.is_dir():
            return []
        with self._queries().read() as connection:
            rows = connection.execute("SELECT name, query, unit, saved FROM queries ORDER BY name").fetchall()
        return [SavedQuery(name, query, by, date.fromisoformat(saved)) for name, query, by, saved in rows]

    def saved_query(self, name: str) -> SavedQuery:
        if found := next((each for each in self.saved_queries() if each.name == name.strip()), None):
            return found
        raise InputError(f"no query is saved as {name!r}; `yisou cohorts list` shows those that are")

    def save_query(self, name: str, query: str, by: By = "patient", *, replace: bool = False) -> SavedQuery:
        """A name that holds another query is refused, unless `replace`."""
        from yisou.query.cohort_reading import CohortReader

        saved = SavedQuery(name.strip(), query, as_by(by), date.today())
        if not 0 < len(saved.name) <= LONGEST_NAME or not " ".join(saved.name.split()).isprintable():
            raise InputError(f"a saved query's name takes 1 to {LONGEST_NAME} printable characters")
        CohortReader(self.knowledge.query_analyser).read(query)
        with self._queries().write() as connection:
            held = connection.execute("SELECT query, unit FROM queries WHERE name = ?", (saved.name,)).fetchone()
            if held and held != (query, by) and not replace:
                raise InputError(f"{saved.name!r} is already {held[0]!r}; choose another name, or add --replace")
            connection.execute("REPLACE INTO queries VALUES (?, ?, ?, ?)", (saved.name, query, by, str(saved.saved)))
        return saved

    def forget_query(self, name: str) -> None:
        saved = self.saved_query(name)
        with self._queries().write() as connection:
            connection.execute("DELETE FROM queries WHERE name = ?", (saved.name,))

    def _forget_saved_that(self, quotes: Callable[[str], bool]) -> int:
        """Erases the saved queries whose text or name `quotes` is true of. The caller scrubs the file."""
        unwanted = [(each.name,) for each in self.saved_queries() if quotes(each.query) or quotes(each.name)]
        with self._queries().write() as connection:
            connection.executemany("DELETE FROM queries WHERE name = ?", unwanted)
        return len(unwanted)

    def _queries(self) -> Database:
        return self._database("queries", _SCHEMA)
