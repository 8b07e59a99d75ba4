"""Reads documents into a model's terms: one for a query, or a whole collection on all cores."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice

from msgspec.structs import replace

from yisou.documents import Document
from yisou.language import Analysis
from yisou.language.identifiers import blanked
from yisou.library.bodies import open_body
from yisou.library.entries import analyse
from yisou.library.knowledge import Knowledge
from yisou.library.workers import on_all_cores
from yisou.ranking.similar.coding import Batch, Reading, code_many
from yisou.ranking.similar.segments import Asker, Model
from yisou.ranking.similar.terms import TermReader
from yisou.terminology import fold
from yisou.terminology.regions import region_in, region_of

MANY_BATCHES = 10
"""From here on a build takes seconds, which is worth starting workers and telling the user."""


def batch_rows(collection: str) -> int:
    return 200 if collection == "records" else 1000


class VectorReader:
    def __init__(self, model: Model, knowledge: Knowledge) -> None:
        self._model, self._knowledge = model, knowledge
        self._terms = TermReader(model, knowledge.terminology)

    def read(self, collection: str, document: Document, analysis: Analysis) -> tuple[Reading, Asker]:
        """A consultation's title counts as its text, unless the text repeats it."""
        passages, person = [(document.text, analysis)], analysis.person
        if collection == "consultations" and document.title and document.title not in document.text:
            title = replace(document, text=document.title)
            passages.append((title.text, analyse(self._knowledge, collection, title)))
        # Likeness must not confirm a name to someone who may not read it.
        passages = [(blanked(text, read.identifiers), read) for text, read in passages]
        region = region_of(document.region) if document.region else region_in(fold(document.text))
        asker = Asker(document.sex or person.sex, person.age if document.age is None else document.age, region)
        return self._terms.read(passages), asker

    def batches(self, collection: str, keys: list[int], bodies: Iterable[bytes]) -> Iterator[Batch]:
        """In the order of the keys."""
        stored = zip(keys, bodies, strict=True)
        chunks = iter(lambda: list(islice(stored, batch_rows(collection))), [])
        if len(keys) < MANY_BATCHES * batch_rows(collection):
            yield from (self.batch(collection, chunk) for chunk in chunks)
            return
        yield from on_all_cores(partial(_worker, self._model, self._knowledge.compiled, collection), chunks)

    def batch(self, collection: str, stored: list[tuple[int, bytes]]) -> Batch:
        keys, bodies = zip(*stored, strict=True)
        readings, askers = zip(*(self.read(collection, *open_body(body)) for body in bodies), strict=True)
        return code_many(self._model, keys, readings, list(map(self._model.field_code, askers)))


def _worker(model: Model, compiled: bytes, collection: str) -> Callable[[list[tuple[int, bytes]]], Batch]:
    return partial(VectorReader(model, Knowledge.load(compiled)).batch, collection)
