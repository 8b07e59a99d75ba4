"""A text's terms in each segment, with what each counts before IDF."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from yisou.graph.weights import mention_weight
from yisou.language import Analysis
from yisou.language.identifiers import blanked
from yisou.language.word_lists import any_of
from yisou.ranking.similar.coding import Reading, Terms
from yisou.ranking.similar.inferring import Inferrer
from yisou.ranking.similar.segments import Model, Segment
from yisou.terminology import Terminology, fold

Passage = tuple[str, Analysis]

_RUN = re.compile(r"[^\W_]+")


class _Text(NamedTuple):
    passages: list[Passage]
    folded: str
    stated: dict[str, Terms]
    """The senses that are not denied, by category, each with its greatest weight."""
    denied: Terms
    likely: Terms


class TermReader:
    """Each source that a segment can name is the method of that name, but for characters and pairs."""

    def __init__(self, model: Model, terminology: Terminology) -> None:
        self._model, self._terminology = model, terminology
        self._sources: list[tuple[Callable[[Segment, _Text], Terms] | None, Segment]] = [
            (None if at in model.spelt else getattr(self, f"_{each.source}"), each)
            for at, each in enumerate(model.texts)
        ]
        self._infers = any(each.source in ("departments", "likely_symptoms") for each in model.texts)
        self._inferrer = Inferrer(terminology)
        self._patterns = {name: re.compile(any_of(words)) for name, words in model.word_lists.items()}
        self._widened = lru_cache(1 << 16)(self._widen)
        self._sites_of = lru_cache(1 << 16)(self._find_sites)

    def read(self, passages: list[Passage]) -> Reading:
        """The passages are a document's text, and its title if that says more."""
        stated: dict[str, Terms] = {}
        denied: Terms = {}
        folded, runs = [fold(text) for text, _ in passages], []
        for text, (_, analysis) in zip(folded, passages, strict=True):
            runs += _RUN.findall(blanked(text, analysis.denials, " "))
            for mention in analysis.mentions:
                if mention.assertion != "absent":
                    # A message has no sections, and its asker worries as much about what is only suspected.
                    weight = mention_weight(mention) if mention.section else 1.0
                    senses = stated.setdefault(mention.category, {})
                    if weight > senses.get(mention.sense, 0):
                        senses[mention.sense] = weight
                elif mention.category != "anatomy":
                    denied[mention.sense] = 1.0
        clues = [sense for category, senses in stated.items() if category != "anatomy" for sense in senses]
        likely = self._inferrer.likely(clues) if self._infers else {}
        whole = _Text(passages, "\n".join(folded), stated, denied, likely)
        return Reading(" ".join(runs), [source(each, whole) if source else {} for source, each in self._sources])

    def _dictionary(self, segment: Segment, text: _Text) -> Terms:
        found = self._patterns[segment.name].findall(text.folded)
        return dict.fromkeys(map(self._model.word_lists[segment.name].__getitem__, found), 1.0)

    def _names(self, segment: Segment, text: _Text) -> Terms:
        """As the paper has it: words as they are written, denied or not, by their frequency."""
        mentions = (mention for _, analysis in text.passages for mention in analysis.mentions)
        return dict(Counter(fold(each.text) for each in mentions if each.category in segment.categories))

    def _words(self, segment: Segment, text: _Text) -> Terms:
        """The words outside the names of `categories`, less those in the segment's file."""
        import rjieba

        stop_words, words = self._model.word_lists.get(segment.name, {}), []
        for written, analysis in text.passages:
            names = [(each.start, each.end) for each in analysis.mentions if each.category in segment.categories]
            words += [word for run in _RUN.findall(blanked(fold(written), names, " ")) for word in rjieba.cut(run)]
        return dict(Counter(word for word in words if word not in stop_words))

    def _concepts(self, segment: Segment, text: _Text) -> Terms:
        senses = _of(text, segment.categories)
        return _greatest([(self._widened(sense, segment.broader), weight) for sense, weight in senses])

    def _denied(self, _: Segment, text: _Text) -> Terms:
        return text.denied

    def _sites(self, segment: Segment, text: _Text) -> Terms:
        senses = _of(text, ("symptom", "disease", "anatomy"))
        return _greatest([(self._sites_of(sense, segment.broader), weight) for sense, weight in senses])

    def _departments(self, _: Segment, text: _Text) -> Terms:
        return self._inferrer.departments(text.likely, _of(text, ("symptom", "disease")))

    def _likely_diseases(self, segment: Segment, text: _Text) -> Terms:
        senses = _of(text, ("symptom", "disease", "drug", "test", "procedure"))
        return self._inferrer.pointed_to(senses, segment.broader)

    def _likely_symptoms(self, _: Segment, text: _Text) -> Terms:
        return self._inferrer.symptoms(text.likely)

    def _widen(self, sense: str, broader: float) -> Terms:
        wider = dict.fromkeys(sorted(self._terminology.broader(sense)), broader) if broader else {}
        return wider | {self._terminology.nearest_concept(sense): 1.0, sense: 1.0}

    def _find_sites(self, sense: str, broader: float) -> Terms:
        terminology = self._terminology
        concept = terminology.concepts[terminology.nearest_concept(sense)]
        named = [site for site, _ in terminology.parts(sense)] + list(terminology.inherited(concept.id, "sites"))
        sites = [concept.id] if concept.category == "anatomy" else named
        wider = {each: broader for site in sites for each in terminology.ancestors(site) if broader}
        # A whole system is the departments' business. Here it would make two vague texts a perfect match.
        return {site: each for site, each in (wider | dict.fromkeys(sites, 1.0)).items() if not site.endswith("系统")}


def _of(text: _Text, categories: Iterable[str]) -> list[tuple[str, float]]:
    return [each for category in categories if category in text.stated for each in text.stated[category].items()]


def _greatest(weighted: list[tuple[Terms, float]]) -> Terms:
    merged: Terms = {}
    for terms, weight in weighted:
        if weight == 1 and merged.keys().isdisjoint(terms):
            merged |= terms
            continue
        for term, value in terms.items():
            if value * weight > merged.get(term, 0):
                merged[term] = value * weight
    return merged
