"""Removing documents so that no file of the data folder holds their text."""

from collections.abc import Iterable
from functools import lru_cache

from yisou.documents import Collection
from yisou.engine import AllOf, Contains, Has, Keys, Not, Snapshot
from yisou.errors import InputError
from yisou.library.admitting import Admitting
from yisou.library.bodies import open_body
from yisou.library.entries import known_identifiers
from yisou.library.intents import Intents
from yisou.library.knowledge import Knowledge
from yisou.library.learning import Learning
from yisou.library.maintenance import PURGE_MARK, Maintenance
from yisou.library.reviewing import Reviewing
from yisou.patterns import deferred
from yisou.query.terms import field_term
from yisou.terminology import fold

_WORDS = deferred(r"\w{2,}")
_QUOTED_LENGTH = 8


class Quotations:
    """Tells whether a logged query gives away something of the documents with these keys."""

    def __init__(self, knowledge: Knowledge, snapshot: Snapshot, keys: list[int]) -> None:
        self._knowledge, self._snapshot, self._others = knowledge, snapshot, Not(Keys(tuple(keys)))
        self.members: set[str] = set()
        texts, identifiers = [], set()
        for document, analysis in map(open_body, snapshot.bodies(keys)):
            self.members |= {name for name in (document.id, document.patient, document.visit) if name}
            texts += [document.text, document.title or "", document.answer or ""]
            identifiers |= {*known_identifiers(document), *(document.text[a:b] for a, b in analysis.identifiers)}
        # A short number, such as a bed's, is in many queries by chance.
        self._identifiers = [fold(each) for each in identifiers if len(each) >= (4 if each.isascii() else 2)]
        self._text = fold("\0".join(texts))
        self._is_theirs_alone = lru_cache(1 << 16)(self._theirs_alone)

    def __call__(self, query: str) -> bool:
        folded = fold(query)
        stretches = (folded[at : at + _QUOTED_LENGTH] for at in range(len(folded) - _QUOTED_LENGTH + 1))
        return any(each in folded for each in self._identifiers) or any(
            map(self._is_theirs_alone, (*_WORDS.findall(folded), *stretches))
        )

    def _theirs_alone(self, piece: str) -> bool:
        return (
            piece in self._text
            and not self._knowledge.query_analyser.scanner.word(piece)
            and not self._snapshot.count(AllOf((Contains("all", piece), self._others)))
        )


class Purging(Admitting, Reviewing, Learning, Intents, Maintenance):
    def ids_of_patient(self, collection: Collection, patient: str) -> list[str]:
        with self._snapshot(collection) as snapshot:
            (keys,) = snapshot.columns(Has(field_term("patient", patient)), ["key"]) if patient else ([],)
            if not keys:
                raise InputError(f"{collection} has no patient {patient!r}")
            return [document_id for document_id, _ in snapshot.digests(sorted(keys))]

    def purge(self, collection: Collection, ids: str | Iterable[str]) -> int:
        """Like `remove`, and erases the queries, feedback and marks that quote them. It rebuilds the index."""
        unique = list(dict.fromkeys([ids] if isinstance(ids, str) else ids))
        self._require_folder()
        with self._writer(collection) as writer, self._snapshot(collection) as snapshot:
            keys = [key for key in map(snapshot.key_of, unique) if key is not None]
            if len(keys) < len(unique):
                missing = next(each for each in unique if snapshot.key_of(each) is None)
                raise InputError(f"{collection} has no id {missing!r}; nothing was removed")
            quotes = Quotations(self.knowledge, snapshot, keys)
            (self.path / PURGE_MARK).touch()
            # The logs go first: once the documents are gone, nothing tells which queries quoted them.
            self._forget_queries_that(quotes)
            self._forget_saved_that(quotes)
            self._forget_feedback_on(collection, unique, quotes)
            self._forget_marks(quotes.members, quotes)
            self.audit.blank(lambda text: text not in quotes.members and quotes(text))
            for document_id in unique:
                writer.remove(document_id)
        self._engine.rebuild(collection, self.knowledge.stamp)
        self._drop_traces()
        return len(unique)
