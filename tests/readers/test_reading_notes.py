import datetime
from base64 import b64encode

import pytest
from sample_files import BUNDLE, CDA, FHIR, FORM, as_docx, as_html, as_json, as_json_lines, as_pdf, as_zip

from yisou import InputError

LABS = [["项目", "结果", "单位"], ["血钾", "3.1", "mmol/L"]]


@pytest.mark.parametrize("name", ["a.docx", "a.html"])
def test_a_form_gives_its_details_as_fields(read, name):
    (note,) = read(name, as_docx(FORM, LABS) if name == "a.docx" else as_html(FORM) + as_html(LABS))
    assert note.text == "主诉：发热\n项目 结果 单位\n血钾 3.1 mmol/L"
    assert (note.name, note.sex, note.visit, note.extra) == ("张三", "男", "0031", {"身份证号": "110000000000000000"})


def test_word_as_it_is_shown(read):
    def more(document):
        document.sections[0].header.paragraphs[0].text = "姓名：李四  病案号：0012"
        paragraph = document.add_paragraph("白细胞12×10")
        paragraph.add_run("9").font.superscript = True
        paragraph.add_run("/L")
        paragraph.add_run("肺癌").font.strike = True

    (note,) = read("a.docx", as_docx([["性别", "年龄"], ["女", "8月"]], more=more))
    assert (note.text, note.name, note.patient, note.sex, note.age) == ("白细胞12×10^9/L", "李四", "0012", "女", 0.667)


def test_html_as_it_is_shown(read):
    page = "<title>系统</title><script>肺癌</script><p>否认高血\n  压&amp;糖尿病<br>体温&lt;38℃<i hidden>胃癌</i></p>"
    assert read("a.html", page.encode("gbk"))[0].text == "否认高血压&糖尿病\n体温<38℃"


def test_the_head_of_a_note_gives_fields_but_an_empty_label_does_not(read):
    (note,) = read("a.txt", "姓名： 性别：女 年龄：51岁\n入院日期：2024-03-05 10:30 科室：心内科\n主诉：头痛")
    assert (note.name, note.sex, note.age, str(note.date), note.department) == (None, "女", 51, "2024-03-05", "心内科")


def test_pdf_lines_are_joined_at_the_margin_and_across_pages(read):
    full = "现病史：" + "患者咳嗽，" * 6 + "有痰，否认高血"
    (note,) = read("a.pdf", as_pdf(["住院号：0031", "主诉：咳嗽", full], ["压。", "肺炎", "贫血"]))
    assert (note.visit, note.text) == ("0031", f"住院号：0031\n主诉：咳嗽\n{full}压。\n肺炎\n贫血")


@pytest.mark.parametrize(
    ("pages", "message"), [([None], "page 1 is scanned"), ([["头痛"], None], "page 2"), ([[]], "no text layer")]
)
def test_a_scanned_pdf_is_refused_by_name(read, pages, message):
    with pytest.raises(InputError, match=rf"scan\.pdf: .*{message}"):
        read("scan.pdf", as_pdf(*pages))


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_cda(read, encoding):
    (note,) = read("a.xml", CDA.encode(encoding))
    assert note.text.split("\n") == [
        "家族史：母亲患哮喘。",
        "查体：体温 39.1℃",
        "症状名称 无皮疹",
        "入院诊断：上呼吸道感染",
        "出院诊断：肺炎",
    ]
    assert (note.visit, note.name, note.sex, note.age, note.department) == ("0031", "李四", "女", 1.5, "儿科")
    assert (note.date, note.extra) == (datetime.date(2024, 3, 5), {"住址": "保定市", "联系人姓名": "王五"})


def test_cda_documents_of_two_patients_with_one_serial_number_are_both_kept(read):
    assert read("a.xml", CDA)[0].id == read("b.xml", CDA)[0].id != read("a.xml", CDA.replace("0031", "0032"))[0].id


def test_cda_with_a_pdf_for_its_body(read):
    body = f'<text mediaType="application/pdf" representation="B64">{b64encode(as_pdf(["头痛"])).decode()}</text>'
    document = f"{CDA.partition('<structuredBody>')[0]}<nonXMLBody>{body}</nonXMLBody></component></ClinicalDocument>"
    assert read("a.xml", document)[0].text == "头痛"


def test_a_bundle_and_its_ndjson_files_give_the_same_records(read, save, library):
    note, attached, facts = documents = read("a.json", as_json(BUNDLE))
    assert (note.id, note.text, attached.text) == ("Composition/c", "主诉：胸痛<1天\n出院诊断：心绞痛。", "头晕")
    assert (note.patient, note.visit, note.name, note.sex, note.age, facts.age) == ("0099", "e", "赵六", "男", 60, 59)
    for kind in {each["resourceType"] for each in FHIR}:
        file = save(f"bulk/{kind}.ndjson", as_json_lines([each for each in FHIR if each["resourceType"] == kind]))
    assert library.add("records", file.parent).passed_over == ("FHIR Claim",)
    assert [library.get("records", each.id)[0] for each in documents] == documents
    found = ("心绞痛", "疑似:心肌炎", "血钾<3.5", "停用:华法林", "家族:糖尿病")
    missed = ("肺栓塞", "肺癌", "心肌炎", "糖尿病", "冠状动脉造影")
    assert [query for query in found + missed if library.search(query).total] == list(found)


@pytest.mark.parametrize(
    ("resource", "message"),
    [
        ({"resourceType": "Composition", "section": 5}, "not a valid FHIR"),
        (
            {"resourceType": "DocumentReference", "content": [{"attachment": {"url": "Binary/1"}}]},
            "links are not followed",
        ),
        ({"resourceType": "Patient"}, "no notes or findings"),
    ],
)
def test_fhir_that_gives_no_record_is_named(read, resource, message):
    with pytest.raises(InputError, match=rf"a\.json: .*{message}"):
        read("a.json", as_json(resource))


def test_a_form_with_labels_above_its_values_is_not_a_list_of_records(read):
    form = [["姓名", "性别", "入院诊断"], ["张三", "男", "肺炎"], ["主诉", "发热", ""]]
    (note,) = read("a.docx", as_docx(form, "现病史：咳嗽"))
    assert (note.name, note.text) == ("张三", "入院诊断：肺炎\n主诉：发热\n现病史：咳嗽")


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_a_long_repetitive_note_on_one_line_keeps_its_encoding(read, encoding):
    text = "a" + "头痛，" * 200_000
    assert read("a.txt", text.encode(encoding))[0].text == text


def as_word(body):
    return as_zip({"word/document.xml": f"<document><body>{body}</body></document>"})


def test_words_symbols_and_split_powers(read):
    raised = "".join(f'<r><rPr><vertAlign val="superscript"/></rPr><t>{digit}</t></r>' for digit in "12")
    body = f'<p><r><t>50</t><sym font="Symbol" char="F06D"/><t>g，4×10</t></r>{raised}</p>'
    assert read("a.docx", as_word(body))[0].text == "50μg，4×10^12"


def test_words_tick_boxes(read):
    body = (
        '<p><r><sym font="Wingdings 2" char="0052"/><t>头痛</t><sym font="Wingdings" char="F0A8"/><t>发热</t></r></p>'
    )
    assert read("a.docx", as_word(body))[0].text == "☑头痛□发热"


def test_word_with_text_in_an_embedded_file_is_not_half_read(read):
    with pytest.raises(InputError, match="save it again"):
        read("a.docx", as_word("<p><r><t>入院记录</t></r></p><altChunk/>"))


def test_a_denial_goes_on_past_a_page_number_and_a_running_head(read):
    full = "现病史：" + "患者咳嗽，" * 6 + "有痰，无发热、"
    pages = ["入院记录", full, "第 1 页 共 2 页"], ["入院记录", "胸痛。", "第 2 页 共 2 页"]
    assert read("a.pdf", as_pdf(*pages))[0].text == f"入院记录\n{full}胸痛。"


def test_what_is_typed_in_a_pages_boxes_is_read(read):
    assert read("a.html", '<p>主诉：<input value="头痛"><input type=hidden value=7>')[0].text == "主诉：头痛"


def test_a_form_at_the_head_of_a_text_does_not_make_it_a_table(read):
    text = "姓名\t性别\t入院诊断\n张三\t男\t肺炎\n主诉：发热，咳嗽。\n既往史：无。"
    assert [each.text for each in read("a.txt", text)] == [text]
