"""Feedback, and what is learned from it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import asdict, replace

from yisou.documents import Collection, as_collection
from yisou.documents.rows import Row
from yisou.errors import InputError
from yisou.feedback.events import Event, event_rows, to_event
from yisou.feedback.keywords import keywords_of
from yisou.feedback.log import SCHEMA, Log
from yisou.intents.topics import likeliest_topic, read_topics
from yisou.library.limiting import Limiting
from yisou.store import erase
from yisou.terminology import fold

if TYPE_CHECKING:
    from yisou.feedback.learner import Learner
    from yisou.feedback.report import FeedbackReport

FeedbackSource = str | PathLike[str] | Event | Mapping[str, Any]
"""A file, or one event."""
_LONGEST_READ = 1000
_LEARN_AT_ONCE = 100
"""After this many events in one call, the call learns, so that the next query need not."""


class Learning(Limiting):
    def add_feedback(
        self,
        collection: Collection,
        sources: FeedbackSource | Iterable[FeedbackSource],
        *,
        encoding: str | None = None,
        skip_unknown: bool = False,
    ) -> int:
        """Stores all of the events or, on any error, none, and returns how many.

        An event about a document that is not in the collection is an error, unless `skip_unknown` leaves it out.
        """
        read_query = lru_cache(1 << 16)(self._task_and_keywords)
        with self._snapshot(collection) as snapshot:
            key_of = lru_cache(1 << 16)(snapshot.key_of)

            def events() -> Iterator[tuple[Event, str]]:
                for place, row in _rows(sources, encoding):
                    event = to_event(row, place)
                    if row.get("collection", collection) != collection:
                        raise InputError(f"{place}: this is feedback on {row['collection']}, not on {collection}")
                    if key_of(event.id) is not None:
                        task, keywords = read_query(event.query)
                        stored = replace(event, id=self._stored_id(collection, event.id), task=event.task or task)
                        yield stored, keywords
                    elif not skip_unknown:
                        raise InputError(f"{place}: {collection} has no id {event.id!r}; see --in and --skip-unknown")

            count = self._feedback_log().add(collection, events())
        if count >= _LEARN_AT_ONCE:
            self._learner(collection).model(self._feedback_log().version(collection))
        return count

    def has_feedback(self, collection: Collection) -> bool:
        """Next to free, and creates no file. Ask it before fetching candidates only for `feedback_gains`."""
        return self._keeps_feedback() and self._feedback_log().version(collection).events > 0

    def feedback_gains(
        self,
        collection: Collection,
        query: str,
        user: str | None,
        ids: Sequence[str],
        scores: Sequence[float],
        *,
        task: str | None = None,
    ) -> list[float]:
        """What feedback adds to each candidate's content score: in the scores' own unit, and negative to demote.

        Pass the best candidates by content (a few pages of them), add each gain to its score, sort again, and report
        the gain as the hit's `feedback`. Scores may have any scale that starts at zero, and a gain is a share of its
        own score. Every gain is 0 where there is no feedback.
        """
        if not len(ids) or not self._keeps_feedback() or not (now := self._feedback_log().version(collection)).events:
            return [0.0] * len(ids)
        from yisou.feedback.blending import gains

        learner, (own_task, keywords) = self._learner(collection), self._task_and_keywords(query)
        model = learner.model(now)
        person = learner.person(_user_name(user), now) if user else None
        ids = [self._stored_id(collection, each) for each in ids]
        added: list[float] = gains(model, person, task or own_task, keywords.split(), ids, scores).tolist()
        return added

    def feedback_report(self, collection: Collection) -> "FeedbackReport":
        from yisou.feedback.report import report_on

        if not self.has_feedback(as_collection(collection)):
            raise InputError(f"there is no feedback on {collection}; add some with `yisou feedback add`")
        version = self._feedback_log().version(collection)
        return report_on(self._learner(collection).model(version, exact=True), version.events)

    def export_feedback(
        self, *, user: str | None = None, collection: Collection | None = None
    ) -> Iterator[dict[str, Any]]:
        """The events as they were stored, the oldest first. `add_feedback` reads them again."""
        chosen = collection and as_collection(collection), user and _user_name(user)
        return self._feedback_log().export(*chosen) if self._keeps_feedback() else iter(())

    def erase_feedback(self, user: str) -> int:
        """Removes a user's events in every collection, and all that was learned from them. Returns how many."""
        return self._leave_no_trace(self._feedback_log().erase(_user_name(user))) if self._keeps_feedback() else 0

    def _forget_feedback_on(self, collection: str, ids: Iterable[str], quotes: Callable[[str], bool]) -> int:
        """Removes the events about these documents, any event whose query `quotes` is true of, and what was learned."""
        if not self._keeps_feedback():
            return 0
        return self._leave_no_trace(self._feedback_log().forget(collection, ids, quotes))

    def _leave_no_trace(self, erased: int) -> int:
        """Also where nothing was erased, so that running it again completes an erasure that was interrupted."""
        self._learners.clear()
        # The drafts of a killed writer too.
        erase(list((self.path / "cache").glob("*feedback-*")))
        self._feedback_log().database.scrub()
        return erased

    def _task_and_keywords(self, query: str) -> tuple[str, str]:
        """The task is that of `task_of`, from the same reading as the keywords."""
        knowledge, beginning = self.knowledge, query[:_LONGEST_READ]
        conditions, _ = read_topics(beginning, knowledge.analyser, knowledge.reader)
        return likeliest_topic(conditions, knowledge.terminology), keywords_of(conditions, fold(beginning))

    def _keeps_feedback(self) -> bool:
        return "feedback" in self._databases or (self.path / "feedback.sqlite").exists()

    def _feedback_log(self) -> Log:
        return Log(self._database("feedback", SCHEMA))

    @cached_property
    def _learners(self) -> dict[str, "Learner"]:
        return {}

    def _learner(self, collection: str) -> "Learner":
        from yisou.feedback.learner import Learner

        return self._learners.get(collection) or self._learners.setdefault(
            collection, Learner(self._feedback_log(), collection, self.path / "cache")
        )


def _user_name(user: str) -> str:
    """As `to_event` stores it."""
    return str(user).strip().encode(errors="replace").decode()


def _rows(sources: FeedbackSource | Iterable[FeedbackSource], encoding: str | None) -> Iterator[Row]:
    for number, source in enumerate([sources] if isinstance(sources, str | PathLike | Event | Mapping) else sources, 1):
        if isinstance(source, str | PathLike):
            yield from event_rows(Path(source), encoding)
        elif isinstance(source, Event | Mapping):
            yield f"event {number}", asdict(source) if isinstance(source, Event) else dict(source)
        else:
            raise InputError(f"event {number}: expected a path, an Event or a dict, not {type(source).__name__}")
