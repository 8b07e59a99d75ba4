"""Cohorts against a plain model that knows what each generated note says, and loops over every patient."""

import random
from collections import defaultdict
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import yisou

FINDINGS = ["咳嗽", "头痛", "腹泻"]
SENTENCES = {"now": "今日{}。", "past": "既往有{}。", "denied": "无{}。", "taken": "予{}治疗。", "stopped": "停用{}。"}
DRUGS = ["华法林", "利伐沙班"]


def generate():
    rng = random.Random(4)
    for number in range(260):
        says = {each: rng.choice(["now", "past", "denied"]) for each in FINDINGS if rng.random() < 0.45}
        says |= {each: rng.choice(["taken", "stopped"]) for each in DRUGS if rng.random() < 0.3}
        yield {
            "id": f"r{number}",
            "patient": f"p{rng.randrange(70)}",
            "visit": f"v{rng.randrange(2)}",
            "date": rng.choice([None, *[date(2023, 12, 20) + timedelta(rng.randrange(24))] * 5]),
            "sex": rng.choice([None, None, "男", "女"]),
            "age": rng.choice([None, 59, 60]),
            "says": says,
        }


NOTES = list(generate())


def grouped(by):
    groups = defaultdict(list)
    for note in sorted(NOTES, key=lambda note: note["date"] or date.min):
        name = {"patient": note["patient"], "visit": note["visit"], "record": note["id"]}[by]
        groups[note["patient"], name].append(note)
    return groups


@pytest.fixture(scope="module")
def ward(tmp_path_factory):
    with yisou.open(tmp_path_factory.mktemp("ward")) as library:
        texts = ("".join(SENTENCES[how].format(what) for what, how in note["says"].items()) for note in NOTES)
        library.add("records", [note | {"text": text or "复诊。"} for note, text in zip(NOTES, texts, strict=True)])
        yield library


def told(notes, what):
    return [note["says"][what] for note in notes if what in note["says"]]


def follows(notes, first, second, days):
    dated = [note for note in notes if note["date"]]
    return any(
        a is not b and 0 <= (b["date"] - a["date"]).days <= days
        for a in dated
        for b in dated
        if a["says"].get(first) == b["says"].get(second) == "now"
    )


def of_finding(name):
    return st.sampled_from(
        [
            (name, lambda notes: bool({"now", "past"} & set(told(notes, name)))),
            (f"无{name}", lambda notes: set(told(notes, name)) == {"denied"}),
            (f"既往:{name}", lambda notes: "past" in told(notes, name)),
            (f"未提及:{name}", lambda notes: not told(notes, name)),
        ]
    )


def old_in_2024(note):
    return note["age"] == 60 and note["date"] is not None and note["date"].year == 2024


findings = st.sampled_from(FINDINGS)
conditions = findings.flatmap(of_finding) | st.sampled_from(
    [
        ("在用:华法林", lambda notes: told(notes, "华法林")[-1:] == ["taken"]),
        ("停用:华法林", lambda notes: told(notes, "华法林")[-1:] == ["stopped"]),
        ("在用:抗凝药", lambda notes: any(told(notes, drug)[-1:] == ["taken"] for drug in DRUGS)),
        ("女", lambda notes: [note["sex"] for note in notes if note["sex"]][-1:] == ["女"]),
        ("(老年 日期:2024)", lambda notes: any(map(old_in_2024, notes))),
    ]
)
intervals = st.builds(
    lambda a, b, days: (f"({a} 之后{days}天内 {b})", lambda notes: follows(notes, a, b, days)),
    findings,
    findings,
    st.integers(0, 12),
)


def combined(parts):
    return st.one_of(
        st.builds(lambda a: (f"-({a[0]})", lambda notes: not a[1](notes)), parts),
        st.builds(lambda a, b: (f"({a[0]} {b[0]})", lambda notes: a[1](notes) and b[1](notes)), parts, parts),
        st.builds(lambda a, b: (f"({a[0]} OR {b[0]})", lambda notes: a[1](notes) or b[1](notes)), parts, parts),
    )


@settings(max_examples=200)
@given(st.recursive(conditions | intervals, combined, max_leaves=5), st.sampled_from(["patient", "visit"]))
def test_a_cohort_is_what_the_plain_model_selects(ward, case, by):
    query, holds = case
    found = ward.cohort(query, by, limit=None)
    expected = sorted(name for name, notes in grouped(by).items() if holds(notes))
    assert sorted((hit.patient, hit.id) for hit in found.hits) == expected
    assert found.total == found.steps[-1].left == len(expected)


@given(st.recursive(conditions, combined, max_leaves=5))
def test_a_cohort_of_records_is_a_search(ward, case):
    cohort, search = ward.cohort(case[0], "record", limit=None), ward.search(case[0], limit=None)
    assert sorted(hit.id for hit in cohort.hits) == sorted(hit.id for hit in search.hits)


@given(st.text(st.sampled_from('之后前内30天-()": 无'), max_size=14))
def test_any_string_is_answered_or_refused(ward, query):
    try:
        assert ward.cohort(f"咳嗽{query}头痛").total <= len(grouped("patient"))
    except yisou.QueryError as error:
        assert "\n" not in str(error)


@given(st.recursive(conditions | intervals, combined, max_leaves=3), st.sampled_from(["patient", "visit", "record"]))
def test_a_short_page_is_cut_from_the_whole_order(ward, case, by):
    whole = ward.cohort(case[0], by, limit=None).hits
    assert ward.cohort(case[0], by, limit=2, offset=1).hits == whole[1:3]
    assert [hit.score for hit in whole] == sorted((hit.score for hit in whole), reverse=True)
