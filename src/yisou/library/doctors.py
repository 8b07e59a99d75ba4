"""Finding a doctor."""

import datetime
import threading
from collections.abc import Callable
from functools import cache, cached_property
from itertools import islice
from typing import TYPE_CHECKING

from yisou.documents import Document, to_document
from yisou.engine import EVERYTHING, Snapshot
from yisou.errors import InputError
from yisou.feedback.events import LONGEST_QUERY
from yisou.library.bodies import open_body
from yisou.library.learning import Learning
from yisou.library.relating import Relating
from yisou.terminology.compounds import label

if TYPE_CHECKING:
    from yisou.library.doctors_results import DoctorHit, DoctorResults
    from yisou.ranking.doctors.availability import Availability
    from yisou.ranking.doctors.ordering import Placed
    from yisou.ranking.doctors.roster import Fit, Roster

MOST_HITS = 10_000
ADVICE = "This may be an emergency. Go to the emergency department (急诊科) or call 120 now."
_ROSTERS_KEPT = 8
_ALTERNATIVES = 3
_LONGEST_WORD = 40
_SHOWN, _LEAST_SHOWN = 5, 0.03
_building = threading.Lock()


class Doctors(Learning, Relating):
    def doctors(
        self,
        text: str,
        *,
        limit: int = 10,
        when: str | datetime.date | None = None,
        user: str | None = None,
        sex: str | None = None,
        age: float | str | None = None,
        today: datetime.date | None = None,
    ) -> "DoctorResults":
        """The doctors who suit a complaint, a disease, a department or a name, each with the reasons.

        `when` is a time such as 周三上午, 明天 or a date, counted from `today`, which is now unless it is given. With a
        time of day, it leaves out the clinics that have ended. `sex` and `age` are the patient's, and outweigh
        what the text says.
        """
        from yisou.library.doctors_results import DoctorResults
        from yisou.ranking.doctors.availability import availability
        from yisou.ranking.doctors.days import read_when
        from yisou.ranking.doctors.ordering import CLOSED, put_in_order

        if not 0 <= limit <= MOST_HITS:
            raise InputError(f"the limit must be from 0 to {MOST_HITS:,}")
        if not text.strip():
            raise InputError("describe the complaint, or give a name, a department or a disease")
        if len(text) > LONGEST_QUERY:
            raise InputError(f"the text is longer than {LONGEST_QUERY:,} characters")
        text, now = text.encode(errors="replace").decode(), today or datetime.datetime.now()
        day, minute = (now.date(), 60 * now.hour + now.minute) if isinstance(now, datetime.datetime) else (now, 0)
        time = read_when(str(when), day, minute) if when else None
        patient = to_document({"text": "?", "sex": sex, "age": age}, "the query", "query")
        roster = self._roster_for(text, patient, limit)
        fit, respelled = self._fit(roster, text, patient), None
        if not fit.named and not fit.scores.any() and not fit.triage.departments:
            if respelled := self._respelled(roster, text):
                roster = self._roster_for(respelled, patient, limit)
                fit = self._fit(roster, respelled, patient)
        triage, profiles = fit.triage, roster.profiles
        status_of = cache(lambda row: availability(profiles[row].schedule, time, day, minute))
        total, placed = put_in_order(
            fit,
            roster.emergency_rows,
            limit,
            lambda row: bool(profiles[row].schedule) and status_of(row).status in CLOSED,
            lambda rows, scores: self.feedback_gains(
                "doctors", respelled or text, user, [profiles[row].document.id for row in rows], scores
            ),
        )
        return DoctorResults(
            query=text,
            total=total,
            hits=[_hit(roster, fit, each, status_of) for each in placed],
            when=str(time) if time else None,
            sex=triage.sex,
            age=triage.age,
            emergencies=triage.emergencies,
            advice=ADVICE if triage.emergencies else None,
            findings=list(map(label, triage.senses)),
            diseases=_leading(triage.diseases),
            departments=_leading(triage.departments),
        )

    def _fit(self, roster: "Roster", text: str, patient: Document) -> "Fit":
        return roster.fit(text, self.knowledge.analyser.analyze(text, consultation=True), patient.sex, patient.age)

    def _respelled(self, roster: "Roster", text: str) -> str | None:
        """The department or concept that a word in pinyin, or a mistyped one, stands for."""
        if len(word := text.strip()) > _LONGEST_WORD:
            return None
        return (word.isascii() and roster.spelled(word)) or next(iter(self.did_you_mean(word)), None)

    @cached_property
    def _rosters(self) -> dict[tuple[int, str, tuple[int, ...]], "Roster"]:
        return {}

    def _roster_for(self, text: str, patient: Document, limit: int) -> "Roster":
        """Every doctor or, on a cluster that has very many, its candidates for this text."""
        from yisou.library.doctors_candidates import candidate_keys, is_large_cluster, sampled_keys

        with self._snapshot("doctors") as snapshot:
            if not is_large_cluster(snapshot):
                return self._roster(snapshot, sorted(snapshot.columns(EVERYTHING, ["key"])[0]))
            roster = self._read_roster(snapshot, candidate_keys(self.knowledge, snapshot, text, patient, limit))
            roster.content.weigh_as(self._roster(snapshot, sampled_keys(snapshot)).content)
            return roster

    def _roster(self, snapshot: Snapshot, keys: list[int]) -> "Roster":
        """Kept by the keys that the snapshot shows, as two snapshots of one generation may show different doctors."""
        version = snapshot.generation, self.knowledge.stamp, tuple(keys)
        if roster := self._rosters.get(version):
            return roster
        with _building:
            if version not in self._rosters:
                for at, old in enumerate(reversed(list(self._rosters)), 1):
                    if old[:2] != version[:2] or at >= _ROSTERS_KEPT:
                        del self._rosters[old]
                self._rosters[version] = self._read_roster(snapshot, keys)
            return self._rosters[version]

    def _read_roster(self, snapshot: Snapshot, keys: list[int]) -> "Roster":
        from yisou.ranking.doctors.profiles import read_profile
        from yisou.ranking.doctors.roster import Roster

        profiles, analyser = [], self.knowledge.analyser
        for document, analysis in map(open_body, snapshot.bodies(keys)):
            profile = read_profile(document)
            profiles.append((profile, analysis if profile.text == document.text else analyser.analyze(profile.text)))
        return Roster(profiles, self.knowledge.terminology)


def _leading(shares: dict[str, float]) -> dict[str, float]:
    return {name: round(share, 3) for name, share in islice(shares.items(), _SHOWN) if share >= _LEAST_SHOWN}


def _hit(roster: "Roster", fit: "Fit", placed: "Placed", status_of: Callable[[int], "Availability"]) -> "DoctorHit":
    from yisou.library.doctors_results import Colleague, DoctorHit
    from yisou.ranking.doctors.ordering import CLOSED

    def card(row: int) -> dict[str, str]:
        document = roster.profiles[row].document
        return {name: getattr(document, name) for name in ("id", "name", "department", "title", "hospital")}

    profile, status = roster.profiles[placed.row], status_of(placed.row)
    colleagues = roster.colleagues(placed.row, fit) if status.status in CLOSED else ()
    available = islice((row for row in colleagues if status_of(row).status == "available"), _ALTERNATIVES)
    return DoctorHit(
        **card(placed.row),
        score=round(placed.score, 4),
        feedback=round(placed.feedback, 4),
        text=profile.text,
        schedule=profile.schedule or None,
        reasons=roster.reasons(placed.row, fit),
        availability=status,
        alternatives=[Colleague(**card(row), next=status_of(row).next) for row in available],
    )
