import csv
import sqlite3
from contextlib import closing

import pytest
from python_calamine import CalamineWorkbook

import yisou
from yisou import InputError, QueryError


def note(name, date, text, **fields):
    return {"id": name, "patient": name.split("-")[0], "date": date, "text": text} | fields


NOTES = [
    note("007-1", "2023-01-10", "诊断：2型糖尿病。无发热。", sex="男", age=59, department="内分泌科", visit="1"),
    note("007-2", "2024-02-01", "予二甲双胍治疗。", age=60, department="心血管内科", visit="2"),
    note("b-1", "2024-03-01", "诊断：糖尿病。无发热。", sex="女", age=71, department="心内科", visit="1"),
    note("b-2", "2024-03-04", "发热。予二甲双胍治疗。家族史：无特殊。", department="心内科", visit="1"),
    note("c-1", None, "诊断：糖尿病、高血压。"),
    {"id": "alone", "text": "咳嗽。"},
    note("day30-1", "2024-01-01", "予华法林治疗。"),
    note("day30-2", "2024-01-31", "今日牙龈出血。"),
    note("day31-1", "2024-01-01", "予华法林治疗。"),
    note("day31-2", "2024-02-01", "今日消化道出血。停用华法林。"),
    note("earlier-1", "2024-01-01", "今日牙龈出血。"),
    note("earlier-2", "2024-01-05", "予华法林治疗。"),
    note("history-1", "2024-01-01", "予华法林治疗。"),
    note("history-2", "2024-01-10", "既往有消化道出血。"),
    note("undated-1", "2024-01-01", "予华法林治疗。"),
    note("undated-2", None, "今日牙龈出血。"),
    note("together-1", "2024-01-01", "今日牙龈出血。予华法林治疗。"),
]


@pytest.fixture(scope="module")
def ward(tmp_path_factory):
    with yisou.open(tmp_path_factory.mktemp("ward")) as library:
        library.add("records", NOTES)
        yield library


def ids(library, query, by="patient"):
    return sorted(hit.id for hit in library.cohort(query, by, limit=None).hits)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("糖尿病 二甲双胍", "007 b"),
        ("糖尿病 -二甲双胍", "c"),
        ("无发热", "007"),
        ("糖尿病 未提及:发热", "c"),
        ("糖尿病 缺少:家族史", "007 c"),
        ("男 二甲双胍", "007"),
        ("老年 糖尿病", "007 b"),
        ("老年 科室:内分泌科", ""),
        ("科室:心内科 科室:内分泌科", "007"),
        ("科室:心内科 科室:内分泌科 日期:2024", ""),
        ("糖尿病 日期:2024", "007 b"),
        ("同一记录:(糖尿病 日期:2024)", "b"),
        ("糖尿病 -同一记录:(糖尿病 日期:2024)", "007 c"),
        ("咳嗽", "alone"),
        ("华法林 之后30天内 出血", "day30"),
        ("华法林之后３０天内出血", "day30"),
        ("华法林 后1个月内 出血", "day30"),
        ("华法林 之後五周內 出血", "day30 day31"),
        ("华法林 之后31-60天内 出血", "day31"),
        ("华法林 之后 出血", "day30 day31"),
        ("华法林 之前7天内 出血", "earlier"),
        ("华法林 前后30天内 出血", "day30 earlier"),
        ("(华法林 OR 利伐沙班) 之后 (出血 -牙龈出血)", "day31"),
        ("停用:华法林 -华法林之后30天内出血", "day31"),
        ("华法林 之后 华法林", "day31"),
        ("华法林 之后30天内 -出血", "day31 earlier history together undated"),
    ],
)
def test_conditions_hold_across_a_patients_notes(ward, query, expected):
    assert ids(ward, query) == expected.split()
    assert ids(ward, ward.cohort(query).read_as) == expected.split()


def test_visits_of_two_patients_may_share_a_number(ward):
    assert [(hit.id, hit.patient) for hit in ward.cohort("糖尿病 二甲双胍", "visit").hits] == [("1", "b")]
    assert ids(ward, "糖尿病 无发热", "visit") == ["1"]
    assert ids(ward, "糖尿病 二甲双胍", "record") == []


def test_an_interval_gives_its_pair_and_counts_what_it_cannot_place(ward):
    found = ward.cohort("华法林 之后30天内 出血")
    assert [(each.id, each.evidence[0].text) for each in found.hits[0].records] == [
        ("day30-1", "华法林"),
        ("day30-2", "牙龈出血"),
    ]
    assert found.left_out == {"date": 1, "order": 2}
    assert ward.cohort("华法林 -(华法林 之后30天内 出血)").kept_in == {"date": 1, "order": 2}


@pytest.mark.parametrize(
    ("date", "text", "began"),
    [
        ("2024-02-03", "5天前出现胃出血。", "2024-01-29"),
        ("2024-02-03", "主诉：胃出血5天。\n诊断：胃出血。", "2024-01-29"),
        (None, "2024-01-20出现胃出血。", "2024-01-20"),
        ("2024-01-03", "5天前出现胃出血。", None),
        ("2024-01-10", "主诉：反复胃出血3年。", None),
        ("2024-01-10", "既往史：胃出血。\n诊断：肺炎、胃出血。", None),
        ("2024-01-10", "现病史：今日胃出血。\n既往史：胃出血。\n诊断：胃出血。", "2024-01-10"),
    ],
)
def test_an_event_is_dated_by_the_text_where_that_says_when(library, date, text, began):
    library.add("records", [note("p-1", "2024-01-01", "予华法林治疗。"), note("p-2", date, text)])
    hits = library.cohort("华法林 之后30天内 出血").hits
    assert [
        str(event.date) for hit in hits for record in hit.records if record.id == "p-2" for event in record.events
    ] == [began] * bool(began)


def test_one_note_can_date_both_events(library):
    library.add("records", [note("p-1", "2024-01-11", "10天前开始服用华法林，今日牙龈出血。")])
    assert ids(library, "华法林 之后10天内 出血", "record") == ["p-1"]
    assert ids(library, "华法林 之后9天内 出血", "record") == ids(library, "出血 之后 华法林") == []


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("之后30天内 出血", "each side"),
        ("华法林 之后30天内", "each side"),
        ("华法林 之后48小时内 出血", "not a time"),
        ("华法林 之后 30天内 出血", "not a time"),
        ("华法林 之后30-7天内 出血", "ends before"),
        ("华法林 之后 既往:出血", "history"),
        ("-华法林 之后30天内 出血", "no event"),
        ("房颤 之后 华法林 之后 出血", "of its own"),
    ],
)
def test_an_unclear_interval_is_refused(ward, query, cause):
    with pytest.raises(QueryError, match=cause):
        ward.cohort(query)


@pytest.mark.parametrize(
    ("texts", "query", "holds"),
    [
        (["予华法林治疗。", "停用华法林。"], "在用:华法林", False),
        (["予华法林治疗。", "停用华法林。"], "停用:抗凝药", True),
        (["停用华法林。", "予华法林治疗。"], "在用:华法林", True),
        (["停用华法林。", "予华法林治疗。"], "停用:华法林", False),
        (["予华法林治疗。", "停用抗凝药。"], "停用:华法林", True),
        (["予利伐沙班治疗。", "停用华法林。"], "在用:抗凝药", True),
        (["停用华法林。", "既往口服华法林。"], "在用:华法林", False),
        (["予甲乙丙丁治疗。", "停用甲乙丙丁。"], "在用:甲乙丙丁", False),
        (["患者男，50岁。", "患者女，50岁。"], "男", False),
    ],
)
def test_the_latest_statement_decides(library, texts, query, holds):
    library.add("records", [note("p-2", "2024-02-01", texts[1]), note("p-1", "2024-01-01", texts[0])])
    found = library.cohort(query)
    assert found.total == holds
    assert all(record.evidence for hit in found.hits for record in hit.records)


def test_steps_unknowns_and_breakdowns(ward):
    found = ward.cohort("糖尿病 老年 -发热")
    assert [(step.condition, step.left) for step in found.steps] == [("糖尿病", 3), ("老年", 2), ("-发热", 1)]
    assert (found.left_out, found.ungrouped) == ({"age": 1}, 1)
    counted = ward.cohort("糖尿病", breakdowns=True).breakdowns
    sex, age, department, year, concepts = (
        {each.value: each.count for each in getattr(counted, name)} for name in counted.__struct_fields__
    )
    assert sex == {"男": 1, "女": 1, None: 1}
    assert age == {"50-59": 1, "70-79": 1, None: 1}
    assert department == {"内分泌科": 1, "心内科": 1, None: 1}
    assert year == {"2023": 1, "2024": 1, None: 1}
    assert concepts == {"二甲双胍": 2, "2型糖尿病": 1, "发热": 1, "高血压": 1}


def test_a_concept_is_counted_where_a_digest_has_no_room_for_it(library):
    diseases = [each.id for each in library.knowledge.terminology.concepts.values() if each.type == "disease"][:60]
    crowded = f"诊断：糖尿病、{'、'.join(diseases)}。\n既往史：痛风。"
    library.add(
        "records",
        [note("a-1", None, crowded), note("b-1", None, "糖尿病。痛风。"), note("c-1", None, "糖尿病。痛风。")],
    )
    first = library.cohort("糖尿病", breakdowns=True).breakdowns.concepts[0]
    assert (first.value, first.count) == ("痛风", 3)


def test_pages_make_up_the_whole(ward):
    whole = ward.cohort("-咳嗽", limit=None).hits
    assert [hit for offset in range(0, 12, 4) for hit in ward.cohort("-咳嗽", limit=4, offset=offset).hits] == whole
    assert len(whole) == 9


def test_export_holds_every_member_and_its_evidence(ward, tmp_path):
    assert ward.export_cohort("糖尿病 二甲双胍", tmp_path / "out.xlsx") == 2
    book = CalamineWorkbook.from_path(tmp_path / "out.xlsx")
    header, *rows = book.get_sheet_by_name("evidence").to_python()
    texts = {each["id"]: each["text"] for each in NOTES}
    rows = [dict(zip(header, row, strict=True)) for row in rows]
    assert sorted(row["record"] for row in rows) == ["007-1", "007-2", "b-1", "b-2"]
    assert all(texts[row["record"]][int(row["start"]) : int(row["end"])] == row["text"] for row in rows)
    assert sorted(row[0] for row in book.get_sheet_by_name("patients").to_python()[1:]) == ["007", "b"]
    assert ["left after", "糖尿病", 3] in book.get_sheet_by_name("query").to_python()


def test_export_by_record_keeps_those_without_evidence(ward, tmp_path):
    ward.export_cohort("-华法林", tmp_path / "out.csv", "record")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        exported = sorted(row["id"].strip() for row in csv.DictReader(file))
    assert exported == sorted(hit.id for hit in ward.search("-华法林", limit=None).hits)


def test_a_saved_query_is_run_on_the_records_as_they_stand(cli, jsonl, tmp_path):
    assert cli("cohorts", "list", "--json").json == []
    cli("add", "records", jsonl(NOTES[:2]))
    assert "1 patient" in cli("cohort", "糖尿病", "-发热", "--save", "无热").out
    assert "--replace" in cli("cohort", "糖尿病", "--save", "无热").err
    cli("add", "records", jsonl(NOTES))
    (found,) = cli("cohorts", "run", "无热", "--json", "--export", tmp_path / "out.csv").json
    assert (found["id"], found["total"], (tmp_path / "out.csv").exists()) == ("无热", 2, True)
    cli("cohort", "咳嗽", "--by", "visit", "--save", "无热", "--replace")
    assert [(each["query"], each["by"]) for each in cli("cohorts", "list", "--json").json] == [("咳嗽", "visit")]
    assert cli("cohorts", "forget", "无热").code == 0
    assert "no query is saved" in cli("cohorts", "run", "无热").err


def test_bad_arguments_are_refused(ward):
    with pytest.raises(InputError, match="patient, visit, record"):
        ward.cohort("糖尿病", "ward")
    with pytest.raises(QueryError):
        ward.save_query("broken", "(糖尿病")
    assert ward.saved_queries() == []


@pytest.mark.parametrize("patient", ["p", "p" * 300, None])
def test_one_member_among_many_is_known_from_all_of_its_notes(library, patient):
    others = [{"id": f"o{at}", "text": "咳嗽。"} for at in range(120)]
    own = [{"id": "a", "text": "痛风。咳嗽。"}, {"id": "b", "text": "复诊。", "sex": "女"}]
    library.add("records", others + [each | {"patient": patient} for each in own])
    found = library.cohort("痛风", breakdowns=True)
    assert [(hit.id, hit.sex) for hit in found.hits] == [(patient or "a", patient and "女")]
    assert [(each.value, each.count) for each in found.breakdowns.concepts] == [("咳嗽", 1)]


def test_a_mark_is_on_one_member_or_is_refused(library):
    library.add("records", NOTES[:2])
    for visit in ("1", "2"):
        library.mark("糖尿病", visit, "include", "visit")
    library.add("records", NOTES[2:6])
    assert list(library.marks("糖尿病", "visit")) == ["2"]
    with pytest.raises(InputError, match="2 visits have the id '1'"):
        library.mark("糖尿病", "1", "exclude", "visit")
    with pytest.raises(InputError, match="there is no patient"):
        library.mark("糖尿病", "b-1", "exclude")
    library.mark("咳嗽", "alone", "doubt")
    assert list(library.marks("咳嗽")) == ["alone"]


@pytest.mark.parametrize("patient", ["a b", "p" * 300])
def test_a_timeline_holds_its_own_record_and_no_other_patients(library, patient):
    library.add(
        "records", [{"id": f"r{at}", "patient": each, "text": "咳嗽。"} for at, each in enumerate((patient, "a_b"))]
    )
    assert [note.id for note in library.timeline("r0")] == ["r0"]


@pytest.mark.parametrize(
    ("department", "stored", "shown"),
    [
        ("内科(一)", "科室:内科(一)", "科室:内科(一)"),
        ("协和·东院", "科室:协和·东院", "科室:协和·东院"),
        ("(本部)内科", "科室:(本部)内科", '科室:"(本部)内科"'),
        ("内科 一区", '科室:"内科 一区"', '科室:"内科 一区"'),
    ],
)
def test_marks_are_found_under_the_name_that_format_1_gives_their_cohort(library, department, stored, shown):
    query = f'科室:"{department}" 发热'
    library.add("records", {"id": "a", "patient": "p", "department": department, "text": "发热。"})
    library.mark(query, "p", "include")
    with closing(sqlite3.connect(library.path / "marks.sqlite")) as connection:
        assert connection.execute("SELECT query FROM marks").fetchall() == [(f"{stored} 发热",)]
    assert list(library.marks(query)) == ["p"]
    assert library.search(query).read_as == f"{shown} 发热"
