"""Among very many doctors, a cluster names those whom the finder then scores."""

from yisou.documents import Document
from yisou.engine import EVERYTHING, Boost, Snapshot
from yisou.engine.opensearch.snapshots import PAGE, ClusterSnapshot
from yisou.engine.opensearch.vectors import Component
from yisou.library.knowledge import Knowledge
from yisou.library.limits import unlimited
from yisou.library.similar.cluster_scoring import ClusterRanker, Rarities
from yisou.library.similar.cluster_vectors import default_model, tag, version_of
from yisou.library.similar.vectors import VectorReader
from yisou.ranking.doctors.names import handles_in
from yisou.ranking.doctors.triage import EMERGENCY, Nurse

MOST_KEPT_WHOLE = 5_000
CANDIDATES = 300
"""Beyond twice the hits that are wanted."""
SAMPLE = 1_000
_BY_NAME, _ON_DUTY = 50, 20
_DEPARTMENT, _OVERRIDING = 0.1, 10.0
"""The boosts of a department that takes the whole complaint, and of what must be among the candidates."""


def is_large_cluster(snapshot: Snapshot) -> bool:
    whole = unlimited(snapshot)
    if not isinstance(whole, ClusterSnapshot) or whole.index.control.model != version_of(default_model()):
        return False
    return snapshot.count(EVERYTHING) > MOST_KEPT_WHOLE


def candidate_keys(knowledge: Knowledge, snapshot: Snapshot, text: str, patient: Document, limit: int) -> list[int]:
    """Those who suit the complaint best, those whom the text may name, and emergency doctors if it needs them."""
    whole, model, analysis = unlimited(snapshot), default_model(), knowledge.analyser.analyze(text, consultation=True)
    assert isinstance(whole, ClusterSnapshot)
    reader = VectorReader(model, knowledge)
    triage = Nurse(knowledge.terminology).triage(text, analysis, patient.sex, patient.age)
    reading, asker = reader.read("doctors", Document(id="", text=text), analysis)
    shares = model.shares({each.name: 0 for each in model.fields})
    suited = ClusterRanker(model, reader, "doctors", snapshot, whole, Rarities()).boosts(reading, asker, shares)
    suited += [_boost("sees", name, _DEPARTMENT * share) for name, share in triage.departments.items()]
    # Of the many who share a surname, those who suit the complaint come first.
    named = [_boost("name", handle, _OVERRIDING * len(handle)) for handle in handles_in(text)]
    searches = [(suited, min(CANDIDATES + 2 * limit, PAGE)), (named and named + suited, _BY_NAME + min(limit, 500))]
    if triage.emergencies:
        searches.append(([_boost("sees", EMERGENCY, _OVERRIDING), *suited], _ON_DUTY))
    found = (key for boosts, size in searches if boosts for key in snapshot.top(EVERYTHING, boosts, size).keys)
    return list(dict.fromkeys(found))


def sampled_keys(snapshot: Snapshot) -> list[int]:
    """Enough doctors to tell how rare a term is. Profiles are seen by every account."""
    whole = unlimited(snapshot)
    assert isinstance(whole, ClusterSnapshot)
    return whole.sample(SAMPLE)


def _boost(kind: str, value: str, weight: float) -> Boost:
    return Component(tag(kind, value)), weight
