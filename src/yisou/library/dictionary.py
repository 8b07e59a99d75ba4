"""Browsing concepts, and the folder's own dictionary."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from yisou.documents import COLLECTIONS, Collection
from yisou.engine import EVERYTHING
from yisou.errors import InputError
from yisou.library.bodies import open_body
from yisou.library.browsing import ConceptDetails, ConceptFinder, ConceptMatch, details_of
from yisou.library.core import Core
from yisou.library.knowledge import keep_in_cache
from yisou.store.dictionary import DictionaryTables
from yisou.terminology import ConceptType

if TYPE_CHECKING:
    from yisou.language.unrecognised import SuggestedTerm
    from yisou.terminology.importers import Term


class ImportedTerms(Struct, frozen=True):
    source: str
    new: int
    """Entries that became concepts."""
    merged: int
    """Entries that were a concept already, and gave it their codes and names."""
    plain: int
    """Entries that are kept as words only: the analyser reads them already, or their type is unknown."""
    notes: list[str]
    """The lines that were not taken as written."""
    replaced: int = 0
    """The entries of an earlier file of the same name, which this one took the place of."""


class Dictionary(Core):
    _finder: ConceptFinder | None = None

    def import_concepts(
        self,
        paths: str | PathLike[str] | Iterable[str | PathLike[str]],
        *,
        type: ConceptType | None = None,
        encoding: str | None = None,
    ) -> list[ImportedTerms]:
        """Imports all of the files or, on any error, none, and analyses the stored documents again.

        A file replaces an earlier one of the same name. `type` is given to the entries that state none.
        """
        from yisou.library.term_files import read_terms
        from yisou.terminology.importers.lists import as_type

        kind = as_type(type, "--type") if type else None
        sources: dict[str, list[Term]] = {}
        for given in [paths] if isinstance(paths, str | PathLike) else paths:
            path = Path(given).expanduser()
            if (name := path.resolve().name) in sources:
                raise InputError(f"{path}: two of the files are named {name}")
            sources[name] = [
                replace(term, place=name + term.place.removeprefix(str(path)), type=term.type or kind)
                if term.place.startswith(str(path))
                else replace(term, type=term.type or kind)
                for term in read_terms(path, encoding)
            ]
        earlier = self.concept_sources()
        return [replace(each, replaced=earlier.get(each.source, 0)) for each in self._change_dictionary(sources)]

    def concept_sources(self) -> dict[str, int]:
        """The name of each import, with its number of entries."""
        if not self._has_dictionary():
            return {}
        with self._dictionary().read() as connection:
            return DictionaryTables(connection).counts()

    def drop_concepts(self, sources: str | Iterable[str]) -> None:
        """Takes these imports out again, and analyses the stored documents again."""
        names, known = [sources] if isinstance(sources, str) else list(sources), self.concept_sources()
        if (unknown := next((name for name in names if name not in known), None)) is not None:
            raise InputError(f"nothing named {unknown} was imported; see `yisou concepts sources`")
        self._change_dictionary({name: [] for name in names})

    def concept(self, name: str) -> ConceptDetails:
        """The concept with this name or code."""
        return details_of(self.knowledge, name)

    def search_concepts(self, text: str, *, type: ConceptType | None = None, limit: int = 20) -> list[ConceptMatch]:
        """By any part of a name, or the start of its pinyin, its initials or a code. The closest come first."""
        knowledge, finder = self.knowledge, self._finder
        if not finder or finder.knowledge is not knowledge:
            self._finder = finder = ConceptFinder(knowledge, self.path)
        return finder.search(text, type, limit)

    def suggest_concepts(
        self, collection: Collection = "records", *, limit: int = 50, least: int = 2, sample: int = 10_000
    ) -> "list[SuggestedTerm]":
        """Unrecognised terms that are in at `least` so many of a `sample` of documents, the commonest first."""
        from yisou.language.unrecognised import suggest_terms

        if min(limit, least, sample) < 0:
            raise InputError("limit, least and sample cannot be negative")
        with self._snapshot(collection) as snapshot:
            opened = map(open_body, snapshot.bodies(spread(snapshot.columns(EVERYTHING, ["key"])[0], sample)))
            texts = ((document.text, analysis) for document, analysis in opened)
            found = suggest_terms(texts, self.knowledge.query_analyser.scanner, self.knowledge.additions.words)
        return [each for each in found if each.documents >= least][:limit]

    def _change_dictionary(self, sources: "Mapping[str, list[Term]]", *, extend: bool = False) -> list[ImportedTerms]:
        """A source with no terms is dropped. With `extend`, the terms it has already are kept."""
        from yisou.library.term_sources import compile_dictionary, pack_terms, unpack_terms
        from yisou.terminology.importers.term import MOST_TERMS

        with self._dictionary().write() as connection:
            tables = DictionaryTables(connection)
            for name, terms in sources.items():
                if extend and (earlier := tables.sources().get(name)):
                    terms = list({term.names: term for term in (*unpack_terms(earlier), *terms)}.values())
                if terms:
                    tables.put(name, len(terms), pack_terms(terms))
                else:
                    tables.drop(name)
            if (total := sum(tables.counts().values())) > MOST_TERMS:
                raise InputError(f"that makes {total:,} entries, and a folder takes {MOST_TERMS:,}; import a subset")
            knowledge, merged = compile_dictionary(tables)
            # Before the commit, so that other processes find it as soon as they see the new revision.
            keep_in_cache(self.path, "lexicon", knowledge.stamp, knowledge.compiled)
        self._knowledge = knowledge
        for collection in COLLECTIONS:
            with self._snapshot(collection):
                pass
        return [
            ImportedTerms(name, counts["new"], counts["merged"], counts["plain"], merged.notes.get(name, []))
            for name, counts in merged.outcomes.items()
            if name in sources
        ]


def spread(keys: list[int], count: int) -> list[int]:
    """At most `count` of the keys, evenly from the oldest to the newest."""
    keys, count = sorted(keys), min(count, len(keys))
    return [keys[at * len(keys) // count] for at in range(count)]
