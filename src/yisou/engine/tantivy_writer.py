"""How an entry is written to a tantivy index."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import lru_cache
from itertools import starmap

import tantivy

from yisou.engine.conditions import TextField, number_term
from yisou.engine.port import GAP, Entry

# Every document has the first term. The one that has the second is no document, but records the generation.
DOCUMENT, MARKER = "*", "**"
DENIED = "!"
_GAPS = re.compile(f"{GAP}+")
_number_term = lru_cache(1 << 16)(number_term)


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("key", indexed=True, fast=True)
    for column in ("patient", "visit", "day"):
        builder.add_integer_field(column, fast=True)
    for field in ("terms", "numbers"):
        builder.add_text_field(field, tokenizer_name="whitespace", index_option="basic")
    builder.add_text_field("text", tokenizer_name="whitespace", index_option="position")
    return builder.build()


SCHEMA = _schema()


def visible(text: str) -> str:
    """Makes blanks visible to the tokeniser, as full-width characters, which folded text never holds."""
    return text.replace(" ", "＿").replace("\n", "＼")


def _tokens(texts: dict[TextField, str]) -> str:
    """One field serves for both texts: a token for each character, marked if it is denied."""
    text, pieces, position = visible(texts["all"]), list[str](), 0
    for gap in _GAPS.finditer(texts["undenied"]):
        start, end = gap.span()
        # Replacing the empty string is many times quicker than joining the characters.
        pieces += text[position:start].replace("", " "), text[start:end].replace("", f"{DENIED} ")[2:]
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
        document.add_text("terms", f"{DOCUMENT} {entry.terms}")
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
        marker.add_text("terms", MARKER)
        marker.add_integer("day", generation)
        self._writer.delete_documents_by_term("terms", MARKER)
        with self._explained():
            self._writer.add_document(marker)
            self._writer.commit()
            self._writer.garbage_collect_files()
