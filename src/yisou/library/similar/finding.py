"""Similar consultations and cases."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from operator import mul
from os import PathLike
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from yisou.documents import Collection, Document, to_document
from yisou.engine import EVERYTHING, Condition, Snapshot
from yisou.engine.conditions import Has
from yisou.errors import InputError
from yisou.language import Analysis
from yisou.library.bodies import open_body, open_part
from yisou.library.entries import analyse
from yisou.library.learning import Learning
from yisou.library.matching import Matcher
from yisou.library.similar.results import SimilarHit, SimilarResults, Tuning
from yisou.query.needs import Needs
from yisou.query.terms import field_term
from yisou.terminology.regions import REGIONS, region_of

if TYPE_CHECKING:
    from yisou.library.similar.models import OpenModel
    from yisou.ranking.similar.scoring import Ranked

LONGEST_QUERY = 50_000
MOST_HITS = 10_000
_FEEDBACK_CANDIDATES = 50
_TUNING_CANDIDATES = 200
_FEWEST_JUDGED = 10
_NOTHING = Needs([], measurements=False, relations=False)
_WEIGHTS = """CREATE TABLE IF NOT EXISTS weights (
    collection TEXT NOT NULL, model TEXT NOT NULL, segment TEXT NOT NULL, weight REAL NOT NULL,
    PRIMARY KEY (collection, model, segment)
)"""


class Similar(Learning):
    def similar(
        self,
        text: str | None = None,
        collection: Collection = "consultations",
        *,
        like: str | None = None,
        limit: int = 10,
        sex: str | None = None,
        age: float | str | None = None,
        region: str | None = None,
        where: str | None = None,
        model: str = "default",
        user: str | None = None,
        weights: Mapping[str, float] | None = None,
        exhaustive: bool = False,
    ) -> SimilarResults:
        """The documents most like a text, or most like the stored document whose id is `like`.

        `like` leaves out that document and the others of its patient.
        `sex`, `age` and `region` count towards the score; `where`, a `search` query, is what excludes. `weights`
        override those of the segments that they name. `exhaustive` scores every document, as the paper's model does.
        """
        if not 0 <= limit <= MOST_HITS:
            raise InputError(f"the limit must be from 0 to {MOST_HITS:,}")
        with self._snapshot(collection) as snapshot:
            document, analysis, own_key = self._example(snapshot, collection, text, like)
            opened = self._open_model(model)
            shares = opened.model.shares(self._tuned_weights(collection, opened) | dict(weights or {}))
            reading, asker = opened.reader.read(collection, _with_fields(document, sex, age, region), analysis)
            among, left_out = self._eligible(snapshot, where, document, own_key)
            learns = limit > 0 and self.has_feedback(collection)
            wanted = limit + learns * _FEEDBACK_CANDIDATES
            ranker = opened.ranker(collection, snapshot, exhaustive or model == "paper")
            total, found = ranker.top(among, left_out, reading, asker, shares, wanted)
            documents = (open_part(body, _NOTHING)[0] for body in snapshot.bodies([each.key for each in found]))
            names = [each.name for each in opened.model.segments]
            hits = [_hit(*each, names, shares) for each in zip(found, documents, strict=True)]
        return SimilarResults(
            query=document.text,
            model=model,
            sex=asker.sex,
            age=asker.age,
            region=asker.region,
            total=total,
            hits=self._with_feedback(collection, document.text, user, hits)[:limit] if learns else hits,
        )

    def prepare_similar(
        self,
        collection: Collection = "consultations",
        model: str = "default",
        progress: Callable[[int, int], None] | None = None,
    ) -> None:
        """Builds now what the next `similar` would have to. A long build calls `progress(done, total)`."""
        with self._snapshot(collection) as snapshot:
            self._open_model(model).ranker(collection, snapshot, progress=progress)

    def tune(
        self,
        judgements: str | PathLike[str] | Iterable[Mapping[str, Any]],
        collection: Collection = "consultations",
        *,
        queries: str | PathLike[str] | None = None,
        model: str = "default",
        save: bool = True,
    ) -> Tuning:
        """Fits the segments' weights to rows of `query`, `id` and `grade`, and keeps them if they measure better.

        With a file of `queries`, a row's `query` is an id in that file.
        """
        from yisou.library.similar.judgements import read_judgements
        from yisou.ranking.similar.tuning import Pool, cross_validate

        with self._snapshot(collection) as snapshot:
            judged, opened = read_judgements(judgements, queries, snapshot), self._open_model(model)
            if len(judged) < _FEWEST_JUDGED:
                raise InputError(f"tuning needs {_FEWEST_JUDGED} queries with a grade above 0, and has {len(judged)}")
            ranker, declared, pools = opened.ranker(collection, snapshot), opened.model.shares({}), []
            for text, grades in judged:
                query = opened.reader.read(collection, *self._example(snapshot, collection, text, None)[:2])
                _, found = ranker.top(EVERYTHING, set(), *query, declared, _TUNING_CANDIDATES)
                pools.append(Pool.of(found, grades, len(declared)))
        fit, names = cross_validate(pools, declared), [each.name for each in opened.model.segments]
        if saved := save and fit.after > fit.before:
            self._keep_weights(collection, model, dict(zip(names, fit.weights, strict=True)))
        return Tuning(
            model=model,
            queries=len(pools),
            before=round(fit.before, 4),
            after=round(fit.after, 4),
            gain=round(fit.after - fit.before, 4),
            standard_error=round(fit.standard_error, 4),
            declared={name: round(each, 4) for name, each in zip(names, declared, strict=True)},
            weights={name: round(each, 4) for name, each in zip(names, fit.weights, strict=True)},
            saved=saved,
        )

    def reset_tuning(self, collection: Collection = "consultations", model: str = "default") -> None:
        """Goes back to the declared weights."""
        with self._snapshot(collection):
            self._keep_weights(collection, self._open_model(model).model.name, {})

    @cached_property
    def _models(self) -> dict[str, "OpenModel"]:
        return {}

    def _open_model(self, name: str) -> "OpenModel":
        if not (opened := self._models.get(name)) or not opened.is_current(self.knowledge):
            from yisou.library.similar.models import OpenModel

            opened = self._models[name] = OpenModel(self.path, name, self.knowledge)
        return opened

    def _eligible(
        self, snapshot: Snapshot, where: str | None, example: Document, own_key: int | None
    ) -> tuple[Condition, set[int]]:
        """What a hit must meet. Then the keys that may not be hits: the example's and its patient's."""
        left_out = set() if own_key is None else {own_key}
        if example.patient:
            left_out.update(snapshot.columns(Has(field_term("patient", example.patient)), ["key"])[0])
        if where is None:
            return EVERYTHING, left_out
        return Matcher(self.knowledge, snapshot).compile(self.knowledge.reader.read(where)), left_out

    def _example(
        self, snapshot: Snapshot, collection: str, text: str | None, like: str | None
    ) -> tuple[Document, Analysis, int | None]:
        """What the hits should be like, and its key if it is stored."""
        if bool(text and text.strip()) == bool(like):
            raise InputError("give either a text or the id of a stored document")
        if like:
            if (key := snapshot.key_of(like)) is None:
                raise InputError(f"{collection} has no id {like!r}")
            return *open_body(next(snapshot.bodies([key]))), key
        if len(text or "") > LONGEST_QUERY:
            raise InputError(f"the text is longer than {LONGEST_QUERY:,} characters")
        document = Document(id="", text=(text or "").encode(errors="replace").decode())
        return document, analyse(self.knowledge, collection, document), None

    def _with_feedback(
        self, collection: Collection, query: str, user: str | None, hits: list[SimilarHit]
    ) -> list[SimilarHit]:
        gains = self.feedback_gains(collection, query, user, [hit.id for hit in hits], [hit.score for hit in hits])
        moved = (
            replace(hit, score=round(hit.score + gain, 4), feedback=round(gain, 4))
            for hit, gain in zip(hits, gains, strict=True)
        )
        return sorted(moved, key=lambda hit: -hit.score)

    def _tuned_weights(self, collection: str, opened: "OpenModel") -> dict[str, float]:
        """On the scale of the declared weights. There are none once the model has other segments than were tuned."""
        if not (self.path / "similar.sqlite").exists():
            return {}
        with self._database("similar", _WEIGHTS).read() as connection:
            query = "SELECT segment, weight FROM weights WHERE collection = ? AND model = ?"
            tuned = dict(connection.execute(query, (collection, opened.model.name)))
        declared = {each.name: each.weight for each in opened.model.segments}
        scale = sum(declared.values())
        return {name: scale * weight for name, weight in tuned.items()} if tuned.keys() == declared.keys() else {}

    def _keep_weights(self, collection: str, model: str, weights: dict[str, float]) -> None:
        with self._database("similar", _WEIGHTS).write() as connection:
            connection.execute("DELETE FROM weights WHERE collection = ? AND model = ?", (collection, model))
            rows = [(collection, model, *each) for each in weights.items()]
            connection.executemany("INSERT INTO weights VALUES (?, ?, ?, ?)", rows)


def _with_fields(document: Document, sex: str | None, age: float | str | None, region: str | None) -> Document:
    if sex is None and age is None and region is None:
        return document
    if region and not region_of(region):
        raise InputError(f"{region[:40]!r} is not a province, a prefecture-level city or one of {' '.join(REGIONS)}")
    given = to_document({"text": "?", "sex": sex, "age": age}, "the query", "query")
    age = document.age if given.age is None else given.age
    return replace(document, sex=given.sex or document.sex, age=age, region=region or document.region)


def _hit(ranked: "Ranked", document: Document, names: list[str], shares: list[float]) -> SimilarHit:
    parts = zip(names, map(mul, shares, ranked.likeness), strict=True)
    return SimilarHit(
        id=document.id,
        score=round(ranked.score, 4),
        # round() with digits takes several times as long, a hundred times a query.
        segments={name: (part * 1e4 + 0.5) // 1 / 1e4 for name, part in parts if part},
        shared=ranked.shared,
        text=document.text,
        title=document.title,
        answer=document.answer,
        sex=document.sex,
        age=document.age,
        region=document.region,
        department=document.department,
        date=document.date,
    )
