"""Builds small files of each format, for the tests and as the fuzzer's seeds."""

import csv
import datetime
import io
import json
import zipfile
from base64 import b64encode

HEADER = ["记录号", "病案号", "姓名", "性别", "年龄", "入院日期", "联系电话", "主诉", "既往史", "出院诊断"]
ROWS = [
    ["007", "0012", "张三", "男", "51岁", "2024/3/5", "13800000000", "发热2天", "否认高血压", "肺炎"],
    ["008", "0012", "张三", "M", "8月", "20240306", "", "咳嗽", "", "支气管炎"],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def as_csv(rows=(HEADER, *ROWS), separator=",", encoding="utf-8"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue().encode(encoding)


def as_json(value):
    return json.dumps(value, ensure_ascii=False, indent=1).encode()


def as_json_lines(rows=RECORDS):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def as_xlsx(rows=(HEADER, *ROWS), top=0, left=0, more=lambda book, sheet: None):
    from xlsxwriter import Workbook

    content = io.BytesIO()
    with Workbook(content, {"in_memory": True, "default_date_format": "yyyy/m/d"}) as book:
        sheet = book.add_worksheet("病历")
        for at, row in enumerate(rows, top):
            sheet.write_row(at, left, row)
        more(book, sheet)
    return content.getvalue()


def as_parquet(columns=None):
    import pyarrow.parquet

    content = io.BytesIO()
    rows = [row | {"入院日期": datetime.datetime(2024, 3, 5 + at, 8)} for at, row in enumerate(RECORDS)]
    pyarrow.parquet.write_table(pyarrow.table(columns) if columns else pyarrow.Table.from_pylist(rows), content)
    return content.getvalue()


def as_html(rows=(HEADER, *ROWS)):
    cells = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>\n" for row in rows)
    return f"<html><body><table>{cells}</table></body></html>".encode()


def as_excel_xml():
    cells = ("".join(f"<Cell><Data>{cell}</Data></Cell>" for cell in row) for row in (HEADER, *ROWS))
    rows = "".join(f"<Row>{each}</Row>" for each in cells)
    namespace = "urn:schemas-microsoft-com:office:spreadsheet"
    return f'<Workbook xmlns="{namespace}"><Worksheet><Table>{rows}</Table></Worksheet></Workbook>'.encode()


def as_docx(*blocks, more=lambda document: None):
    """A block is a paragraph's text, or a table's rows."""
    from docx import Document

    document, content = Document(), io.BytesIO()
    for block in blocks:
        if isinstance(block, str):
            document.add_paragraph(block)
            continue
        for row, texts in zip(document.add_table(len(block), len(block[0])).rows, block, strict=True):
            for cell, text in zip(row.cells, texts, strict=True):
                cell.text = text
    more(document)
    document.save(content)
    return content.getvalue()


def as_pdf(*pages):
    """A page is its lines, of which 41 characters fill the width, or None for a scan."""
    font = (
        "<</Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[<</Subtype/CIDFontType0"
        "/BaseFont/STSong-Light/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>"
        "/FontDescriptor<</FontName/STSong-Light/Flags 6/Ascent 880/Descent -120>>>>]>>"
    )
    kids = " ".join(f"{5 + 2 * at} 0 R" for at in range(len(pages)))
    picture = "<</Subtype/Image/Width 1200/Height 1700/ColorSpace/DeviceGray/BitsPerComponent 1/Length 1>>"
    picture += "stream\n0\nendstream"
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>", font, picture]
    for lines in pages:
        shown = "".join(f"<{line.encode('utf-16-be').hex()}> Tj T* " for line in lines or ())
        drawn = "595 0 0 842 0 0 cm /I Do" if lines is None else f"BT /F 12 Tf 18 TL 50 780 Td {shown}ET"
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents {len(objects) + 2} 0 R"
            "/Resources<</Font<</F 3 0 R>>/XObject<</I 4 0 R>>>>>>",
            f"<</Length {len(drawn)}>>stream\n{drawn}\nendstream",
        ]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


def as_zip(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, each in files.items():
            archive.writestr(name, each)
    return content.getvalue()


def _entry(name, value, more=""):
    return f'<entry><observation {more}><code displayName="{name}"/>{value}</observation></entry>'


CDA = f"""<?xml version="1.0" encoding="UTF-8"?>
<ClinicalDocument xmlns="urn:hl7-org:v3"><id root="2.16.156.10011.1.1" extension="D1"/><code code="C0049"/>
<title>出院记录</title><effectiveTime value="20240305101500"/>
<recordTarget><patientRole><id root="2.16.156.10011.1.12" extension="0031"/><addr><city>保定市</city></addr>
<patient><name>李四</name><administrativeGenderCode code="2"/><age unit="月" value="18"/></patient>
<providerOrganization><id root="2.16.156.10011.1.26"/><name>儿科</name></providerOrganization>
</patientRole></recordTarget><component><structuredBody>
<component><section><code code="10157-6"/><text><paragraph>母亲患<content>哮喘</content>。</paragraph></text>
</section></component>
<component><section><code code="8716-3"/><text/>
{_entry("体温（℃）", '<value value="39.1" unit="℃"/>')}
{_entry("症状名称", '<value displayName="皮疹"/>', 'negationInd="true"')}</section></component>
<component><section><code code="11535-2"/><text/>
{_entry("入院诊断编码", '<value code="J06.9" displayName="上呼吸道感染"/>')}
{_entry("联系人姓名", "<value>王五</value>")}
{_entry("出院诊断-西医诊断名称", "<value>肺炎</value>")}</section></component>
</structuredBody></component></ClinicalDocument>"""


def _coded(code):
    return {"coding": [{"code": code}]}


def _resource(kind, name, **fields):
    about = {"subject": {"reference": "Patient/p"}, "encounter": {"reference": "Encounter/e"}}
    return {"resourceType": kind, "id": name} | about | fields


FHIR = [
    _resource(
        "Composition",
        "c",
        date="2024-03-05T10:00:00+08:00",
        section=[
            {"title": "主诉", "text": {"div": "<div><p>胸痛&lt;1天</p></div>"}},
            {"code": _coded("11535-2"), "entry": [{"reference": "Condition/1"}]},
        ],
    ),
    _resource("Condition", "1", code={"text": "心绞痛"}),
    _resource("Condition", "2", code={"text": "肺栓塞"}, verificationStatus=_coded("refuted")),
    _resource("Condition", "3", code={"text": "肺癌"}, verificationStatus=_coded("entered-in-error")),
    _resource("Condition", "4", code={"text": "心肌炎"}, verificationStatus=_coded("provisional")),
    _resource("Observation", "o", code={"text": "血钾"}, valueQuantity={"value": 3.1, "unit": "mmol/L"}),
    _resource("MedicationStatement", "m", medicationCodeableConcept={"text": "华法林"}, status="stopped"),
    _resource("Procedure", "x", code={"text": "冠状动脉造影"}, status="not-done"),
    _resource("FamilyMemberHistory", "f", relationship={"text": "父亲"}, condition=[{"code": {"text": "糖尿病"}}]),
    _resource("DocumentReference", "d", content=[{"attachment": {"data": b64encode("头晕".encode()).decode()}}]),
    _resource("Claim", "bill"),
    {"resourceType": "Encounter", "id": "e", "period": {"start": "2024-03-01"}, "serviceType": {"text": "心内科"}},
    {
        "resourceType": "Patient",
        "id": "p",
        "gender": "male",
        "birthDate": "1964-03-02",
        "name": [{"family": "赵", "given": ["六"]}],
        "identifier": [{"type": _coded("MR"), "value": "0099"}],
    },
]
BUNDLE = {"resourceType": "Bundle", "entry": [{"resource": each} for each in FHIR]}
FORM = [
    ["姓名", "张三", "性 别", "男"],
    ["住院号：", "0031", "身份证号", "110000000000000000"],
    ["主诉", "发热", "", ""],
]


def seeds():
    return {
        "a.csv": as_csv(),
        "gbk.csv": as_csv(separator=";", encoding="gbk"),
        "a.jsonl": as_json_lines(),
        "a.json": as_json({"data": RECORDS}),
        "bundle.json": as_json(BUNDLE),
        "fhir.ndjson": as_json_lines(FHIR),
        "a.xlsx": as_xlsx(),
        "a.xls": as_excel_xml(),
        "a.parquet": as_parquet(),
        "a.html": as_html(),
        "form.html": as_html(FORM),
        "a.docx": as_docx("入院记录", FORM),
        "a.pdf": as_pdf(["姓名：张三", "主诉：发热"]),
        "a.xml": CDA.encode(),
        "a.txt": "姓名：张三 年龄：3岁\n发热&lt;2天".encode(),
        "a.zip": as_zip({"a.csv": as_csv(), "b/1.txt": "发热"}),
    }
