import pytest
from hypothesis import given
from hypothesis import strategies as st

import yisou
from yisou.query.criteria import leaves
from yisou.terminology import fold

# A record, the queries that must find it, and those that must not. All are model-labelled.
CASES = [
    ("心梗后服波立维。", "心肌梗死|冠心病|氯吡格雷|抗血小板药|ICD:I21|ICD:I20-I25|icd:i2", "抗凝药|心绞痛|ICD:I63"),
    ("否认肝炎史。", "无肝炎|否认乙肝|无 肝炎|-肝炎|NOT 肝炎|未提及:哮喘", "肝炎|无肝病|未提及:肝炎"),
    ("昨日呕吐，今日无呕吐。", "呕吐", "无呕吐|-呕吐"),
    ("无高热，无牙龈出血。", "无高热|-发热", "无发热|无出血"),
    ("腹部无压痛，颜面无水肿。", "无压痛|无颜面水肿", "压痛|无水肿"),
    ("右肺未见结节。", "无右肺结节", "肺结节|无左肺结节|无肺结节"),
    ("浅表淋巴结无肿大，否认伤寒、 \r\n疟疾。", "无淋巴结肿大|无疟疾", "无肿大|疟疾"),
    ("出院医嘱：继续服用氯吡格雷。服用利伐沙班、华法林等抗凝药物，需观察出血。", "在用:氯吡格雷", "在用:华法林|华法林"),
    ("出院医嘱：服用阿司匹林期间如有黑便、便血等不适立即停药。", "在用:阿司匹林", "停用:阿司匹林"),
    ("二甲双胍不耐受，现用达格列净。", "停用:二甲双胍|在用:达格列净", "在用:二甲双胍"),
    ("服布洛芬后疼痛仍不能耐受。", "在用:布洛芬", "停用:布洛芬"),
    ("HbA1c由7.1%升至9.6%。", "HbA1c>9|HbA1c<7.5", "HbA1c>10"),
    ("HbA1c 75mmol/mol，糖尿病伴肾脏并发症。", "HbA1c=9|肾脏病", "HbA1c>10"),
    ("配偶患糖尿病。母亲患高血压。", "提及:糖尿病|家族:高血压", "家族:糖尿病|糖尿病"),
    ("心梗四项：肌红蛋白19.9ng/ml。", "肌红蛋白<20", "心肌梗死"),
    ("予氯化钾 13.4mmol静滴。", "氯化钾", "血钾>5"),
    ("右中肺结核。", "肺结核|感染", "肺炎"),
    ("肺结核。膀胱癌转移至胰腺。胰腺转移瘤。", "感染|膀胱癌|转移瘤|恶性肿瘤", "肺炎|胰腺癌"),
    ("乳酸 3.1mmol/L，予乳酸左氧氟沙星。", "乳酸>2|左氧氟沙星", ""),
    ("遵医嘱口服缬沙坦。", "在用:缬沙坦", "建议:缬沙坦"),
    ("否认烟酒嗜好。", "无吸烟|不饮酒", "吸烟"),
    ("左肺上叶鳞癌。", "肺癌|左肺癌|鳞癌|恶性肿瘤|肺", "右肺癌|肺腺癌"),
    ("左上腹胀痛。", "腹痛|上腹痛|疼痛", "下腹痛|胸痛"),
    ("行直肠癌根治术+肠粘连松解术。", "直肠癌|肠粘连松解术|手术", "胃癌"),
    (
        "肺结核待排。姐姐患红斑狼疮。建议化疗。",
        "疑似:肺结核|疑似结核|家族:红斑狼疮|建议:化疗",
        "肺结核|红斑狼疮|化疗|家族:肺结核",
    ),
    ("家族史：否认糖尿病。父亲患痛风。", "家族史:痛风|家族史:否认糖尿病", "无糖尿病|家族:糖尿病|痛风"),
    (
        "现病史：2年前患脑梗死，今头晕。\n出院诊断：耳石症。",
        "既往:脑梗死|本次:头晕|诊断:耳石症|缺少:既往史",
        "本次:脑梗死|诊断:头晕|缺少:诊断",
    ),
    ("鉴别诊断：胃溃疡。", "鉴别诊断:胃溃疡", "胃溃疡|诊断:胃溃疡"),
    ("服华法林，后停用华法林。口服二甲双胍。", "华法林|停用:抗凝药|在用:降糖药", "在用:华法林|停用:二甲双胍"),
    ("停用阿司匹林3天，术后恢复阿司匹林。", "在用:阿司匹林", "停用:阿司匹林"),
    ("出院医嘱：如出血需停用利伐沙班。", "", "停用:利伐沙班"),
    ("出院医嘱：口服氯吡格雷，一年后停用氯吡格雷。", "在用:氯吡格雷", "停用:氯吡格雷"),
    ("予地西泮后抽搐停止。曾服氨氯地平，已停。", "在用:地西泮|停用:氨氯地平", "停用:地西泮"),
    ("对头孢曲松过敏。", "头孢过敏|药物过敏|对头孢曲松过敏", "头孢曲松|抗生素|青霉素过敏"),
    (
        "主诉：见蓝斑纹。\n查体：无紫晕圈。",
        '蓝斑纹|"紫晕圈"|无紫晕圈|主诉:蓝斑纹|查体:"晕"',
        '紫晕圈|无蓝斑纹|查体:蓝斑纹|"斑晕"',
    ),
    ("考虑瓦氏蓝斑。母亲有紫晕圈。", "疑似:瓦氏蓝斑|家族:紫晕圈", "家族:瓦氏蓝斑|疑似:紫晕圈"),
    (
        "BP 190/100mmHg，复测130/80mmHg。",
        "收缩压>180|收缩压>=130 收缩压<=130|血压>=140/90",
        "收缩压>140 收缩压<180|收缩压>190",
    ),
    ("空腹血糖9.0mmol/L，CRP<5mg/L。", "血糖>160mg/dL|血糖 > 8|血糖:高|血糖8-10|CRP<10", "血糖>9|血糖:低|CRP>1|CRP<3"),
    ("剩余碱-4.5mmol/L，LVEF 35%。", "剩余碱<-3|LVEF<0.4", "剩余碱>0|LVEF>0.4"),
    ("父亲血压180/100mmHg。", "", "收缩压>140"),
    ("女，60岁，发热。", "60岁以上|60岁以下|老年女性发热|60岁|发热或咳嗽", "男|年龄>60|儿童|发热伴咳嗽"),
    ("因哮喘吸入布地奈德。胸片提示肺炎。", "布地奈德 治疗 哮喘|X线 提示 肺炎", "布地奈德 治疗 肺炎|胸片 提示 哮喘"),
    ("頭痛，服ＡＳＰＸ。", "头痛|頭疼|（头痛 OR 发热）|aspx|咳嗽 OR -发热", "-头痛|(发热 或 咳嗽) 头痛"),
]


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    with yisou.open(tmp_path_factory.mktemp("cases")) as library:
        library.add("records", [{"id": text, "text": text} for text, _, _ in CASES])
        yield library


@pytest.mark.parametrize(
    ("text", "query", "found"),
    [
        (text, query, queries is hit)
        for text, hit, miss in CASES
        for queries in (hit, miss)
        for query in queries.split("|")
        if query
    ],
)
def test_query(loaded, text, query, found):
    results = loaded.search(query, limit=None)
    hits = {hit.id: hit for hit in results.hits}
    assert (text in hits) == found
    assert results.total == len(hits)
    assert {hit.id for hit in loaded.search(results.read_as, limit=None).hits} == hits.keys()
    if found and any(each.wanted and each.kind != "field" for each in results.reading) and "OR -" not in query:
        assert hits[text].evidence
        assert all(text[each.start : each.end] == each.text in each.sentence for each in hits[text].evidence)


@given(
    st.text(st.sampled_from('无发热發熱aA１ \n"“-(：。𠮷＃\0') | st.characters(codec="utf-8"), min_size=1, max_size=30),
    st.data(),
)
def test_any_substring_is_found_when_quoted(loaded, text, data):
    text += "。"
    start = data.draw(st.integers(0, len(text) - 1))
    part = text[start : data.draw(st.integers(start + 1, len(text)))]
    loaded.add("consultations", {"id": "only", "text": text})
    quoted = "".join(each * 2 if fold(each) == '"' else each for each in part)
    (hit,) = loaded.search(f'"{quoted}"', "consultations").hits
    (evidence,) = hit.evidence
    assert evidence.start == fold(text).index(fold(part))
    assert text[evidence.start : evidence.end] == evidence.text
    assert fold(evidence.text) == fold(part)
    assert evidence.sentence[evidence.start - evidence.sentence_start :].startswith(evidence.text)


WORDS = (
    '发热 无 咳嗽 OR 或 NOT - ( ) " : 诊断: 既往: 家族: 缺少: ICD: 停用: '
    "体温 > = 38.5 ℃ 岁 以上 日期 2024 男 治疗 血钾 低 蓝"
).split()


@given(st.lists(st.sampled_from([*WORDS, " ", " "]) | st.text(max_size=2), max_size=8).map("".join))
def test_no_query_crashes(loaded, query):
    try:
        results = loaded.search(query, limit=None)
    except yisou.QueryError as error:
        assert "\n" not in str(error)
    else:
        assert results.total == len(results.hits)
        assert list(leaves(loaded.knowledge.reader.read(query)))


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("(发热 咳嗽", "( at position 1 is never closed"),
        ("发热)", ") at position 3 closes nothing"),
        ('头痛 "发热', "position 4 is never closed"),
        ("发热 OR", "nothing follows the OR"),
        (" ", "empty"),
        ("血钾>3kg", "not measured in kg"),
        ("日期>2024-13-01", "not a date"),
        ("血糖11-7", "血糖11-7 ends before it begins"),
        ("60-40岁", "ends before it begins"),
        ("日期:2024~2020", "ends before it begins"),
        ("ICD:I25-I20", "ends before it begins"),
        ("缺少:什么", "not a section"),
        ("(" * 40 + "发热" + ")" * 40, "nested"),
        ("发热" * 1001, "longer than"),
    ],
)
def test_a_bad_query_is_named(loaded, query, message):
    with pytest.raises(yisou.QueryError) as error:
        loaded.search(query)
    assert message in str(error.value)


def test_a_diagnosis_outranks_a_passing_mention(library):
    texts = {"past": "既往史：肺炎。", "course": "现病史：外院按肺炎治疗。", "diagnosis": "出院诊断：肺炎。"}
    library.add("records", [{"id": name, "text": text} for name, text in texts.items()])
    assert [hit.id for hit in library.search("肺炎").hits] == ["diagnosis", "course", "past"]


def test_no_result_names_the_condition_that_removed_the_last_records(library):
    library.add("records", [{"id": "a", "text": "发热，咳嗽"}, {"id": "b", "text": "发热"}])
    steps = library.search("发热 咳嗽 胸痛 头痛").steps
    assert [(step.condition, step.left) for step in steps] == [("发热", 2), ("咳嗽", 1), ("胸痛", 0)]


def test_fields_and_what_is_left_out_for_want_of_them(library):
    first = {"id": "a", "text": "发热", "age": 70, "department": "心血管内科", "date": "2024/3/5"}
    library.add("records", [first, {"id": "b", "text": "发热", "age": 30}, {"id": "c", "text": "发热"}])
    results = library.search("发热 老年")
    assert (results.total, results.left_out) == (1, {"age": 1})
    assert [library.search(query).total for query in ("科室:心内科", "日期:2024-03", "日期>2024-03-05")] == [1, 1, 0]


@pytest.mark.parametrize("patient", ["AB 1", "Ｐ０１", "A(1", 'A"“B', "-1", "OR", "ICD:1"])
def test_a_quoted_id_is_taken_as_typed_and_shown_as_a_query(library, patient):
    library.add("records", [{"id": name, "text": "发热。", "patient": name} for name in {patient, fold(patient)}])
    results = library.search('患者:"' + patient.replace('"', '""').replace("“", "““") + '"')
    assert [hit.id for hit in results.hits] == [patient]
    assert library.search(results.read_as).hits == results.hits


@pytest.mark.parametrize(
    ("query", "read_as"),
    [("年龄 = 60", "年龄>=60 年龄<61"), ("年龄等于60", "年龄>=60 年龄<61"), ("40-50岁以下", "年龄<=50")],
)
def test_an_age_is_read_alike_however_its_sign_is_written(loaded, query, read_as):
    assert loaded.search(query).read_as == read_as


def test_a_page_may_end_anywhere_past_the_last_match(loaded):
    assert loaded.search("糖尿病", limit=10**30).hits == loaded.search("糖尿病", limit=None).hits != []
    assert loaded.search("糖尿病", offset=10**30).hits == []


def test_an_assumed_unit_is_reported(loaded):
    assert [each.assumed_unit for each in loaded.search("肌酐>133 血糖>7mmol/L").reading] == ["μmol/L", None]
