import datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import yisou
from yisou.errors import InputError
from yisou.library.knowledge import built_in_knowledge
from yisou.ranking.doctors.availability import availability
from yisou.ranking.doctors.days import read_when
from yisou.ranking.doctors.emergencies import SIGNS
from yisou.ranking.doctors.schedules import schedule_text

DEMO = Path(yisou.__file__).parent / "cli" / "demo_data" / "doctors.jsonl"
MONDAY = datetime.date(2030, 3, 4)


@pytest.fixture(scope="module")
def hospital(tmp_path_factory):
    with yisou.open(tmp_path_factory.mktemp("hospital")) as opened:
        opened.add("doctors", DEMO)
        yield opened


@pytest.mark.parametrize(
    ("text", "department"),
    [
        ("最近老是反酸烧心", "消化内科"),
        ("膝盖疼，上下楼梯更明显", "骨科"),
        ("口渴多尿体重下降", "内分泌科"),
        ("身上起红疹子很痒", "皮肤科"),
        ("没有胸痛，就是有点咳嗽", "呼吸内科"),
        ("宝宝拉肚子两天了", "儿科"),
        ("孩子眼睛红", "眼科"),
        ("孩子上学后我一直失眠", "精神心理科"),
        ("女，30岁，小腹痛", "妇科"),
        ("心内科", "心血管内科"),
        ("xinneike", "心血管内科"),
        ("tangniaobing", "内分泌科"),
        ("頭痛", "神经内科"),
    ],
)
def test_a_complaint_reaches_its_department(hospital, text, department):
    first = hospital.doctors(text).hits[0]
    assert first.department == department
    assert first.reasons


def test_sex_and_age_decide_who_is_suggested(hospital):
    def departments(text, **patient):
        return [hit.department for hit in hospital.doctors(text, **patient).hits]

    assert departments("咳嗽", age="8个月")[0] == "儿科"
    assert "儿科" not in departments("咳嗽", age=40)
    assert not {"妇科", "产科"} & set(departments("小腹痛", sex="男"))


@pytest.mark.parametrize(
    "text", ["李演示", "liyanshi", "Li Yan Shi", "yanshi li", "lys", "李眼示", "李主任", "找李演示看胃病"]
)
def test_a_name_is_found_however_it_is_typed(hospital, text):
    assert hospital.doctors(text).hits[0].name == "李演示"


def test_a_word_in_a_complaint_is_not_a_name(library):
    rows = [("高原", "眼科", "白内障"), ("陈涛", "眼科", "青光眼"), ("曾甲", "神经内科", "头痛")]
    library.add("doctors", [{"id": name, "name": name, "department": at, "text": text} for name, at, text in rows])
    for text, name in {"去了高原以后头痛": "曾甲", "头痛，做过 ct": "曾甲", "高原": "高原", "zengjia": "曾甲"}.items():
        assert library.doctors(text).hits[0].name == name


@pytest.mark.parametrize(
    "text",
    "突然胸痛怎么办 我爸嘴歪了说话不清楚 鼻子流血不止 吐了好多血 以前有高血压，胸口剧痛出大汗 "
    "有高血压病史突然胸痛 既往史：高血压。现在突然胸痛 没有发烧但是突然胸痛 他没有呼吸了 "
    "小孩发烧抽搐 孩子误吞了电池 找李演示，突然胸痛 胸口像压了块石头，一身汗 吃了头孢后喉咙发紧全身起疹 "
    "孩子高烧抽了 孩子把纽扣电池吞下去了 怀孕8个月，肚子疼还流血 怀孕38周，胎动没了 拉黑便，头晕心慌 "
    "一天没感觉到胎动了 宝宝20天，发烧38度 叫他没反应".split(),
)
def test_an_emergency_comes_first(hospital, text):
    results = hospital.doctors(text)
    assert results.advice
    assert results.hits[0].department == next(iter(results.departments)) == "急诊科"


@pytest.mark.parametrize(
    "text",
    "没有胸痛，突然咳嗽 头痛不剧烈 没有呼吸困难 三年前突发胸痛，想开药 脑梗后遗症，偏瘫 如果突然胸痛怎么办 "
    "咳嗽不止，痰里有点出血 无呕血 如果没有呼吸了怎么办 没有胎动减少 孩子没吞电池 孩子咳嗽3天，发烧".split(),
)
def test_what_is_denied_past_or_imagined_is_no_emergency(hospital, text):
    assert hospital.doctors(text).emergencies == []


def test_every_sign_names_listed_concepts():
    named = {concept for *_, parts in SIGNS for part in parts for concept in part.concepts}
    assert not named - built_in_knowledge().terminology.concepts.keys()


def test_a_full_doctor_is_shown_with_available_colleagues(hospital):
    first = hospital.doctors("孙示例", when="周三上午", today=MONDAY).hits[0]
    assert first.availability.status == "full"
    assert [each.name for each in first.alternatives][:2] == ["李演示", "周样本"]
    assert (first.alternatives[0].next.date, first.alternatives[0].next.remaining) == (datetime.date(2030, 3, 6), 4)


def test_the_time_asked_for_decides_between_colleagues(hospital):
    firsts = [hospital.doctors("骨科", when=when, today=MONDAY).hits[0].name for when in ("周一", "周六")]
    assert firsts == ["尤示例", "许演示"]


@pytest.mark.parametrize(
    ("schedule", "when", "status"),
    [
        ("周一、周三上午", "周三上午", "available"),
        ("周一、周三上午", "周三下午", "off"),
        ("周一至周五 8:00-12:00", "后天早上", "available"),
        ("周一上午余3，下午已满", "今天下午", "full"),
        ("周三上午；3月6日停诊", "周三", "away"),
        ("周三上午；3月6日停诊", "下周三", "available"),
        ([{"day": "周三", "period": "上午", "remaining": 0}], "2030-03-06", "full"),
        ({"周三上午": 5}, "周三", "available"),
        ("周一至周五上午（周三除外）", "周三", "off"),
        ("周一至周五上午（周三除外）", "周四", "available"),
        ("周一至周五上午（周三除外），周三下午", "周三下午", "available"),
        ("除周三下午外，每天全天", "周三上午", "available"),
        ("除周三下午外，每天全天", "周三下午", "off"),
        ("周一至周五，周三除外", "周三", "off"),
        ("工作日上午；周二、周三除外", "周二", "off"),
        ("每月第二个周三上午", "3月13日", "available"),
        ("每月第二个周三上午", "3月6日", "off"),
        ("每月第一、三个周三上午、下午", "3月13日", "off"),
        ("每月最后一个周五下午", "3月29日", "available"),
        ("每月最后一个周五下午", "3月22日", "off"),
        ("每月5日、20日上午", "3月20日", "available"),
        ("24小时", "周日晚上", "available"),
        ("周一至周五24小时", "周日", "off"),
        ("单周周三上午", "周三", "unknown"),
        ("请电话咨询", "周三", "unknown"),
    ],
)
def test_schedules(schedule, when, status):
    assert availability(schedule_text(schedule), read_when(when, MONDAY), MONDAY).status == status


@pytest.mark.parametrize(
    ("schedule", "when", "clock", "day"),
    [
        ("周一上午", None, "17:05", 11),
        ("周一上午", "周一上午", "17:05", 11),
        ("周一上午", None, "11:00", 4),
        ("周一 8:00-11:30", None, "11:45", 11),
        ("周一下午2:00-5:30", None, "17:05", 4),
        ("周一下午2:00-5:30；3月4日余2", None, "17:05", 4),
        ("3月4日上午；3月5日上午", None, "13:00", 5),
        ("周一晚上6:00-9:00", None, "21:30", 11),
        ("24小时", None, "23:50", 4),
    ],
)
def test_a_clinic_that_has_ended_is_not_offered(library, schedule, when, clock, day):
    library.add("doctors", [{"id": "a", "text": "骨折", "schedule": schedule}])
    (hit,) = library.doctors("骨折", when=when, today=datetime.datetime.fromisoformat(f"{MONDAY} {clock}")).hits
    assert (hit.availability.status, hit.availability.next.date.day) == ("available", day)


def test_an_import_reads_day_columns_and_names_unread_schedules(cli, tmp_path):
    roster = tmp_path / "roster.csv"
    roster.write_text("姓名,擅长,周一,周二,周三,周四上午\n甲,骨折,上午,休,全天,√\n乙,白内障,,单周上午,,\n", "utf-8")
    shown = cli("add", "doctors", roster).out
    assert "Schedules not understood: 1." in shown
    assert "乙: 周二 单周上午" in shown
    (hit,) = cli("doctors", "骨折", "--json").json[0]["hits"]
    assert (hit["schedule"], hit["availability"]["status"]) == ("周一 上午;周三 全天;周四上午", "available")


def test_a_reason_quotes_the_profile(library):
    library.add("doctors", [{"id": "a", "text": "擅长急性心肌梗死"}, {"id": "b", "text": "擅长冠心病"}])
    assert {hit.id: hit.reasons for hit in library.doctors("冠心病").hits} == {
        "a": ["the profile covers 急性心肌梗死, which comes under 冠心病"],
        "b": ["the profile covers 冠心病"],
    }


SCHEDULE_WORDS = "周一 至 周日 上午 晚上 余 3 0 月 日 - : 已满 停诊 ， ； 、 2030 除外 除 每月 第二个 24小时 点"


@given(st.lists(st.sampled_from(SCHEDULE_WORDS.split())).map("".join))
def test_no_schedule_is_a_crash(schedule):
    found = availability(schedule, None, MONDAY)
    assert found.next is None or (found.next.date >= MONDAY and found.next.remaining != 0)


@given(
    st.lists(
        st.sampled_from("头痛 孩子 突然 胸痛 李 主任 zs 没有 ， 儿科 ü \n 男".split(" ")) | st.text(max_size=3)
    ).map("".join)
)
def test_any_text_gives_distinct_hits_in_order(hospital, text):
    hits = hospital.doctors(f"{text}?").hits
    assert len({hit.id for hit in hits}) == len(hits)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


@pytest.mark.parametrize(
    "bad",
    [{"text": " "}, {"text": "痛" * 10_001}, {"when": "随便"}, {"when": "2001-01-01"}, {"sex": "x"}, {"limit": -1}],
)
def test_bad_input_is_refused(hospital, bad):
    with pytest.raises(InputError):
        hospital.doctors(**{"text": "头痛"} | bad)


def test_profiles_that_change_take_effect(library):
    library.add("records", [{"id": "r", "text": "头痛"}])
    assert library.doctors("白内障").total == 0
    library.add("doctors", [{"id": "a", "text": "从医二十年", "specialties": ["白内障", "青光眼"]}])
    assert [hit.id for hit in library.doctors("白内障").hits] == ["a"]
    library.add("doctors", [{"id": "a", "text": "骨折"}])
    assert library.doctors("白内障").hits == []


def test_the_command(cli):
    cli("add", "doctors", DEMO)
    shown = cli("doctors", "陈示例").out
    assert "Away" in shown
    assert "Instead: 褚演示" in shown
    (answer,) = cli("doctors", "咳嗽", "--age", "3", "--when", "明天", "--limit", 1, "--json").json
    assert [hit["department"] for hit in answer["hits"]] == ["儿科"]


def test_a_childs_cough_suggests_no_cancer_unless_one_is_named(hospital):
    assert "肺癌" in hospital.doctors("咳嗽三天", age=64).diseases
    assert "肺癌" not in hospital.doctors("咳嗽三天", age=4).diseases
    assert next(iter(hospital.doctors("孩子得了白血病，发热").diseases)) == "白血病"
