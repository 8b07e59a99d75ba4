"""Forms with tick boxes and yes-or-no answers. The labels are model-labelled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import yisou

FINDINGS = ["高血压", "糖尿病", "冠心病", "痛风", "头痛"]


def read(text):
    return {each.sense: each.assertion for each in yisou.analyze(text).mentions}


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("吸烟：□有 ☑无\n饮酒：☑有 □无", {"吸烟": "absent", "饮酒": "present"}),
        ("高血压 有□ 无☑ 糖尿病 有☑ 无□", {"高血压": "absent", "糖尿病": "present"}),
        ("高血压：□是☑否；糖尿病：☑是□否", {"高血压": "absent", "糖尿病": "present"}),
        ("高血压：□有 □无\n糖尿病 有□ 无□\n痛风：☑有 □无", {"痛风": "present"}),
        ("是否吸烟：否\n是否有糖尿病：是", {"吸烟": "absent", "糖尿病": "present"}),
        ("是否有糖尿病：□是 ☑否", {"糖尿病": "absent"}),
        ("有无痛风：无；有无糖尿病：有", {"痛风": "absent", "糖尿病": "present"}),
        ("高血压（ ） 糖尿病（√） 冠心病（×）", {"糖尿病": "present"}),
        ("[√]头痛 [ ]痛风", {"头痛": "present"}),
        ("诊断：高血压（ ）；痛风（ ）", {"高血压": "present", "痛风": "present"}),
        ("是否有糖尿病？", {"糖尿病": "hypothetical"}),
        ("□√咳嗽 □咳痰、咯血 ■发热", {"咳嗽": "present", "发热": "present"}),
        ("药物过敏史：□无 ☑有（青霉素）", {"药物过敏": "present", "过敏@青霉素": "present"}),
        ("患者□发热3天", {"发热": "present"}),
    ],
)
def test_a_form_says_what_was_filled_in(text, found):
    assert read(text) == found


@given(st.lists(st.booleans(), min_size=5, max_size=5), st.booleans(), st.sampled_from(["", " ", "、", "；", "\n"]))
def test_only_ticked_options_are_found(ticks, box_first, gap):
    options = [("☑" if ticked else "□", name) for ticked, name in zip(ticks, FINDINGS, strict=True)]
    text = "既往史：" + gap.join(box + name if box_first else name + box for box, name in options)
    assert read(text) == {name: "present" for box, name in options if box == "☑"}


def test_an_unticked_word_outside_the_lexicon_is_not_found(library):
    library.add("records", {"id": "a", "text": "体征：☑瓦氏蓝斑 □紫晕圈"})
    assert [library.search(query).total for query in ("瓦氏蓝斑", "紫晕圈", '"紫晕圈"')] == [1, 0, 1]
