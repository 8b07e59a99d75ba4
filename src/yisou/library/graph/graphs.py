"""Record graphs: matching and export."""

from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from yisou.documents import Collection
from yisou.engine import EVERYTHING, Snapshot
from yisou.errors import InputError, QueryError
from yisou.graph.record import RecordGraph, record_graph
from yisou.library.bodies import open_body
from yisou.library.core import Core
from yisou.library.ids import required_key
from yisou.library.matching import Matcher

if TYPE_CHECKING:
    from yisou.graph.export import Exported
    from yisou.library.graph.matching import GraphMatches
    from yisou.library.graph.queries import QueryGraph


class Graphs(Core):
    def graph(self, document_id: str, collection: Collection = "records") -> RecordGraph:
        """One record's weighted graph."""
        with self._snapshot(collection) as snapshot:
            return next(self._graphs(snapshot, collection, document_id, None))

    def export_graphs(
        self,
        path: str | PathLike[str],
        collection: Collection = "records",
        *,
        format: str = "graphml",
        ids: str | Iterable[str] | None = None,
        query: str | None = None,
    ) -> "Exported":
        """Writes the graphs of these ids, of a query's matches, or with neither of every record.

        `path` is a file for `graphml`, and a folder for the two CSV files of `neo4j`.
        """
        from yisou.graph.export import write_graphml, write_neo4j

        target, write = Path(path).expanduser(), {"graphml": write_graphml, "neo4j": write_neo4j}.get(format.lower())
        if not write:
            raise InputError(f"there is no format {format!r}; use graphml or neo4j")
        if target.exists() and not (target.is_dir() if write is write_neo4j else target.is_file()):
            raise InputError(f"{target}: graphml is written to a file, and neo4j to a folder")
        with self._snapshot(collection) as snapshot:
            return write(self._graphs(snapshot, collection, ids, query), target)

    def match_graph(
        self,
        query: "QueryGraph | Mapping[str, Any] | str | PathLike[str]",
        collection: Collection = "records",
        *,
        limit: int | None = 10,
        encoding: str | None = None,
    ) -> "GraphMatches":
        """The subgraphs that match a query graph, or a JSON file of one, heaviest first. With no `limit`, all."""
        from yisou.library.graph.matching import match_stored
        from yisou.library.graph.queries import ClinicalPattern, read_query_graph

        if (limit or 0) < 0:
            raise InputError("limit cannot be negative")
        try:
            pattern = ClinicalPattern(read_query_graph(query, encoding), self.knowledge)
        except QueryError as error:
            raise QueryError(f"{query}: {error}") if isinstance(query, str | PathLike) else error from None
        with self._snapshot(collection) as snapshot:
            return match_stored(Matcher(self.knowledge, snapshot), pattern, limit)

    def _graphs(
        self, snapshot: Snapshot, collection: str, ids: str | Iterable[str] | None, query: str | None
    ) -> Iterator[RecordGraph]:
        """Any fault in the choice of records is raised at once, before a graph is asked for."""
        if ids is not None and query is not None:
            raise InputError("give either ids or a query")
        if ids is None:
            matcher = Matcher(self.knowledge, snapshot)
            condition = EVERYTHING if query is None else matcher.compile(self.knowledge.reader.read(query))
            keys = sorted(snapshot.columns(condition, ["key"])[0])
        else:
            chosen = dict.fromkeys([ids] if isinstance(ids, str) else ids)
            keys = [required_key(snapshot, collection, each) for each in chosen]
        return (record_graph(*open_body(body)) for body in snapshot.bodies(keys))
