"""Simulated users, and what the ranking learns from them."""

import random

import pytest

import yisou
from yisou.drafts import whole_file
from yisou.errors import InputError
from yisou.feedback import learner

IDS = [f"d{number:02}" for number in range(14)]


@pytest.fixture
def clinic(library):
    """Doctors whom only feedback tells apart."""
    library.add("doctors", [{"id": each, "department": "心内科", "text": "高血压、冠心病、房颤"} for each in IDS])
    return library


def crowd(doctor, query="高血压", size=15, **signals):
    return [{"user": f"{doctor}-{query}-{at}", "query": query, "id": doctor, **signals} for at in range(size)]


def order(library, query="高血压", **options):
    return [hit.id for hit in library.doctors(query, limit=20, **options).hits]


def test_high_ratings_promote_and_low_ones_demote(clinic):
    clinic.add_feedback("doctors", crowd("d00", rating=1) + crowd("d13", rating=5))
    hits = clinic.doctors("高血压", limit=20).hits
    assert (hits[0].id, hits[-1].id) == ("d13", "d00")
    assert hits[0].feedback > 0 == hits[1].feedback > hits[-1].feedback


def test_each_topic_learns_its_own_favourite(clinic):
    clinic.add_feedback("doctors", crowd("d05", "高血压", rating=5) + crowd("d09", "房颤", rating=5))
    assert (order(clinic, "高血压")[0], order(clinic, "心房颤动")[0]) == ("d05", "d09")


def test_implicit_signals_alone_teach(clinic):
    clinic.add_feedback("doctors", crowd("d00", dwell=1) + crowd("d13", dwell=120, clicks=3))
    assert order(clinic)[::13] == ["d13", "d00"]


def test_a_returning_user_gets_their_own_preference_and_nobody_else_does(clinic):
    own = [{"user": "ann", "query": "高血压", "id": doctor, "rating": x} for doctor, x in (("d07", 5), ("d13", 1))]
    clinic.add_feedback("doctors", crowd("d13", rating=5) + own)
    assert order(clinic, user="ann")[::13] == ["d07", "d13"]
    assert order(clinic, user="bob") == order(clinic)
    assert order(clinic)[0] == "d13"


@pytest.mark.parametrize("query", ["高血压", "高血压头晕{}号"])
def test_one_users_thousand_ratings_move_little(clinic, query):
    clinic.add_feedback("doctors", crowd("d03", size=3, rating=5))
    flood = ({"user": "eve", "query": query.format(at), "id": "d13", "rating": 5} for at in range(1000))
    clinic.add_feedback("doctors", flood)
    hits = {hit.id: hit for hit in clinic.doctors("高血压", limit=20).hits}
    assert next(iter(hits)) == "d03"
    assert hits["d13"].feedback < 0.05 * hits["d13"].score


def test_a_new_doctor_gets_seen(clinic):
    clinic.add_feedback("doctors", [event for each in IDS[:-1] for event in crowd(each, rating=5)])
    assert order(clinic).index("d13") == 9


def test_feedback_never_passes_an_emergency(clinic):
    clinic.add("doctors", [{"id": "er", "department": "急诊科", "text": "抢救"}])
    clinic.add_feedback("doctors", crowd("d01", "突然胸痛", 50, rating=5) + crowd("er", "突然胸痛", 50, rating=1))
    assert order(clinic, "突然胸痛")[:2] == ["er", "d01"]


@pytest.mark.parametrize(("collection", "command"), [("records", "search"), ("consultations", "similar")])
def test_the_other_collections_are_only_reordered(library, collection, command):
    library.add(collection, [{"id": each, "text": "咳嗽三天" if each < "d05" else "骨折"} for each in IDS])
    before = [hit.id for hit in getattr(library, command)("咳嗽", collection).hits]
    library.add_feedback(collection, crowd(before[-1], "咳嗽", rating=5) + crowd("d09", "咳嗽", rating=5))
    after = [hit.id for hit in getattr(library, command)("咳嗽", collection).hits]
    assert after[0] == before[-1]
    assert sorted(after) == sorted(before)


def test_the_regression_keeps_the_signal_that_predicts(clinic):
    chance = random.Random(1)
    ratings = [chance.randint(1, 5) for _ in range(200)]
    events = (
        {"user": at, "query": "房颤", "id": "d01", "rating": x, "dwell": 2**x * chance.uniform(1, 2), "taps": at % 2}
        for at, x in enumerate(each for each in ratings for _ in range(2))
    )
    clinic.add_feedback("doctors", events)
    fit = clinic.feedback_report("doctors").regression
    assert fit.r_squared > 0.9
    assert [bool(each) for each in fit.coefficients] == [True, False, False, False]


@pytest.mark.parametrize("how", ["user", "document", "query"])
def test_erased_feedback_leaves_no_trace(clinic, how):
    clinic.add_feedback("doctors", [{"user": "ann", "query": "高血压 zebra", "id": "d13", "rating": 5}])
    clinic.add_feedback("doctors", crowd("d02", rating=5))
    assert order(clinic)[:2] == ["d02", "d13"]
    never_finished = whole_file(next((clinic.path / "cache").glob("feedback-*")))
    with never_finished.__enter__() as draft:
        draft.write(b"zebra")
    if how == "user":
        clinic.erase_feedback("ann")
    else:
        clinic._forget_feedback_on("doctors", ["d13"] * (how == "document"), lambda q: how == "query" and "zebra" in q)
    assert order(clinic)[:2] == ["d02", "d00"]
    assert len(list(clinic.export_feedback())) == 15
    assert not [path for path in clinic.path.rglob("*") if path.is_file() and b"zebra" in path.read_bytes()]


@pytest.mark.parametrize("bad", [{"rating": 9}, {"id": "nobody"}, {"user": ""}, {"dwell": -1}, {"rating": None}])
def test_one_bad_event_stores_none(clinic, bad):
    good = crowd("d01", size=2, rating=5)
    with pytest.raises(InputError, match="event 2"):
        clinic.add_feedback("doctors", [good[0], good[1] | bad])
    assert not clinic.has_feedback("doctors")


def test_another_process_sees_new_feedback(clinic):
    with yisou.open(clinic.path) as other:
        for doctor, size in (("d04", 5), ("d08", 20)):
            clinic.add_feedback("doctors", crowd(doctor, size=size, rating=5))
            assert order(other)[0] == doctor


def test_a_large_model_lags_a_little_and_a_users_own_preference_never(clinic, monkeypatch):
    monkeypatch.setattr(learner, "ALWAYS_FRESH", 10)
    clinic.add_feedback("doctors", crowd("d04", size=100, rating=5))
    clinic.add_feedback("doctors", {"user": "ann", "query": "高血压", "id": "d08", "rating": 5})
    assert (order(clinic)[1], order(clinic, user="ann")[0]) == ("d00", "d08")
    clinic.add_feedback("doctors", crowd("d08", size=2, rating=5))
    assert order(clinic)[:2] == ["d04", "d08"]


def test_the_commands(clinic, cli, jsonl, tmp_path):
    (tmp_path / "a.csv").write_bytes("用户,查询,编号,评分\r\n甲,高血压,d09,5\r\n".encode("gb18030"))
    assert cli("feedback", "add", tmp_path / "a.csv", "--in", "doctors").out == "Added 1 event.\n"
    assert "from feedback" in cli("doctors", "高血压", "--user", "甲").out
    assert cli("feedback", "report").out.count("the keyword weighs") == 18
    exported = cli("feedback", "export", "--user", "甲").json
    assert cli("feedback", "erase", "--user", "甲", "--json").json == [{"erased": 1}]
    assert order(clinic)[0] == "d00"
    cli("feedback", "add", jsonl(exported), "--in", "doctors")
    assert order(clinic)[0] == "d09"
