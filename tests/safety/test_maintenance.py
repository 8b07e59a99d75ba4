import os
import sqlite3
import subprocess
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
import tantivy
import zstandard

import yisou
from yisou.access.audit import AuditFilter
from yisou.access.roles import OWNER
from yisou.engine import embedded
from yisou.library.knowledge import Knowledge
from yisou.store import Database, replace_file

SECRET = "姓名：龘靐齉 电话：13987654321\n主诉：发热，自述在鱻羴湾垂钓后起病，行鱻羴切除术。"
RECORDS = [
    {"id": "zy88001", "patient": "P88001", "text": SECRET},
    {"id": "zy88002", "patient": "P88001", "text": "龘靐齉复诊，咳嗽。"},
    {"id": "b", "patient": "P2", "text": "发热，咳嗽。"},
]


@pytest.fixture
def filled(library):
    library.add("records", RECORDS)
    return library


def indexed_terms(folder):
    """Whether or not a live document has them."""
    searcher = tantivy.Index.open(str(folder / "index" / "records")).searcher()
    return lambda field, term: searcher.doc_freq(field, term)


def test_a_purge_leaves_no_trace(filled, cli):
    for query in ("龘靐齉", "鱻羴湾", "发热", "患者:P88001"):
        filled.search(query, user="u")
    filled.save_query("钓鱼", '"鱻羴湾垂钓"')
    filled.mark("发热", "P88001", "include")
    filled.add_feedback(
        "records", [{"user": "u", "query": "鱻羴湾", "id": name, "rating": 5} for name in ("zy88001", "b")]
    )
    filled.add_feedback("records", {"user": "u", "query": "发热", "id": "b", "rating": 5})
    filled.similar("发热", "records")
    filled.intents()
    filled.audit.write(OWNER, "search", {"q": "鱻羴湾 发热", "limit": 10})
    filled.close()
    assert indexed_terms(filled.path)("text", "鱻")

    assert cli("remove", "records", "--patient", "P88001", "--purge").out == "Purged 2 records.\n"

    assert not indexed_terms(filled.path)("text", "鱻")
    frames = 0
    for path in filter(Path.is_file, filled.path.rglob("*")):
        content = path.read_bytes()
        for secret in ("龘靐齉", "鱻羴", "13987654321", "zy8800", "P88001"):
            assert secret.encode() not in content, (path, secret)
        frames += content.count(zstandard.FRAME_HEADER) if path.name.startswith("documents") else 0
    assert frames == 1
    assert [each.details for each in filled.audit.entries(AuditFilter())] == [{"q": "[purged]", "limit": 10}]
    assert [hit.id for hit in filled.search("发热").hits] == ["b"]
    assert [event["query"] for event in filled.export_feedback()] == ["发热"]
    assert filled.check() == []


def test_a_purge_deletes_the_index_files_that_another_process_made(filled):
    with yisou.open(filled.path) as other:
        other.add("records", {"id": "c", "text": "鱻羴湾"})
    before = set(filled.path.glob("index/records/*.term"))
    filled.purge("records", "c")
    assert not before & set(filled.path.glob("index/records/*.term"))


def test_a_purge_of_an_unknown_id_erases_nothing(filled):
    filled.save_query("钓鱼", "鱻羴湾")
    with pytest.raises(yisou.InputError, match="'x'"):
        filled.purge("records", ["zy88001", "x"])
    assert (filled.count("records"), len(filled.saved_queries())) == (3, 1)


@pytest.mark.parametrize("pattern", ["*.term", "*.pos", "meta.json"])
def test_check_finds_a_damaged_index_and_rebuild_mends_it(filled, cli, pattern):
    filled.close()
    for path in (filled.path / "index" / "records").glob(pattern):
        path.write_bytes(b"\xff" * 8 + path.read_bytes()[8:])
    checked = cli("check")
    assert checked.code == 1 and "yisou rebuild" in checked.out
    assert cli("rebuild").code == 0
    assert (cli("check").out, cli("search", "发热", "--json").json[0]["total"]) == ("No damage found.\n", 2)


def test_check_names_a_damaged_document(filled):
    with closing(sqlite3.connect(filled.path / "documents.sqlite")) as connection, connection:
        connection.execute("UPDATE bodies SET body = substr(body, 1, 40) WHERE key = 3")
    assert filled.check() == ["'b' of records is damaged; add it again, or restore a backup"]
    filled.add("records", RECORDS[2])
    assert filled.check() == []


def test_a_backup_made_during_an_import_restores_everything(filled, tmp_path):
    filled.save_query("热", "发热")
    filled.add_feedback("records", {"user": "u", "query": "发热", "id": "b", "rating": 5})
    pseudonyms = [hit.id for hit in filled.limited(yisou.Limits(masked=True)).search("发热").hits]
    filled.add("records", {"id": "c", "text": "发热"}, progress=lambda _: filled.backup(tmp_path / "copy.zip"))
    with yisou.open(tmp_path / "restored") as restored:
        restored.restore(tmp_path / "copy.zip")
        assert [hit.id for hit in restored.limited(yisou.Limits(masked=True)).search("发热").hits] == pseudonyms
        assert restored.saved_queries() == filled.saved_queries()
        assert list(restored.export_feedback()) == list(filled.export_feedback())
        assert restored.check() == []


def test_backup_and_restore_replace_nothing(filled, tmp_path):
    filled.backup(tmp_path / "copy.zip")
    with pytest.raises(yisou.InputError, match="already exists"):
        filled.backup(tmp_path / "copy.zip")
    with pytest.raises(yisou.FolderError, match="not empty"):
        filled.restore(tmp_path / "copy.zip")
    zipfile.ZipFile(tmp_path / "other.zip", "w").close()
    with pytest.raises(yisou.InputError, match="not a backup"):
        yisou.open(tmp_path / "new").restore(tmp_path / "other.zip")


@pytest.fixture
def as_on_windows(monkeypatch):
    """Where the system lists what is mapped, a mapped cache file cannot be deleted."""
    maps, unlink = Path("/proc/self/maps"), os.unlink

    def refusing(path, **options):
        if str(path).endswith(".bin") and os.fsencode(path) + b"\n" in maps.read_bytes():
            raise PermissionError(13, "in use", str(path))
        unlink(path, **options)

    if maps.exists():
        monkeypatch.setattr(os, "unlink", refusing)
    elif os.name != "nt":
        pytest.skip("this system does not list mapped files")


def test_a_purge_lets_go_of_its_own_mapped_caches(filled, as_on_windows):
    filled.add("doctors", {"id": "d", "name": "示例甲", "department": "呼吸科", "text": "擅长咳嗽"})
    filled.similar("发热", "records")
    filled.doctors("咳嗽")
    filled.purge("records", "zy88001")
    assert not any(filled.path.glob("cache/similar-*"))
    assert "zy88001" not in [hit.id for hit in filled.similar("发热", "records").hits]


def test_a_purge_says_so_if_a_server_holds_a_cache(filled, as_on_windows):
    with yisou.open(filled.path) as server:
        server.similar("发热", "records")
        with pytest.raises(yisou.FolderError, match="stop `yisou serve`"):
            filled.purge("records", "zy88001")
        assert "purge was interrupted" in filled.check()[0]
    del server
    filled.rebuild()
    assert (filled.check(), filled.count("records")) == ([], 2)


def test_a_purge_that_may_not_write_erases_nothing(filled, monkeypatch):
    monkeypatch.setattr(embedded, "WRITER_WAIT_SECONDS", 0.05)
    filled.save_query("钓鱼", "鱻羴湾")
    with pytest.raises(yisou.InputError, match="limited"):
        filled.limited(yisou.Limits(masked=True)).purge("records", "zy88001")
    with filled._writer("doctors"), pytest.raises(yisou.FolderError, match="another process is writing"):
        filled.purge("records", "zy88001")
    assert (filled.count("records"), len(filled.saved_queries()), filled.check()) == (3, 1, [])


def test_a_purge_may_be_the_first_use_after_an_upgrade(filled, monkeypatch):
    upgraded = Knowledge("upgraded", filled.knowledge.analyser)
    monkeypatch.setattr("yisou.library.knowledge.built_in_stamp", lambda: "upgraded")
    monkeypatch.setattr("yisou.library.core.built_in_knowledge", lambda: upgraded)
    assert filled.purge("records", "zy88001") == 1
    assert (filled.knowledge.stamp, filled.count("records"), filled.check()) == ("upgraded", 2, [])


def test_a_restore_fills_the_very_folder_that_was_prepared(filled, tmp_path, monkeypatch):
    filled.backup(tmp_path / "copy.zip")
    (prepared := tmp_path / "volume").mkdir(mode=0o755)
    monkeypatch.chdir(prepared)
    with yisou.open(prepared) as restored:
        restored.restore(tmp_path / "copy.zip")
        assert restored.count("records") == 3
    assert os.name != "posix" or not Path("documents.sqlite").stat().st_mode & 0o077
    assert Path("documents.sqlite").exists() and not Path(".transit").exists()


def test_a_damaged_backup_restores_nothing(filled, tmp_path):
    filled.backup(copy := tmp_path / "copy.zip")
    copy.write_bytes(copy.read_bytes().replace(b"zy88001", b"zy88009"))
    with pytest.raises(yisou.InputError, match="cannot be read as a backup"):
        yisou.open(tmp_path / "new").restore(copy)
    assert not (tmp_path / "new").exists()


def test_a_database_whose_maker_was_killed_is_finished_after_maintenance(filled, tmp_path):
    (filled.path / "queries.sqlite").touch()
    filled.backup(tmp_path / "copy.zip")
    filled.rebuild()
    filled.save_query("热", "发热")
    assert filled.saved_query("热").query == "发热"


def test_threads_may_create_one_database_at_once(tmp_path):
    together = threading.Barrier(4, timeout=30)

    def create(number):
        together.wait()
        with closing(
            Database(tmp_path / f"{number // 4}.sqlite", "CREATE TABLE IF NOT EXISTS t (a)").connect()
        ) as made:
            return made.execute("PRAGMA journal_mode").fetchone()[0]

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(create, range(80))) == {"wal"}


def test_a_file_that_cannot_take_its_place_leaves_no_draft(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(OSError):
        replace_file(tmp_path / "taken", b"text")
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]


def test_a_second_writer_is_told_to_wait(filled, monkeypatch):
    monkeypatch.setattr(embedded, "WRITER_WAIT_SECONDS", 0.05)

    def write_too(_):
        with yisou.open(filled.path) as other, pytest.raises(yisou.FolderError, match="another process is writing"):
            other.remove("records", "b")

    filled.add("records", {"id": "c", "text": "发热"}, progress=write_too)
    assert filled.count("records") == 4


@pytest.mark.skipif(os.name != "posix", reason="it limits the size of files by setrlimit")
def test_a_write_that_the_disk_refuses_changes_nothing(filled, jsonl):
    rows = jsonl([{"id": str(number), "text": f"发热 {os.urandom(500).hex()}"} for number in range(400)])
    program = (
        "import resource, sys, yisou.cli; resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000));"
        "yisou.cli.main(sys.argv[1:])"
    )
    command = [sys.executable, "-c", program, "add", "records", str(rows), "--data", str(filled.path)]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 1 and run.stderr.startswith("error: ") and run.stderr.count("\n") == 1
    assert (filled.count("records"), filled.check()) == (3, [])


@pytest.mark.skipif(os.name != "posix", reason="it reads POSIX modes")
def test_what_is_stored_is_private_even_in_an_open_folder(library):
    library.path.mkdir(mode=0o755)
    library.add("records", RECORDS)
    library.save_query("热", "发热")
    assert [path.name for path in library.path.iterdir() if path.stat().st_mode & 0o077 and path.stat().st_size] == []
