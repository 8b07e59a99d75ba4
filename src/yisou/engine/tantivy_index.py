"""One collection's tantivy index."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import lru_cache
from itertools import starmap
from pathlib import Path

import tantivy
from tantivy import Occur, Query

from yisou.engine.conditions import AllOf, AnyOf, Between, Condition, Contains, Has, Keys, Not, TextField, number_term
from yisou.engine.port import GAP, Boost, Column, Entry, Found
from yisou.errors import FolderError

# Every document has the first term. The one that has the second is no document, but records the generation.
_DOCUMENT, _MARKER = "*", "**"
_DENIED = "!"
_GAPS = re.compile(f"{GAP}+")
WRITER_HEAP_BYTES = 256_000_000
_HEAVIEST = 200_000
"""Boosts are scaled so that the heaviest is this. tantivy sums 32-bit floats, which are exact below 2**24."""
_number_term = lru_cache(1 << 16)(number_term)
_Hits = list[tuple[float, tantivy.DocAddress]]


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("key", indexed=True, fast=True)
    for column in ("patient", "visit", "day"):
        builder.add_integer_field(column, fast=True)
    for field in ("terms", "numbers"):
        builder.add_text_field(field, tokenizer_name="whitespace", index_option="basic")
    builder.add_text_field("text", tokenizer_name="whitespace", index_option="position")
    return builder.build()


_SCHEMA = _schema()


def _characters(text: str) -> str:
    """Makes blanks visible to the tokeniser, as full-width characters, which folded text never holds."""
    return text.replace(" ", "＿").replace("\n", "＼")


def _tokens(texts: dict[TextField, str]) -> str:
    """One field serves for both texts: a token for each character, marked if it is denied."""
    text, pieces, position = _characters(texts["all"]), [], 0
    for gap in _GAPS.finditer(texts["undenied"]):
        start, end = gap.span()
        # Replacing the empty string is many times quicker than joining the characters.
        pieces += text[position:start].replace("", " "), text[start:end].replace("", f"{_DENIED} ")[2:]
        position = end
    return "".join([*pieces, text[position:].replace("", " ")])


class IndexWriter:
    def __init__(self, writer: tantivy.IndexWriter, explained: Callable[[], AbstractContextManager[None]]) -> None:
        self._writer, self._explained = writer, explained
        self.characters = 0

    def add(self, key: int, entry: Entry) -> None:
        document = tantivy.Document()
        for column, value in (("key", key), ("patient", entry.patient), ("visit", entry.visit), ("day", entry.day)):
            document.add_integer(column, value)
        document.add_text("terms", f"{_DOCUMENT} {entry.terms}")
        document.add_text("numbers", " ".join(starmap(_number_term, entry.numbers)))
        document.add_text("text", _tokens(entry.texts))
        with self._explained():
            self._writer.add_document(document)
        self.characters += len(entry.texts["all"])

    def remove(self, key: int) -> None:
        self._writer.delete_documents_by_term("key", key)

    def clear(self) -> None:
        self._writer.delete_all_documents()

    def commit(self, generation: int) -> None:
        marker = tantivy.Document()
        marker.add_text("terms", _MARKER)
        marker.add_integer("day", generation)
        self._writer.delete_documents_by_term("terms", _MARKER)
        with self._explained():
            self._writer.add_document(marker)
            self._writer.commit()
            self._writer.garbage_collect_files()


def _scored(required: list[Query], boosts: list[tuple[Query, int]]) -> Query:
    clauses = [(Occur.Must, Query.const_score_query(each, 0)) for each in required]
    return Query.boolean_query(clauses + [(Occur.Should, Query.const_score_query(*each)) for each in boosts])


class IndexView:
    """The index as of one commit."""

    def __init__(self, index: tantivy.Index) -> None:
        self._index, self._searcher = index, index.searcher()
        markers = self._searcher.search(self._query(Has(_MARKER)), 1).hits
        self.generation = self._values("day", [markers[0][1]])[0] if markers else 0
        self._indexed = self._searcher.doc_freq("terms", _DOCUMENT)

    def top(self, condition: Condition, boosts: Sequence[Boost], limit: int | None) -> Found:
        size = min(self.count(condition) if limit is None else limit, self._searcher.num_docs)
        # As whole numbers the weights sum alike in any order, so equal scores are ties however they were reached.
        unit = (max([weight for _, weight in boosts], default=0) or 1) / _HEAVIEST
        weighted = [(self._query(each), round(weight / unit)) for each, weight in boosts]
        query = self._query(condition)
        if limit and (hits := self._clear_winners(query, weighted, size)):
            total = self.count(condition)
        else:
            result = self._searcher.search(_scored([query], weighted), max(size, 1))
            total, hits = result.count, result.hits[:size]  # type: ignore[attr-defined]
        return Found(total, self._values("key", [address for _, address in hits]), [score * unit for score, _ in hits])

    def _clear_winners(self, query: Query, boosts: list[tuple[Query, int]], size: int) -> _Hits:
        """The best matches, if they are among those with a boost that outweighs all others. No more are scored."""
        others = sum(weight for _, weight in boosts) - _HEAVIEST
        if not size or not 0 <= others < _HEAVIEST:
            return []
        heaviest = next(each for each, weight in boosts if weight == _HEAVIEST)
        hits = self._searcher.search(_scored([query, heaviest], boosts), size, False).hits
        return hits if len(hits) == size else []

    def count(self, condition: Condition) -> int:
        while isinstance(condition, AllOf | AnyOf) and len(condition.parts) == 1:
            condition = condition.parts[0]
        # A term's frequency counts removed documents too, until their segment is merged.
        if isinstance(condition, Has) and self._indexed == self._searcher.num_docs - 1:
            return self._searcher.doc_freq("terms", condition.term)
        count: int = self._searcher.search(Query.const_score_query(self._query(condition), 0), 1).count  # type: ignore[attr-defined]
        return count

    def columns(self, condition: Condition, names: Sequence[Column]) -> list[list[int]]:
        query = Query.const_score_query(self._query(condition), 0)
        addresses = [address for _, address in self._searcher.search(query, max(self.count(condition), 1), False).hits]
        return [self._values(name, addresses) for name in names]

    def _values(self, column: Column, addresses: list[tantivy.DocAddress]) -> list[int]:
        return self._searcher.fast_field_values(column, addresses)  # type: ignore[return-value]

    def _query(self, condition: Condition) -> Query:
        match condition:
            case Has(term):
                return Query.term_query(_SCHEMA, "terms", term, "basic")
            case Contains(field, text) if len(text) == 1:
                marks = ("", _DENIED) if field == "all" else ("",)
                return Query.term_set_query(_SCHEMA, "text", [_characters(text) + mark for mark in marks])
            case Contains("undenied", text):
                return Query.phrase_query(_SCHEMA, "text", list(_characters(text)))
            case Contains(_, text):
                either = [rf"\x{{{ord(each):x}}}{_DENIED}?" for each in _characters(text)]
                return Query.regex_phrase_query(_SCHEMA, "text", list(either))
            case Between(includes_low=includes_low, includes_high=includes_high):
                first, last = condition.terms()
                if first > last or (first == last and not (includes_low and includes_high)):
                    return Query.empty_query()
                opening, closing = "[" if includes_low else "{", "]" if includes_high else "}"
                return self._index.parse_query(f"numbers:{opening}{first} TO {last}{closing}")
            case Keys(keys):
                return Query.term_set_query(_SCHEMA, "key", list(keys))
            case AllOf((only,)) | AnyOf((only,)) if not isinstance(only, Not):
                return self._query(only)
            case AnyOf(parts):
                return Query.boolean_query([(Occur.Should, self._query(part)) for part in parts])
            case Not():
                return self._query(AllOf((condition,)))
            case AllOf((Not(Has(term)), *_)) if self._searcher.doc_freq("terms", term) == self._indexed:
                return Query.empty_query()
            case AllOf(parts):
                # tantivy matches nothing when it is given only exclusions.
                wanted = [part for part in parts if not isinstance(part, Not)] or [Has(_DOCUMENT)]
                clauses = [(Occur.Must, self._query(part)) for part in wanted]
                clauses += [(Occur.MustNot, self._query(part.part)) for part in parts if isinstance(part, Not)]
                return Query.boolean_query(clauses)


class TantivyIndex:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._explained():
            self._index = tantivy.Index(_SCHEMA, str(path))
            self._index.config_reader("manual")
            self.view = IndexView(self._index)

    def reload(self) -> IndexView:
        with self._explained():
            self._index.reload()
            self.view = view = IndexView(self._index)
        return view

    @contextmanager
    def write(self) -> Iterator[IndexWriter]:
        """What the block has not committed is dropped."""
        with self._explained():
            # An open index knows only the files that it made itself, and would never delete another process's.
            index = tantivy.Index(_SCHEMA, str(self._path))
            index.config_reader("manual")
            writer = index.writer(WRITER_HEAP_BYTES, num_threads=1)
            # A writer that was killed may have left a file under the name that the next commit needs.
            writer.garbage_collect_files()
        try:
            yield IndexWriter(writer, self._explained)
        except BaseException:
            with suppress(ValueError):
                writer.rollback()
                writer.garbage_collect_files()
            raise
        finally:
            # A merge that fails, as on a full disk, leaves the segments that it would have joined.
            with suppress(ValueError):
                writer.wait_merging_threads()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise FolderError(
                f"the index in {self._path} failed ({error}); if the disk has room, run `yisou rebuild`"
            ) from error
