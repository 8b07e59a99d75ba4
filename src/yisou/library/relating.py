"""How close concepts are, and what a mistyped name may have meant."""

from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Literal, get_args

import msgspec

from yisou.errors import InputError
from yisou.library.core import Core
from yisou.library.knowledge import Knowledge, keep_in_cache
from yisou.terminology import ConceptType, fold
from yisou.terminology.entropy_similarity import EntropySimilarity
from yisou.terminology.features import TOP_CLASSES
from yisou.terminology.similarity import ConceptSimilarity, Related, Similarity
from yisou.terminology.spelling import Speller

SimilarityMethod = Literal["paths", "entropy", "entropy-frequency"]
_LONGEST_NAME = 100


class _Measures:
    """What is derived from one lexicon, each part when it is first needed."""

    def __init__(self, knowledge: Knowledge, folder: Path) -> None:
        self.knowledge, self._folder = knowledge, folder
        self.entropy = cache(lambda counting: EntropySimilarity(self.paths.features, counting))

    @cached_property
    def paths(self) -> ConceptSimilarity:
        return ConceptSimilarity(self.knowledge.terminology)

    @cached_property
    def speller(self) -> Speller:
        path = self._folder / "cache" / f"spelling-{self.knowledge.stamp}.bin"
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.msgpack.decode(path.read_bytes(), type=Speller)
        speller = Speller.of(self.knowledge.terminology.names)
        keep_in_cache(self._folder, "spelling", self.knowledge.stamp, msgspec.msgpack.encode(speller))
        return speller


class Relating(Core):
    _last_measures: _Measures | None = None

    def similarity(self, a: str, b: str, *, method: SimilarityMethod = "paths") -> Similarity:
        """How close two concepts are, from 0 to 1, and why. Each is given by any of its names."""
        if method not in get_args(SimilarityMethod):
            raise InputError(f"there is no method {method}; choose from {', '.join(get_args(SimilarityMethod))}")
        pair, measures = (self._concept_named(a), self._concept_named(b)), self._measures()
        if method == "paths":
            return measures.paths.compare(*pair)
        return measures.entropy("presence" if method == "entropy" else "frequency").compare(*pair)

    def related(
        self, name: str, limit: int = 10, *, type: ConceptType | None = None, narrower: bool = False
    ) -> list[Related]:
        """The closest concepts, best first. Those under it, which a search finds anyway, need `narrower`."""
        if limit < 0:
            raise InputError("limit cannot be negative")
        if type is not None and type not in get_args(ConceptType):
            raise InputError(f"there is no type {type}; choose from {', '.join(get_args(ConceptType))}")
        return list(self._measures().paths.related(self._concept_named(name), limit, type, narrower))

    def did_you_mean(self, word: str, limit: int = 3) -> list[str]:
        """Names that sound like the word or are one keystroke from it, one for each concept; none for a known name."""
        names: dict[object, str] = {}
        for name in self._measures().speller.suggest(fold(word).strip()):
            senses = self._senses(name)
            concepts = (self.knowledge.terminology.concepts[each] for each in senses)
            written = (each for concept in concepts for each in concept.names + concept.ambiguous if fold(each) == name)
            names.setdefault(senses or name, next(written, name))
        return list(names.values())[: max(limit, 0)]

    def _senses(self, folded: str) -> tuple[str, ...]:
        """Asks the scanner, which is already loaded, where `Terminology.names` would first have to be built."""
        word = self.knowledge.query_analyser.scanner.word(folded)
        return word.senses if word else ()

    def _concept_named(self, name: str) -> str:
        """A name, or a phrase that is read as one term, as 右下腹隐痛 and 盐酸二甲双胍片 are."""
        terminology, name = self.knowledge.terminology, name.strip()
        if name in terminology.concepts:
            return name
        if not 0 < len(name) <= _LONGEST_NAME:
            raise InputError(f"a concept's name has 1 to {_LONGEST_NAME} characters")
        folded = fold(name)
        if len(senses := self._senses(folded)) == 1:
            return senses[0]
        if folded in terminology.names:
            return terminology.named(name).id
        if folded in TOP_CLASSES.values():
            return folded
        for mention in self.knowledge.query_analyser.analyze(name).mentions:
            if mention.text == name and not mention.unlisted:
                return mention.concept
        meant = " or ".join(self.did_you_mean(name))
        raise InputError(f"no concept is named {name}" + (f"; did you mean {meant}?" if meant else ""))

    def _measures(self) -> _Measures:
        knowledge, measures = self.knowledge, self._last_measures
        if measures is None or measures.knowledge is not knowledge:
            measures = self._last_measures = _Measures(knowledge, self.path)
        return measures
