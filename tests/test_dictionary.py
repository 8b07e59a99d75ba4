import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

import yisou
from yisou import InputError
from yisou.library.browsing import ConceptFinder
from yisou.library.knowledge import built_in_knowledge
from yisou.library.merging import merge
from yisou.library.term_files import read_terms
from yisou.terminology import fold
from yisou.terminology.importers import Term

OBO = """format-version: 1.2

[Term]
id: DOID:2
name: 青岚热重型
synonym: "重青岚" EXACT []
synonym: "山里病" RELATED []
is_a: DOID:1 ! 青岚热

[Term]
id: DOID:1
name: 青岚热 {source="x"}
xref: ICD10CM:A98.8

[Term]
id: DOID:3
name: 旧岚热
is_obsolete: true

[Typedef]
id: part_of
"""


@pytest.fixture
def file(tmp_path):
    def write(name, text, encoding="utf-8"):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return write


def found(library, query):
    return {hit.id for hit in library.search(query).hits}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("青岚热\t3021\n清岚合方 12 nz\n", [(("青岚热",), ()), (("清岚合方",), ())]),
        ('sep=,\n"青岚热","302"\n岚病,302.0\n', [(("青岚热",), ()), (("岚病",), ())]),
        ("# 同义词\n心悸，心里发毛、heart flutter\n", [(("心悸", "心里发毛", "heart flutter"), ())]),
        ("心里发毛, 心里打鼓 => 心悸\n", [(("心悸", "心里发毛", "心里打鼓"), ())]),
        ("本院诊断表\nA98.801 青岚热\nA00-A09 肠道病\n", [(("青岚热",), ("A98.801",))]),
        ("编码,名称\r\nYP01,青岚合剂\r\n", [(("青岚合剂",), ())]),
        ("x59.x01 岚部意外\n", [(("岚部意外",), ("X59.x01",))]),
        ("名称\n青岚热\n", [(("青岚热",), ())]),
        ("E11.401+G63.2*\t岚性神经病\n", [(("岚性神经病",), ("E11.401", "G63.2"))]),
        (
            "字典\n\n序号;疾病编码;疾病名称;别名\n1;a98.801;青岚热;岚热、岚病\n",
            [(("青岚热", "岚热", "岚病"), ("A98.801",))],
        ),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "gb18030", "utf-16"])
def test_lists_and_tables(file, text, expected, encoding):
    assert [(term.names, term.icd) for term in read_terms(file("terms.txt", text, encoding))] == expected


def test_a_workbook_with_a_title_and_a_code_that_lost_its_zeros(tmp_path):
    for name, code in (("good.xlsx", "00.0100"), ("bad.xlsx", 0.01)):
        with xlsxwriter.Workbook(tmp_path / name) as book:
            sheet = book.add_worksheet()
            for at, row in enumerate((["手术字典"], ["手术编码", "手术名称"], [code, "青岚术"])):
                sheet.write_row(at, 0, row)
    assert [(term.icd, term.type) for term in read_terms(tmp_path / "good.xlsx")] == [(("00.0100",), "procedure")]
    with pytest.raises(InputError, match=r":3: the code 0\.01 is stored as a number"):
        read_terms(tmp_path / "bad.xlsx")


def test_obo_keeps_exact_synonyms_and_current_terms(file):
    assert [(term.names, term.icd, term.parents) for term in read_terms(file("terms.obo", OBO))] == [
        (("青岚热",), ("A98.8",), ()),
        (("青岚热重型", "重青岚"), (), ("DOID:1",)),
    ]


def test_rf2_takes_the_newest_version_of_each_component(file, library):
    def table(kind, *rows):
        text = "".join("\t".join(row.split("|")) + "\r\n" for row in rows)
        return file(f"release/Full/sct2_{kind}_Full_XX_20240101.txt", text)

    full, synonym = "900000000000003001", "900000000000013009"
    table("Concept", "id|effectiveTime|active", "11|20200101|1", "12|20200101|1", "13|20230101|0", "13|20200101|1")
    table("Relationship", "id|effectiveTime|active|sourceId|destinationId|typeId", "1|20200101|1|12|11|116680003")
    path = table(
        "Description",
        "id|effectiveTime|active|conceptId|typeId|term",
        f"1|20200101|1|11|{full}|Lung inflammation (disorder)",
        f"2|20200101|1|11|{synonym}|肺炎",
        f'3|20200101|1|12|{full}|"Blue mist" fever (disorder)',
        f"4|20200101|1|12|{synonym}|青岚热",
        f"5|20200101|1|12|{synonym}|错岚热",
        f"5|20210101|0|12|{synonym}|错岚热",
        f"6|20200101|1|13|{full}|旧岚热 (disorder)",
    )
    (imported,) = library.import_concepts(path.parent.parent)
    concept = library.concept("SCT:12").concept
    assert (imported.new, imported.merged) == (1, 1)
    assert (concept.names, concept.parents) == (("青岚热", '"Blue mist" fever'), ("肺炎",))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "A98.801\t青岚热\nA9.8.1\t岚病\n", "a.txt:2: A9.8.1 is not an ICD"),
        ("a.txt", "A98.801\t青岚热\nA98.802\n", "a.txt:2: there is no name"),
        ("a.csv", "名称,类型\n青岚热,天气\n", "a.csv:2: 天气 is not a type"),
        ("a.obo", "[Term]\nid: X:1\nname: 甲\nis_a: X:1\n", "a.obo:1: the hierarchy has a cycle"),
        ("a.txt", "A98.801\t青岚热\n#N/A\t岚病\n", "a.txt:2: #N/A is not an ICD"),
        ("a.txt", "青岚热\tA98.801\n", "a.txt:1: put the codes first"),
        ("a.csv", "甲岚片,西药\n乙岚片,西药\n丙岚片,西药\n", "a.csv:1: 西药 is on many lines"),
        ("a.txt", "\n", "holds no terms"),
        ("a.pdf", "青岚热", "not a kind of file"),
    ],
)
def test_a_bad_line_is_named_and_nothing_loads(cli, library, file, name, text, message):
    run = cli("concepts", "import", file("good.txt", "青岚综合征\n"), file(name, text))
    assert run.code == 1 and message in run.err and not library.concept_sources()


def test_a_file_past_the_limit_is_refused_before_it_is_parsed(file, monkeypatch):
    monkeypatch.setattr("yisou.library.term_files.MOST_TERMS", 10)
    assert len(read_terms(file("a.txt", "青岚热\n\n\n\n" * 10))) == 10
    with pytest.raises(InputError, match="more lines than the 10 entries"):
        read_terms(file("b.txt", "青岚热\tA98.801\n" * 40))


def test_an_import_reaches_stored_records_and_can_be_taken_out(cli, library, file):
    texts = {"a": "诊断：重青岚。", "b": "否认青岚热。", "c": "夜里心里发毛。"}
    library.add("records", [{"id": name, "text": text} for name, text in texts.items()])
    assert cli("concepts", "import", file("terms.obo", OBO), file("ours.txt", "心悸,心里发毛\n")).code == 0
    queries = ("青岚热", "ICD:A98", "无青岚热重型", "心悸")
    assert [found(library, query) for query in queries] == [{"a"}, {"a"}, {"b"}, {"c"}]
    for cached in (library.path / "cache").glob("lexicon-*"):
        cached.unlink()
    with yisou.open(library.path) as reopened:
        assert reopened.concept("A98.8").children == ["青岚热重型"]
    assert "replaces an earlier file" in cli("concepts", "import", file("ours.txt", "心悸,心里打鼓\n")).err
    assert not found(library, "心悸")
    library.drop_concepts("terms.obo")
    assert not found(library, "青岚热") and library.concept_sources() == {"ours.txt": 1}


def test_a_cohort_reads_an_imported_name_as_a_search_does(library, file):
    library.add("records", [{"id": "a", "text": "发热伴寒战。"}, {"id": "b", "text": "寒战，继而发热。"}])
    library.import_concepts(file("icd.txt", "R50.801 发热伴寒战\n"))
    assert found(library, "发热伴寒战") == {"a", "b"} and found(library, "ICD:R50.801") == {"a"}
    assert library.cohort("发热伴寒战", "record").total == 2


@pytest.fixture(scope="module")
def merged():
    rows = [
        ("I10.x00", "高血压"),
        ("I10.x01", "岚型血压病"),
        ("I10.x02", "正常岚值血压"),
        ("47", "阑尾切除"),
        ("47.0", "阑尾切除术"),
        ("47.9201", "岚式修整术"),
        ("36.0600", "非-岚膜网管置入"),
        ("36.0700", "岚膜网管置入"),
        ("R50.801", "发热伴咳嗽"),
    ]
    terms = [Term("", (name,), "procedure" if code[0].isdigit() else "disease", (code,)) for code, name in rows]
    return merge(built_in_knowledge().analyser, {"table": terms, "list": [Term("list:1", ("头痛", "头晕"))]})


@pytest.mark.parametrize(
    ("narrower", "broader", "holds"),
    [
        ("岚型血压病", "高血压", True),
        ("正常岚值血压", "高血压", False),
        ("岚式修整术", "阑尾切除术", False),
        ("非-岚膜网管置入", "岚膜网管置入", False),
    ],
)
def test_a_table_gives_only_parents_that_hold(merged, narrower, broader, holds):
    assert (broader in merged.terminology.ancestors(narrower)) == holds


def test_a_hospitals_own_codes_mean_nothing_outside_their_file():
    sources = {
        "drugs": [Term("", ("青岚合剂",), "drug", key="47"), Term("", ("岚类药",), "drug", key="1")],
        "tests": [Term("", ("岚类试验",), "test", key="1"), Term("", ("青岚测定",), "test", key="2", parents=("1",))],
        "icd": [Term("", ("岚部手术",), "procedure", ("47",))],
    }
    concepts = merge(built_in_knowledge().analyser, sources).terminology.concepts
    assert (concepts["青岚合剂"].names, concepts["青岚测定"].parents) == (("青岚合剂",), ("岚类试验",))


def test_built_in_meanings_are_kept(merged):
    assert merged.notes["list"] == ["list:1: 头晕 already means 头晕, and was left to it"]
    analyser = type(built_in_knowledge().analyser)(merged.terminology, merged.vocabulary)
    assert [each.concept for each in analyser.analyze("发热伴咳嗽").mentions] == ["发热", "咳嗽"]


@pytest.fixture(scope="module")
def finder(tmp_path_factory):
    return ConceptFinder(built_in_knowledge(), tmp_path_factory.mktemp("finder"))


@pytest.mark.parametrize("typed", ["心肌梗", "xjgs", "XinJi GengSi", "I21", "ｉ２１", "心肌梗塞"])
def test_concepts_are_found_by_name_pinyin_or_code(finder, typed):
    assert finder.search(typed, None, 1)[0].id == "心肌梗死"


@given(st.text("心肺炎性痛肾血", min_size=1, max_size=2), st.sampled_from([None, "drug", "disease"]))
def test_search_finds_what_reading_every_name_would(finder, text, kind):
    concepts = finder.knowledge.terminology.concepts
    owners = (
        concepts[each] for name, ids in finder.knowledge.terminology.names.items() if text in name for each in ids
    )
    matches = finder.search(text, kind, 100_000)
    assert sorted(each.id for each in matches) == sorted({each.id for each in owners if kind in (None, each.category)})
    starts = [fold(each.matched).startswith(text) for each in matches]
    assert starts == sorted(starts, reverse=True) and finder.search(text, kind, 3) == matches[:3]


def test_suggestions_can_be_imported_as_they_are(cli, library, file):
    library.add("records", [{"id": name, "text": "姓名：欧阳春生。予清岚合剂。未见明显异常。"} for name in "ab"])
    table = cli("concepts", "suggest").out
    assert [line.split("\t")[:3] for line in table.splitlines()[1:]] == [["清岚合剂", "drug", "2"]]
    assert "春生" not in table and cli("concepts", "import", file("found.tsv", table)).code == 0
    assert not library.suggest_concepts() and cli("concepts", "show", "清岚合剂", "--json").json[0]["type"] == "drug"
