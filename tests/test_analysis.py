from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

import yisou
from yisou.language.word_lists import word_lists
from yisou.terminology import fold

PIECES = [cue for cues in word_lists("cues").values() for cue in cues]
PIECES += (
    "发热 肺 右 上叶 腺癌 阿司匹林 片 单抗 术 切除 过敏 血钾 3.5 mmol/L 120/80mmHg 5年 2024-03-05 咳 痰 体重 T MS"
).split()
PIECES += [*"，。、；：（）？“”+ \n", "主诉：", "既往史：", "𠮷", "頭痛", "男", "60岁"]
notes = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=30).map("".join)


@given(notes)
def test_offsets_point_into_the_original(text):
    analysis = yisou.analyze(text, date(2024, 3, 5))
    assert all(text[each.start : each.end] == each.text != "" for each in analysis.mentions + analysis.measurements)
    assert "".join(text[section.start : section.end] for section in analysis.sections) == text
    assert all(0 < each.weight <= 1 and each.head != each.tail for each in analysis.relations)
    ends = [mention.end for mention in analysis.mentions]
    assert ends == sorted(ends)


@given(st.text())
def test_folding_keeps_length_and_is_stable(text):
    assert len(fold(text)) == len(text)
    assert fold(fold(text)) == fold(text)


def test_folding_spares_superscripts():
    assert fold("ＷＢＣ　發熱×10⁹℃") == "wbc 发热×10⁹℃"


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("【主诉】胸痛【现病史】昨日起病", ["主诉", "现病史"]),
        ("主 诉：胸痛\n过去史: 无", ["主诉", "既往史"]),
        ("一、主诉 胸痛\n二、体格检查\n正常\n(3)初步诊断：冠心病", ["主诉", "查体", "入院诊断"]),
        ("胸痛。既往史：无。家族史：无。", ["", "既往史", "家族史"]),
        ("患者主诉胸痛，否认药物过敏史：余无殊", [""]),
    ],
)
def test_sections(text, names):
    assert [section.name for section in yisou.analyze(text).sections] == names


def test_a_heading_inside_a_line_is_a_quotation():
    sections = yisou.analyze("主诉：腹痛\n现病史：外院就诊，诊断：胃炎。今来我院。\n既往史：无").sections
    assert [(each.name, each.within) for each in sections[1:4]] == [("现病史", ""), ("诊断", "现病史"), ("现病史", "")]


@pytest.mark.parametrize(
    ("text", "concepts"),
    [
        ("左肾多发囊肿", ["肾囊肿"]),
        ("肝、肾囊肿", ["肝囊肿", "肾囊肿"]),
        ("左肺下叶鳞癌", ["肺鳞癌"]),
        ("（胃窦）低分化腺癌", ["胃腺癌"]),
        ("肚子有点疼", ["腹痛"]),
        ("咳少量痰", ["咳痰"]),
        ("L4/5椎间盘突出", ["腰椎间盘突出症"]),
        ("苯磺酸氨氯地平片", ["氨氯地平"]),
        ("二尖瓣增厚，心脏超声示MS", ["增厚", "心脏超声", "二尖瓣狭窄"]),
        ("肢体麻木，头颅MRI后诊断MS", ["肢体麻木", "头颅MRI", "多发性硬化"]),
        ("间期 120 ms", []),
        ("高血压门诊", []),
        ("心情好，肝大小正常", []),
    ],
)
def test_concepts(text, concepts):
    assert [each.concept for each in yisou.analyze(text).mentions if each.type != "anatomy"] == concepts


@pytest.mark.parametrize(
    ("text", "name", "kind"),
    [
        ("予卡博瑞妥单抗治疗", "卡博瑞妥单抗", "drug"),
        ("口服芪蛭安络胶囊", "芪蛭安络胶囊", "drug"),
        ("行改良Koval术", "改良Koval术", "procedure"),
        ("诊断为柯林索综合征", "柯林索综合征", "disease"),
    ],
)
def test_unlisted_names_are_typed_by_their_ending(text, name, kind):
    assert [(each.text, each.type) for each in yisou.analyze(text).mentions if each.unlisted] == [(name, kind)]


@pytest.mark.parametrize("text", ["对头孢曲松过敏", "头孢曲松、磺胺均过敏", "过敏史：头孢曲松", "头孢曲松皮试阳性"])
def test_an_allergy_is_not_a_use(text):
    mentions = yisou.analyze(text).mentions
    assert "过敏@头孢曲松" in [each.sense for each in mentions]
    assert "drug" not in [each.type for each in mentions]


def test_grade_and_stage():
    first, second = (
        each for each in yisou.analyze("高血压病（2级，高危）；胃癌IIIB期").mentions if each.type == "disease"
    )
    assert (first.grade, second.stage) == ("2级", "3期")


@pytest.mark.parametrize(
    ("text", "sex", "age"),
    [
        ("患者，男性，45岁。育有1子1女。父亲70岁去世。", "男", 45),
        ("62岁女性，14岁初潮。", "女", 62),
        ("性别：女 年龄：38", "女", 38),
        ("患儿男，1岁6个月", "男", 1.5),
        ("头痛。25岁结婚，育1女，体健。", None, None),
        ("孩子3天没大便", None, None),
        ("本人女，28，头晕。", "女", 28),
    ],
)
def test_sex_and_age(text, sex, age):
    person = yisou.analyze(text).person
    assert (person.sex, person.age) == (sex, age)


def test_time_is_resolved_against_the_date():
    fever, gout = yisou.analyze("3天前发热。痛风10余年。", date(2024, 3, 5)).mentions
    assert (fever.timing.days_ago, fever.timing.onset) == (3, "2024-03-02")
    assert (round(gout.timing.duration_days), gout.timing.onset) == (3652, "2014")


def test_how_a_drug_is_taken():
    drug = yisou.analyze("静滴头孢曲松2g qd，连用5天抗感染").mentions[0].medication
    assert (drug.dose, drug.route, drug.frequency, drug.duration, drug.purpose) == (
        "2g",
        "静脉滴注",
        "qd",
        "5天",
        "抗感染",
    )
    assert yisou.analyze("因痛风服用非布司他").mentions[1].medication.purpose == "痛风"


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("有高血压、糖尿病，服用阿卡波糖、缬沙坦。", {"阿卡波糖 treats 糖尿病", "缬沙坦 treats 高血压"}),
        ("予奥美拉唑治疗胃炎。", {"奥美拉唑 treats 胃炎"}),
        ("含服硝酸甘油后胸痛缓解。", {"硝酸甘油 improves 胸痛"}),
        ("含服硝酸甘油后胸痛未缓解。", set()),
        ("服阿司匹林后出现黑便。", {"阿司匹林 causes 黑便"}),
        ("服用阿司匹林3年，导致黑便。", {"阿司匹林 causes 黑便"}),
        ("服用阿司匹林，饮食不洁导致腹泻。", set()),
        ("胃镜示胃溃疡，肠镜未见息肉。", {"胃镜 reveals 胃溃疡"}),
        ("因头痛查头颅CT。", {"头颅CT investigates 头痛"}),
        ("咳嗽3天，诊断为肺炎。", {"咳嗽 indicates 肺炎"}),
    ],
)
def test_relations(text, links):
    analysis = yisou.analyze(text)
    names = [mention.text for mention in analysis.mentions]
    assert {f"{names[each.head]} {each.type} {names[each.tail]}" for each in analysis.relations} == links
