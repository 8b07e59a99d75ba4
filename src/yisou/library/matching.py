"""Runs criteria against one snapshot: the exact set, its order, its counts and its evidence."""

from bisect import insort
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from yisou.documents import Document
from yisou.engine import AllOf, Condition, Found, Has, Not, Snapshot
from yisou.language import Analysis
from yisou.library.bodies import open_body, open_part
from yisou.library.graph.ceilings import Ceiling, by_bound
from yisou.library.graph.subgraphs import matched_subgraph, query_edges
from yisou.library.hits import Hit
from yisou.library.knowledge import Knowledge
from yisou.library.results import Step
from yisou.query.compiling import Compiler, boosts_of, field_name
from yisou.query.criteria import And, Criterion, Field, FieldRange, Leaf, Link, Or, Words, conjuncts, leaves
from yisou.query.evidence import Evidence
from yisou.query.terms import BASE_SCORE, field_term

LEADING_HITS = 50
"""How many hits of a query with a link are put in order of their exact weights. The rest follow by their bounds."""
_LEAST = 0.01


class Matcher:
    def __init__(self, knowledge: Knowledge, snapshot: Snapshot) -> None:
        self.knowledge, self.snapshot = knowledge, snapshot
        self.compile = Compiler(knowledge.facts, self._verify).compile
        self._weighed: dict[tuple[Criterion, int], Hit] = {}

    def _verify(self, candidates: Condition, words: Words) -> Iterator[int]:
        (keys,) = self.snapshot.columns(candidates, ["key"])
        for key, opened in zip(keys, map(self.opener(words), self.snapshot.bodies(keys)), strict=True):
            if self.knowledge.evidence.find(words, *opened):
                yield key

    def opener(self, criterion: Criterion) -> Callable[[bytes], tuple[Document, Analysis]]:
        """Opens as much of a body as the criterion's evidence needs."""
        needs = self.knowledge.needs.read(_wanted(criterion))
        return partial(open_part, needs=needs) if needs else open_body

    def evidence(self, criterion: Criterion, document: Document, analysis: Analysis) -> list[Evidence]:
        return [each for leaf in _wanted(criterion) for each in self.knowledge.evidence.find(leaf, document, analysis)]

    def ranked(self, criterion: Criterion, limit: int | None) -> Found:
        """The exact total and the best matches, scored in (0, 1]. A lower limit gives the start of the same order."""
        wanted = _wanted(criterion)
        if any(isinstance(leaf, Link) for leaf in wanted):
            return self._best_first(criterion, query_edges(wanted), limit)
        found = self.snapshot.top(self.compile(criterion), boosts_of(criterion), limit)
        return found._replace(scores=[BASE_SCORE + score for score in found.scores])

    def _best_first(self, criterion: Criterion, edges: list[Ceiling], limit: int | None) -> Found:
        """Opens records in order of their bounds, until none that is left could be among the best."""
        size = None if limit is None else max(limit, LEADING_HITS)
        total, keys, bounds = by_bound(self.snapshot, self.compile(criterion), edges, size)
        weighed: list[tuple[float, int]] = []
        hits = self._hits(criterion, keys[:LEADING_HITS])
        for key, bound in zip(keys[:LEADING_HITS], bounds, strict=False):
            if limit is not None and len(weighed) >= limit and (not limit or weighed[limit - 1][0] >= bound):
                break
            hit = self._weighed[criterion, key] = next(hits)
            insort(weighed, (hit.score, key), key=lambda each: -each[0])
        for key, bound in zip(keys[len(weighed) : limit], bounds[len(weighed) :], strict=False):
            weighed.append((min(bound, weighed[-1][0]), key))
        best = weighed[:limit]
        # A match with no edge, as 男 is for `男 OR A 治疗 B`, is still a match.
        return Found(total, [key for _, key in best], [max(weight, _LEAST) / len(edges) for weight, _ in best])

    def hits(self, criterion: Criterion, keys: Sequence[int], scores: Sequence[float] | None = None) -> list[Hit]:
        """Each with its evidence and subgraph. A hit's score is the subgraph's weight, unless `scores` give another."""
        known = [self._weighed.get((criterion, key)) for key in keys] if self._weighed else [None] * len(keys)
        others = self._hits(criterion, [key for key, hit in zip(keys, known, strict=True) if not hit])
        hits = [hit or next(others) for hit in known]
        if scores is None:
            return hits
        return [replace(hit, score=round(score, 4)) for hit, score in zip(hits, scores, strict=True)]

    def _hits(self, criterion: Criterion, keys: Sequence[int]) -> Iterator[Hit]:
        finders = [(leaf, self.knowledge.evidence.finder(leaf)) for leaf in _wanted(criterion)]
        for document, analysis in map(self.opener(criterion), self.snapshot.bodies(keys)):
            found = [(leaf, find(document.text, analysis)) for leaf, find in finders]
            subgraph = matched_subgraph(found, document, analysis)
            yield Hit(
                id=document.id,
                score=subgraph.weight,
                evidence=[each for _, evidence in found for each in evidence],
                subgraph=subgraph,
                sex=document.sex,
                age=document.age,
                department=document.department,
                date=document.date,
                patient=document.patient,
            )

    def steps(self, criterion: Criterion) -> list[Step]:
        """The count after each condition, up to the first that leaves nothing."""
        steps: list[Step] = []
        conditions: list[Condition] = []
        for part in conjuncts(criterion):
            conditions.append(self.compile(part))
            steps.append(Step(str(part), self.snapshot.count(AllOf(tuple(conditions)))))
            if not steps[-1].left:
                break
        return steps

    def left_out(self, criterion: Criterion) -> dict[str, int]:
        fields = {
            field_name(leaf) for leaf, wanted in leaves(criterion) if wanted and isinstance(leaf, Field | FieldRange)
        }
        return {field: self._failing_for_want_of(field, criterion) for field in sorted(fields)}

    def _failing_for_want_of(self, field: str, criterion: Criterion) -> int:
        unknown = Not(Has(field_term(field)))
        return self.snapshot.count(AllOf((unknown, self.compile(criterion, field), Not(self.compile(criterion)))))

    def unlinked_total(self, criterion: Criterion) -> int | None:
        unlinked = _unlinked(criterion)
        return None if unlinked == criterion else self.snapshot.count(self.compile(unlinked))


def _wanted(criterion: Criterion) -> list[Leaf]:
    return [leaf for leaf, is_wanted in leaves(criterion) if is_wanted]


def _unlinked(criterion: Criterion) -> Criterion:
    if isinstance(criterion, And | Or):
        return type(criterion)(tuple(map(_unlinked, criterion.parts)))
    if isinstance(criterion, Link):
        return And((criterion.head, Or((criterion.tail, replace(criterion.tail, status="possible")))))
    return criterion
