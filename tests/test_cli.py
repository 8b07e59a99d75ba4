import io
import json
import sys
from pathlib import Path

import pytest
from typer.main import get_command

import yisou
from yisou.cli import make_app

TABLE = 'id,text,sex,age,date\n007,"发热，咳嗽\n两天",男,51,2024-03-05\n008,无发热,女,8月,2024-03-06\n'


@pytest.fixture
def loaded(cli, jsonl):
    rows = [{"id": "a", "text": "主诉：发烧2天。\x1b[2J"}, {"id": "b", "text": "无发热。"}]
    assert cli("add", "records", jsonl(rows)).out == "Added 2 records.\n"
    return cli


def test_search_shows_the_reading_the_total_and_the_evidence(loaded):
    out = loaded("search", "发热").out
    assert "Read as: 发热" in out and "1 record" in out
    assert "主诉：【发烧】2天" in out and "主诉 · present · current" in out


def test_a_record_cannot_drive_the_terminal(loaded):
    assert "\x1b" not in loaded("search", '"2J"').out


@pytest.mark.parametrize("words", [["-发热"], ["-发热", "--limit", "5"], ["--all", "-发热"]])
def test_a_query_may_begin_with_a_minus(loaded, words):
    assert [hit["id"] for hit in loaded("search", *words, "--json").json[0]["hits"]] == ["b"]


def test_queries_from_a_file(loaded, jsonl):
    queries = jsonl([{"id": "q1", "text": "发热"}, {"id": "q2", "text": "头痛"}], "queries.jsonl")
    answers = loaded("search", "--queries", queries, "--json").json
    assert [(each["id"], each["total"]) for each in answers] == [("q1", 1), ("q2", 0)]


def test_remove_and_info(loaded):
    assert loaded("remove", "records", "a").code == 0
    assert loaded("info", "--json").json[0]["documents"]["records"] == 1


def test_data_may_stand_before_or_after_the_command(cli, jsonl, tmp_path):
    cli("--data", tmp_path / "other", "add", "records", jsonl([{"id": "a", "text": "发热"}]))
    assert cli("search", "发热", "--data", tmp_path / "other", "--json").json[0]["total"] == 1


def test_analyze(cli):
    (line,) = cli("analyze", "--text", "无发热，血钾3.1mmol/L", "--json").json
    expected = {"start": 1, "end": 3, "text": "发热", "type": "symptom", "assertion": "absent", "cue": "无"}
    assert expected.items() <= line["mentions"][0].items()
    assert line["measurements"][0]["value"] == 3.1
    assert "absent (无)" in cli("analyze", "--text", "无发热").out


def test_analyze_cuts_off_no_name(cli):
    out = cli("analyze", "--text", "2年前诊断冠状动脉粥样硬化性心脏病，口服阿司匹林肠溶片100mg每日一次").out
    assert "冠状动脉粥样硬化性心脏病  disease" in out and "…" not in out


def test_each_command_loads_without_the_others():
    every = get_command(make_app()).commands
    for name in every:
        assert name in (loaded := get_command(make_app(name)).commands) and len(loaded) <= 5


@pytest.mark.parametrize("terminal", [False, True])
def test_gbk_loses_no_character(cli, library, monkeypatch, terminal):
    text = "发热，白细胞12×10⁹/L，5µg，𠮷"
    library.add("records", {"id": "a", "text": text})

    def printed(*words):
        stream = io.TextIOWrapper(io.BytesIO(), "gbk")
        stream.isatty = lambda: terminal
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", stream)
            assert cli(*words).code == 0
        stream.flush()
        return stream.buffer.getvalue()

    encoding = "gbk" if terminal else "utf-8"
    assert json.loads(printed("export", "records").decode(encoding))["text"] == text
    answer = printed("search", "发热", "--json").decode(encoding)
    assert "白细胞" in answer and json.loads(answer)["hits"][0]["evidence"][0]["sentence"] == text
    assert r"白细胞12×10\u2079/L，5\u00b5g，\ud842\udfb7" in printed("search", "发热").decode("gbk")


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere a file's name is always text.")
def test_json_names_a_file_whose_name_is_in_another_encoding(cli, jsonl):
    path = jsonl([{"id": "a", "text": "发热"}], "病历.jsonl".encode("gbk").decode(errors="surrogateescape"))
    assert json.loads(cli("add", "records", path, "--dry-run", "--json").out)["files"][0]["source"] == str(path)


@pytest.mark.parametrize("command", ["search", "doctors", "similar", "graph show", "concepts related", "audit --text"])
@pytest.mark.parametrize("text", ["发热", "血糖>7mmol/L", "发热" * 200], ids=["short", "slash", "long"])
def test_an_argument_in_another_encoding_gets_one_line(loaded, command, text):
    run = loaded(*command.split(), text.encode("gbk").decode(errors="surrogateescape"))
    assert run.code == 1 and "the terminal's encoding" in run.err


@pytest.mark.parametrize(
    "content",
    [
        TABLE.encode(),
        TABLE.encode("utf-8-sig"),
        TABLE.encode("gbk"),
        TABLE.replace(",", "\t").encode("utf-16"),
        ("出院病历导出\n\n" + TABLE.replace(",", ";") + ";;;;\n").encode(),
        TABLE.replace("id,text,sex", "ID, Text ,性别")
        .replace("2024-03-05", "2024年3月5日")
        .replace("男", "M")
        .encode(),
    ],
)
def test_a_table_as_people_save_it(cli, library, tmp_path, content):
    (tmp_path / "table.csv").write_bytes(content)
    assert cli("add", "records", tmp_path / "table.csv").code == 0
    first, second = (library.get("records", name)[0] for name in ("007", "008"))
    assert (first.text, first.sex, first.age, str(first.date), second.age) == (
        "发热，咳嗽\n两天",
        "男",
        51,
        "2024-03-05",
        0.667,
    )


def test_text_files_of_one_name_in_two_folders_are_both_kept(cli, tmp_path):
    for ward in ("east", "west"):
        (tmp_path / ward).mkdir()
        (tmp_path / ward / "1.txt").write_text("发热", encoding="utf-8")
    cli("add", "records", tmp_path / "east")
    cli("add", "records", tmp_path / "west" / "1.txt")
    assert {hit["id"] for hit in cli("search", "发热", "--json").json[0]["hits"]} == {"east/1", "west/1"}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("missing.jsonl", None, "missing.jsonl: no such file"),
        ("a.jsonl", '{"id": "x", "text": "头痛"}\n{"id": ', "a.jsonl:2: not a JSON object"),
        ("a.jsonl", '{"id": "x", "text": " "}', "a.jsonl:1: this row's text is empty"),
        (
            "a.jsonl",
            '{"id": "x", "text": "头痛"}\n\n{"id": "x", "text": "头痛"}',
            "a.jsonl:3: the id 'x' is given twice",
        ),
        ("a.jsonl", "", "holds no documents"),
        ("a.csv", "id,text,date\nx,头痛,03/04/2024", "a.csv:2: date '03/04/2024' could be"),
        ("a.csv", "id,text\nx,头痛,发热", "a.csv:2: more cells"),
        ("a.csv", "id,ward\nx,头痛", "no header with"),
        ("a.bin", "头痛", "a.bin: not a kind of file"),
    ],
)
def test_bad_input_gets_one_line_and_stores_nothing(loaded, tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_text(content, encoding="utf-8")
    run = loaded("add", "records", tmp_path / name)
    assert run.code == 1 and message in run.err and run.err.count("\n") == 1
    assert loaded("info", "--json").json[0]["documents"]["records"] == 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["(发热"], "never closed"),
        (["发热", "--limt", "3"], "no option --limt"),
        (["发热", "--in", "x"], "no collection"),
        ([], "give either"),
    ],
)
def test_a_bad_search_gets_one_line(loaded, words, message):
    run = loaded("search", *words)
    assert run.code == 1 and message in run.err and not run.out


def test_the_demo_leaves_the_data_folder_alone(cli, library):
    run = cli("demo")
    assert run.code == 0 and "肺栓塞 removed the last" in run.out and "run `yisou demo` in a terminal" in run.out
    with pytest.raises(yisou.FolderError):
        library.info()


def test_in_a_terminal_the_demo_serves_all_three_collections_and_then_deletes_them(cli, monkeypatch):
    served = []
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("yisou.web.serving.serve", lambda library, **_: served.append(library.info()))
    assert cli("demo", "--no-serve").code == 0 and not served
    assert cli("demo").code == 0
    assert min(served[0].documents.values()) >= 30 and not Path(served[0].path).exists()
