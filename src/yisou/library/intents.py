"""The query log and its clusters."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from hashlib import file_digest
from itertools import chain
from os import PathLike
from pathlib import Path

from yisou.errors import FolderError, InputError
from yisou.intents.clusters import Cluster, Clustering, Wording, cluster_log
from yisou.intents.keywords import keywords_in, keywords_of
from yisou.intents.search_log import SearchLog, Unwanted
from yisou.intents.tables import SCHEMA, IntentTables
from yisou.intents.topics import likeliest_topic, read_topics
from yisou.library.core import Core
from yisou.query.criteria import Criterion
from yisou.store import Database

_CLUSTERS_OFFERED = 4
_TEXTS_REMEMBERED = 1 << 16


class Intents(Core):
    def __init__(self, path: str | PathLike[str] | None = None) -> None:
        super().__init__(path)
        self._search_log = SearchLog(self.path / "searches.sqlite")
        self._intents_file = self.path / "intents.sqlite"

    def close(self) -> None:
        self._search_log.flush()
        super().close()

    def task_of(self, query: str) -> str:
        """The name of the likeliest sub-intent of a query or a patient's message; "" if it names nothing known.

        It depends on the text and the lexicon alone, so feedback filed under it is found again as the log grows.
        """
        knowledge = self.knowledge
        return likeliest_topic(read_topics(query, knowledge.analyser, knowledge.reader)[0], knowledge.terminology)

    def import_queries(self, file: str | PathLike[str], *, encoding: str | None = None) -> int:
        """Adds all of a log's queries or, on any error, none, and returns how many. The same file again adds none."""
        from yisou.intents.log_files import read_log

        path = Path(file)
        try:
            with path.open("rb") as content:
                digest = file_digest(content, "sha256").hexdigest()
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        with self._intent_database().write() as connection:
            return IntentTables(connection).add_file(digest, read_log(path, encoding))

    def intents(self, *, eps: float | None = None, min_points: int | None = None) -> Clustering:
        """The clusters of the query log, found again if it has changed. Searches draw on them from then on."""
        if eps is not None and not 0 <= eps < 1:
            raise InputError("eps is a Jaccard distance, from 0 to less than 1")
        if min_points is not None and min_points < 1:
            raise InputError("min_points is at least 1")
        self._need_folder()
        knowledge, database = self.knowledge, self._intent_database()
        with database.read() as connection:
            tables = IntentTables(connection)
            version = repr((tables.version(), self._search_log.version(), knowledge.stamp, eps, min_points))
            if kept := tables.clustering(version):
                return kept
            wordings = chain(tables.wordings(), (Wording(*each) for each in self._search_log.wordings()))
            clustering = cluster_log(
                wordings, lambda text: keywords_of(text, knowledge.analyser, knowledge.reader), eps, min_points
            )
        with database.write() as connection:
            IntentTables(connection).keep_clustering(version, clustering)
        return clustering

    def forget_queries(self, user: str) -> int:
        """Erases a user's searches and imported queries, and the clusters made from them. Returns how many."""
        self._need_folder()
        forgotten = self._forget_logged(lambda _, asker: asker == user)
        for name in ("intents", "searches"):
            Database(self.path / f"{name}.sqlite", "").scrub()
        return forgotten

    def _forget_queries_that(self, quotes: Callable[[str], bool]) -> int:
        """Erases the logged and imported queries whose text `quotes` is true of. The caller scrubs the files."""
        remembering = lru_cache(_TEXTS_REMEMBERED)(quotes)
        return self._forget_logged(lambda text, _: remembering(text))

    def _forget_logged(self, unwanted: Unwanted) -> int:
        with self._intent_database().write() as connection:
            tables = IntentTables(connection)
            if forgotten := tables.forget(unwanted) + self._search_log.forget(unwanted):
                tables.drop_clustering()
        return forgotten

    def _narrower_clusters(self, criterion: Criterion) -> list[Cluster]:
        """A search goes on without them if their file cannot be read."""
        if self._intents_file.exists():
            with suppress(FolderError), self._intent_database().read() as connection:
                return IntentTables(connection).narrower_clusters(keywords_in(criterion), _CLUSTERS_OFFERED)
        return []

    def _intent_database(self) -> Database:
        return self._database("intents", SCHEMA)

    def _need_folder(self) -> None:
        if not self.path.is_dir():
            raise FolderError(f"there is no data folder at {self.path}, so no query has been logged")
