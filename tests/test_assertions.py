"""Each sentence carries its labels inline, as [text|label]. The labels are model-labelled."""

import re

import pytest

import yisou

LABEL = re.compile(r"\[([^|\]]+)\|([a-z,]+)\]")

CASES = """
其姑母死于[胰腺癌|family]，本人从未出现[黄疸|absent]。
无[发热|absent]、[咳嗽|absent]及[咳痰|absent]，伴[乏力|present]。
无[胸痛|absent]但有[心悸|present]。
防止出现术后相关的并发症（[脑梗|hypothetical]、[肺栓塞|hypothetical]等），患者[发热|present]。
无[发热|absent]，[咳嗽|present]3天。
无[恶心|absent]，[呕吐|absent]。
无[寒战|absent]，[腹痛|absent]，[皮疹|absent]等表现。
无[呛咳|absent]，[间断咳嗽|present]，无[胸闷|absent]。
否认[高血压|absent,past]，[糖尿病|absent,past]史，有[哮喘|present,past]史。
否认“[冠心病|absent]、[糖尿病|absent]”及“[痛风|absent]”。
否认[糖尿病|absent,past]史，[高血压|present,past]史10年。
考虑患者[心绞痛|present]与劳累有关。
诊疗计划：择期[手术|hypothetical]。入院后行[胃镜|present]。
[冠心病|absent,past]史：否
嘱[戒烟|hypothetical]，未停用[阿司匹林|present]。
因[子宫肌瘤|present]入院，[肺炎|absent]的诊断不成立。
出院建议：口服[阿司匹林|present]。
否认[乙肝|absent]、\\n[梅毒|absent]。
无[黑便|absent]\\n[奥美拉唑|present]静滴
无[潮热|absent]、午后[低热|absent]。
无压榨感、[心悸|absent]。
无[尿频|absent][尿急|absent]，无[关节疼痛|absent]，无[意识障碍|absent]。
无明显诱因出现[头晕|present]，休息后[耳鸣|present]未缓解。
[无痛性黄疸|present]2周，[无力|present]。
[非霍奇金淋巴瘤|present]。
未见[咯血|present]加重。
[压痛|present]（+），[反跳痛|absent]（-），[Murphy征|absent]阴性。
[吸烟|absent,past]史：无 [饮酒|present,past]史：有
不[发烧|absent]，没有[腹泻|absent]，[头很痛|present]。
未行[化疗|absent]，未规律服用[降压药|present]。
[体重无明显减轻|absent]。
[肺结核|possible]待排，[肺癌|possible]不除外，[肺炎|possible]？
考虑[胆囊炎|possible]，已排除[心肌梗死|absent]。
建议行CT除外[脑出血|possible]。
[发热|present]待查，[贫血|present]待查。
考虑[胃癌|present]诊断明确。
活动后[心悸|conditional]。
拟行[胆囊切除术|hypothetical]。
[冠脉造影|hypothetical]，患者拒绝。
予[低分子肝素|present]预防[肺栓塞|hypothetical]。
若出现[胸痛|hypothetical]，可含服[硝酸甘油|hypothetical]。
尿色如浓茶，伴[乏力|present]，未就诊。
已告知术后可能发生[感染|hypothetical]、[肠瘘|hypothetical]。
无[化疗|hypothetical]禁忌。
是不是[糖尿病|hypothetical]？
鉴别诊断：[肾结石|hypothetical]：多有[血尿|hypothetical]。
父亲死于[肝癌|family]，患者本人有[乙肝|present]。
有[高血压|family]家族史。
[糖尿病|absent,relative]家族史（-）。
母亲发现患儿[皮疹|present]。
母亲发现患有[乳腺癌|family]。
既往[胃溃疡|present,past]，现[腹痛|present]。
3年前行[阑尾切除术|present,past]，2天前[呕吐|present]。
2月前出现[咳嗽|present]。
曾服[华法林|present,past]，后改为[利伐沙班|present]。
[陈旧性脑梗死|present,past]。
既往史：[痛风|present,past]。\\n出院诊断：[肺炎|present]。
無[發熱|absent]，𠮷氏訴[頭痛|present]，否認ＣＯＰＤ。
""".strip().split("\n")


@pytest.mark.parametrize("case", CASES)
def test_labelled_sentence(case):
    case = case.replace("\\n", "\n")
    text = LABEL.sub(r"\1", case)
    mentions = {(mention.start, mention.end): mention for mention in yisou.analyze(text).mentions}
    for label in LABEL.finditer(case):
        start = len(LABEL.sub(r"\1", case[: label.start()]))
        mention = mentions[start, start + len(label[1])]
        assertion, *flags = label[2].split(",")
        assert (mention.text, mention.assertion) == (label[1], assertion)
        assert mention.relative == ("relative" in flags or assertion == "family")
        if assertion == "present" or "past" in flags:
            assert mention.historical == ("past" in flags)
        assert (mention.cue is None) == (assertion == "present")
        assert (mention.history_cue is not None) == mention.historical


def test_the_cue_is_the_word_as_written():
    assert [mention.cue for mention in yisou.analyze("否認咳嗽，肺炎待排。").mentions] == ["否認", "待排"]
