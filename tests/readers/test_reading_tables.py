import datetime
from decimal import Decimal

import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sample_files import (
    HEADER,
    RECORDS,
    ROWS,
    as_csv,
    as_docx,
    as_excel_xml,
    as_html,
    as_json,
    as_json_lines,
    as_parquet,
    as_xlsx,
    as_zip,
)

from yisou import Document, InputError
from yisou.documents.columns import heading_of
from yisou.documents.tidying import tidy
from yisou.documents.values import read_age
from yisou.language.sections import SECTION_NAMES

TITLED = [["出院记录"], [], HEADER, ROWS[0], [""] * 10, ROWS[1]]
TABLES = {
    "a.csv": as_csv,
    "gbk.csv": lambda: as_csv(TITLED, ";", "gbk"),
    "a.tsv": lambda: as_csv(TITLED, "\t", "utf-16"),
    "unicode.txt": lambda: as_csv(separator="\t", encoding="utf-16"),
    "commas.txt": lambda: as_csv(TITLED),
    "a.jsonl": as_json_lines,
    "lines.json": as_json_lines,
    "list.json": lambda: as_json(RECORDS),
    "wrapped.json": lambda: as_json({"total": 2, "data": {"rows": RECORDS}}),
    "a.xlsx": lambda: as_xlsx(TITLED, 2, 1),
    "dated.xlsx": lambda: as_xlsx([HEADER, [*ROWS[0][:5], datetime.date(2024, 3, 5), *ROWS[0][6:]], ROWS[1]]),
    "html.xls": lambda: as_html(TITLED),
    "xml.xls": as_excel_xml,
    "text.xls": lambda: as_csv(separator="\t", encoding="gbk"),
    "a.parquet": as_parquet,
    "a.html": as_html,
    "a.docx": lambda: as_docx("出院登记", [HEADER, *ROWS]),
    "a.zip": lambda: as_zip({"导出/a.xlsx": as_xlsx(), "__MACOSX/._a": "x"}),
}


@pytest.mark.parametrize("name", TABLES)
def test_one_table_in_every_format(read, name):
    first, second = read(name, TABLES[name]())
    assert first == Document(
        id="007",
        text="主诉：发热2天\n既往史：否认高血压\n出院诊断：肺炎",
        patient="0012",
        name="张三",
        sex="男",
        age=51,
        date=datetime.date(2024, 3, 5),
        extra={"联系电话": "13800000000"},
    )
    assert (second.text, second.sex, second.age, second.date.day) == ("主诉：咳嗽\n出院诊断：支气管炎", "男", 0.667, 6)


def test_names_depend_on_the_collection(read):
    table = "医生姓名,擅长,简介\n王一,哮喘,从医十年"
    assert [(each.name, each.text) for each in read("a.csv", table, "doctors")] == [("王一", "哮喘\n从医十年")]
    (asked,) = read("a.csv", "Ask,Answer\n头痛,休息", "consultations")
    assert (asked.text, asked.answer) == ("头痛", "休息")
    (record,) = read("a.csv", "医生姓名,Chief Complaint\n王一,头痛")
    assert (record.name, record.text) == (None, "主诉：头痛")


def test_every_heading_of_the_analyser_names_a_column():
    assert all(heading_of(heading) == heading for heading in SECTION_NAMES)


def test_a_column_after_the_family_history_is_not_a_relatives(library, save):
    library.add("records", save("a.csv", "家族史,病理检查,正文\n母亲患糖尿病,胃癌,头痛"))
    assert [library.search(query).total for query in ("胃癌", "头痛", "糖尿病")] == [1, 1, 0]


def test_map_overrides_and_a_mistyped_column_is_refused(read):
    table = "编号,情况,电话,年龄\n1,头痛,139,大"
    (document,) = read("a.csv", table, columns={"编号": "patient", "情况": "主诉", "电话": "ignore", "年龄": "extra"})
    assert (document.patient, document.text, document.extra) == ("1", "主诉：头痛", {"年龄": "大"})
    with pytest.raises(InputError, match="no column named '电活'"):
        read("a.csv", table, columns={"情况": "text", "电活": "ignore", "年龄": "extra"})
    with pytest.raises(InputError, match="choose among 编号, 情况"):
        read("a.csv", table)


def test_rows_without_ids_never_replace_each_other(library, save):
    files = [save(f"{ward}/notes.csv", "病案号,主诉\n1,头痛\n1,头痛") for ward in ("east", "west")]
    assert [library.add("records", file).added for file in (*files, files[0])] == [2, 2, 0]


def test_merged_cells_count_in_each_row_and_other_sheets_are_named(library, save):
    def more(book, sheet):
        sheet.merge_range("A2:A3", "0012")
        book.add_worksheet("说明").write_row(0, 0, ["导出人", "王一"])

    file = save("a.xlsx", as_xlsx([["病案号", "主诉"], ["", "头痛"], ["", "发热"], ["", "咳嗽"]], more=more))
    preview = library.preview("records", file)
    assert [each.patient for each in preview.files[0].documents] == ["0012", "0012", None]
    assert preview.passed_over == [f"{file}[说明]"]


def test_an_id_that_a_spreadsheet_rounded_is_refused(read):
    with pytest.raises(InputError, match="lost digits"):
        read("a.csv", "住院号,主诉\n2.02403E+11,头痛")


@pytest.mark.parametrize(
    ("text", "years"),
    [
        ("y51", 51),
        ("18月", 1.5),
        ("28天", 0.077),
        ("半岁", 0.5),
        ("51.5", 51.5),
        ("1岁半", 1.5),
        ("3天", 0.008),
        ("5小时", 0),
        ("2岁3月", 2.25),
    ],
)
def test_ages(text, years):
    assert read_age(text) == years


@given(st.integers(16, 40))
def test_wrapped_prose_is_joined_at_any_width(width):
    prose = "患者三天前受凉后出现咳嗽，否认高血压、糖尿病、冠心病病史，" * 4 + "未予诊治"
    lines = [prose[at : at + width] for at in range(0, len(prose), width)]
    assert tidy("\r\n".join([*lines, "查体：体温&lt;38℃"])) == f"{prose}\n查体：体温<38℃"


@pytest.mark.parametrize(
    "text",
    [
        "高血压\n糖尿病\n冠心病",
        "1、冠状动脉粥样硬化性心脏病，心绞痛\n2、慢性阻塞性肺疾病急性加重，肺气肿\n3、高血压",
        "白细胞计数 5.60 10^9/L 3.5-9.5 正常\n红细胞计数 4.60 10^9/L 3.5-9.5 正常\n血钾 4",
        "A&B; x&para y &notit;",
    ],
)
def test_lists_and_other_text_are_left_alone(text):
    assert tidy(text) == text


def test_zeros_that_a_number_format_shows_are_kept(read):
    def more(book, sheet):
        sheet.write("B3", 12, book.add_format({"num_format": "000000"}))

    rows = [["病案号", "主诉"], ["", "头痛"], [13, "发热"]]
    assert [each.patient for each in read("a.xlsx", as_xlsx(rows, 1, 1, more))] == ["000012", "13"]


def test_opendocument(read):
    cells = (
        f'<table:table-cell office:value-type="string"><text:p>{each}</text:p></table:table-cell>'
        for each in ("主诉", "头痛")
    )
    rows = "".join(f"<table:table-row>{cell}</table:table-row>" for cell in cells)
    content = f'<office:document-content><table:table table:name="a">{rows}</table:table></office:document-content>'
    files = {"META-INF/manifest.xml": "<m/>", "mimetype": "application/vnd.oasis.opendocument.spreadsheet"}
    assert read("a.ods", as_zip(files | {"content.xml": content}))[0].text == "主诉：头痛"


def test_prose_that_is_not_searched_is_named(library, save):
    file = save("a.csv", "主诉,情形,床号,住址\n头痛,起病急，伴呕吐,3,某市，某路")
    (note,) = library.add("records", file).passed_over
    assert "情形" in note and not library.add("records", file, columns={"情形": "extra"}).passed_over


@pytest.mark.parametrize("total", [["合计", "38人"], ["总计：", "", 38], ["", "共38人"]])
def test_a_closing_total_is_passed_over(read, total):
    rows = [["工号", "姓名", "擅长"], ["1", "甲", "骨折"], total]
    assert [each.id for each in read("a.xlsx", as_xlsx(rows), "doctors")] == ["1"]


def test_any_other_row_with_no_text_is_named(read):
    with pytest.raises(InputError, match=r"a.csv:2: this row's text is empty.*--skip-bad"):
        read("a.csv", "工号,姓名,擅长\n合计,38人,\n1,甲,骨折", "doctors")


def test_tags_are_removed_from_every_field(read):
    (document,) = read("a.csv", "正文,科室,年龄\n头痛,<b>心内科</b>,<i>51</i>")
    assert (document.department, document.age) == ("心内科", 51)


def test_an_error_cell_is_refused_as_in_csv(read):
    def workbook(error):
        rows = [["正文", "年龄"], ["头痛"]]
        return as_xlsx(rows, 2, 1, lambda _, sheet: sheet.write_formula(3, 2, "=1/0", None, error))

    for name, content in {"a.xlsx": workbook("#DIV/0!"), "a.csv": "正文,年龄\n头痛,#DIV/0!"}.items():
        with pytest.raises(InputError, match="年龄 '#DIV/0!' is a spreadsheet's error"):
            read(name, content)
    assert read("a.xlsx", workbook("#N/A"))[0].age is None


@pytest.mark.parametrize(("written", "patient"), [("1012.0", "1012"), ("1.2.0", "1.2.0"), ("-", None), ("N/A", None)])
def test_a_patients_number_as_exports_write_it(read, written, patient):
    (document,) = read("a.csv", f"病案号,性别,科室,主诉\n{written},1.0,NULL,头痛")
    assert (document.patient, document.sex, document.department) == (patient, "男", None)


def test_a_number_too_long_for_a_float_is_refused_only_as_an_id(read):
    content = as_xlsx([["住院号", "主诉"], [10**17, "头痛"]])
    with pytest.raises(InputError, match="lost digits"):
        read("a.xlsx", content)
    assert read("a.xlsx", content, columns={"住院号": "extra"})[0].extra == {"住院号": 10**17}


def test_parquet_as_warehouses_write_it(read):
    content = as_parquet(
        {
            " 正文": ["头痛".encode(), None],
            "日期": pyarrow.array([1709596800123456789, None], pyarrow.timestamp("ns")),
            "病案号": [Decimal("1012.0000000000"), None],
            "年龄": [Decimal("0E-10"), None],
        }
    )
    (document,) = read("a.zip", as_zip({"_SUCCESS": "", "part-0.parquet": content}))
    assert (document.text, str(document.date), document.patient, document.age) == ("头痛", "2024-03-05", "1012", 0)


def test_a_merged_cell_in_excels_xml_counts_in_each_row(read):
    rows = '<Row><Cell ss:MergeDown="1"><Data>7</Data></Cell><Cell><Data>头痛</Data></Cell></Row>'
    rows += '<Row><Cell ss:Index="2"><Data>发热</Data></Cell></Row>'
    namespace = "urn:schemas-microsoft-com:office:spreadsheet"
    table = f"<Table><Row><Cell><Data>病案号</Data></Cell><Cell><Data>主诉</Data></Cell></Row>{rows}</Table>"
    book = f'<Workbook xmlns="{namespace}" xmlns:ss="{namespace}"><Worksheet>{table}</Worksheet></Workbook>'
    assert [each.patient for each in read("a.xls", book)] == ["7", "7"]


def test_a_header_of_two_rows_in_a_page(read):
    page = "<table><tr><td rowspan=2>病案号<td rowspan=2>姓名<td>病史<tr><td>主诉<tr><td>1<td>张三<td>头痛</table>"
    assert [(each.patient, each.text) for each in read("a.html", page)] == [("1", "主诉：头痛")]
