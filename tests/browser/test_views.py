"""What the pages compute. These need no browser."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import yisou
from yisou.documents.values import written_age
from yisou.query.cohort_reading import CohortReader
from yisou.web.pages.annotated import passages, quotations
from yisou.web.pages.charts import columns, facets_of
from yisou.web.pages.chips import Chip, chips_of, narrowed
from yisou.web.pages.drawing import MOST_NODES, draw
from yisou.web.pages.messages import in_chinese, translations


def chips(part):
    return [part] if isinstance(part, Chip) else [chip for each in part.parts for chip in chips(each)]


def found(library, query):
    return {hit.id for hit in library.search(query, limit=None, log=False).hits}


@pytest.mark.parametrize(
    ("query", "place", "removed", "denied"),
    [
        ("发烧", 0, "", "否认:发热"),
        ("头痛 (发热 OR 咳嗽)", 1, "头痛 咳嗽", "头痛 (否认:发热 OR 咳嗽)"),
        ("头痛 发热 OR 咳嗽", 0, "发热 OR 咳嗽", "(否认:头痛 发热) OR 咳嗽"),
        ("头痛 -(发热 咳嗽)", 2, "头痛 -发热", "头痛 -(发热 否认:咳嗽)"),
        ("头痛 -发热", 1, "头痛", "头痛 否认:发热"),
        ("男性头痛不伴发热", 1, "性别:男 否认:发热", "性别:男 否认:头痛 否认:发热"),
        ("既往史:(发热 OR 咳嗽)", 1, "既往史:发热", "既往史:发热 OR 既往史:否认:咳嗽"),
        ("头痛 家族史:糖尿病", 1, "头痛", None),
        ("头痛 未提及:发热", 1, "头痛", "头痛 否认:发热"),
        ("头痛 ICD:C00-C97", 1, "头痛", None),
        ("头痛 华法林 之后30天内 出血", 1, "头痛", None),
    ],
)
def test_a_chip_rewrites_its_own_condition(served, query, place, removed, denied):
    chip = chips(chips_of(query, CohortReader(served.library.knowledge.query_analyser)))[place]
    assert (chip.removed, chip.switches.get("denied")) == (removed, denied)


WORDS = ["发热", "咳嗽", "高血压", "糖尿病", "心悸", "黑便", "胸痛", "水肿"]
SHAPES = st.recursive(
    st.sampled_from(["{}", "{}", "既往史:{}", "{} 男", "{} 体温>38"]),
    lambda inner: st.builds(str.format, st.sampled_from(["({} {})", "({} OR {})", "({} -({}))"]), inner, inner),
    max_leaves=5,
)


@given(SHAPES, st.permutations(WORDS), st.sampled_from([("denied", "否认:"), ("possible", "疑似:")]))
def test_switching_a_chip_is_as_editing_the_query(served, shape, words, switch):
    library, (status, prefix) = served.library, switch
    shown = chips(chips_of(shape.format(*words), library.knowledge.reader))
    chip = next(each for each in shown if each.text.endswith(words[0]))
    assert found(library, chip.switches[status]) == found(library, shape.format(prefix + words[0], *words[1:]))
    assert words[0] not in chip.removed
    assert all(word in chip.removed for word in words[1 : shape.count("{}")])


def test_a_very_long_query_is_one_chip(served):
    query = " ".join(f'"{number}"' for number in range(300))
    assert len(chips(chips_of(query, served.library.knowledge.reader))) == 1


@pytest.mark.parametrize("query", ["发热 OR 高血压", "糖尿病 年龄>55 日期>=2024-03-01", "-咳嗽"])
def test_a_facet_leads_to_as_many_records_as_it_says(served, query):
    library = served.library
    breakdowns = library.cohort(query, "record", limit=0, breakdowns=True).breakdowns
    for values in facets_of(breakdowns, narrowed(query, library.knowledge.reader)).values():
        assert values and [each.count for each in values] == [len(found(library, each.query)) for each in values]


def test_a_chart_keeps_the_empty_bands(served):
    ages = served.library.cohort("阑尾炎 OR 肾盂肾炎", breakdowns=True).breakdowns.age
    assert columns(ages, step=10) == [("20", 1), ("30", 0), ("40", 0), ("50", 1)]


PIECES = [
    "主诉：",
    "【既往史】",
    "查体:",
    "\r\n",
    " ",
    "无",
    "发热",
    "右下腹",
    "压痛",
    "、",
    "。",
    "T 39℃",
    "<b>",
    "😀",
]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), st.integers(0, 20), st.integers(1, 6))
def test_a_record_loses_none_of_its_text_and_marks_what_matched(text, start, length):
    shown = passages(text, yisou.analyze(text), [(start, start + length)])
    runs = [run for each in shown for run in [(each.heading, False), *(r for s in each.stretches for r in s.runs)]]

    def bare(written):
        return re.sub(r"[\s:：]", "", written)

    assert bare("".join(piece for piece, _ in runs)) == bare(text)
    assert bare("".join(piece for piece, matched in runs if matched)) == bare(text[start : start + length])


def test_evidence_in_one_sentence_is_quoted_once(served):
    (hit,) = served.library.search("诊断:(肾盂肾炎 糖尿病)", log=False).hits
    (quotation,) = quotations(hit.evidence)
    assert quotation.runs == [("急性肾盂肾炎", True), ("；", False), ("2型糖尿病", True), ("；高血压", False)]


def test_a_crowded_graph_keeps_what_matched(library):
    diseases = [each.id for each in library.knowledge.terminology.concepts.values() if each.type == "disease"]
    text = f"诊断：{'；'.join(diseases[:60])}。\n现病史：无耳鸣。"
    library.add("records", {"id": "a", "text": text})
    drawing = draw(library.graph("a"), library.get("records", "a")[1], [(len(text) - 3, len(text) - 1)])
    assert len(drawing.rows) == MOST_NODES and drawing.omitted
    assert [row.node.name for row in drawing.rows if row.matched] == ["耳鸣"]


@pytest.mark.parametrize(("years", "shown"), [(72.0, "72岁"), (0.833, "10个月"), (1.5, "18个月"), (0.008, "3天")])
def test_ages(years, shown):
    assert written_age(years) == shown


@pytest.mark.parametrize("query", ["发热)", '"发热', "发热 OR", "性别:猫", "ICD:甲", "日期>昨天", "缺少:猫", "疑似:男"])
def test_query_errors_are_in_chinese(served, query):
    with pytest.raises(yisou.QueryError) as raised:
        served.library.search(query)
    assert not re.search("[a-z]{3}", in_chinese(str(raised.value)))


def test_every_translated_message_is_still_in_the_source():
    source = "".join(path.read_text(encoding="utf-8") for path in Path(yisou.__file__).parent.rglob("*.py"))
    longest = (max(english.split("{}"), key=len).strip(" ;,:") for english in translations())
    assert [each for each in longest if each not in source] == ["Not Found"]
