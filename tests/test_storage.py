import os
import shutil
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import yisou
from yisou.engine.tantivy_writer import IndexWriter
from yisou.library import parallel


def ids(library, query):
    return sorted(hit.id for hit in library.search(query, limit=None).hits)


def execute(library, statement):
    with closing(sqlite3.connect(library.path / "documents.sqlite")) as connection, connection:
        connection.execute(statement)


def test_the_same_id_replaces(library):
    library.add("records", {"id": "a", "text": "发热"})
    added = library.add("records", [{"id": "a", "text": "咳嗽", "ward": 7}, {"id": "b", "text": "咳嗽"}])
    assert (added.added, added.replaced) == (1, 1)
    assert (ids(library, "发热"), ids(library, "咳嗽")) == ([], ["a", "b"])
    assert library.get("records", "a")[0].extra == {"ward": 7}


def test_collections_are_apart(library):
    library.add("records", {"id": "a", "text": "发热"})
    library.add("consultations", {"id": "a", "text": "咳嗽"})
    assert library.info().documents == {"records": 1, "consultations": 1, "doctors": 0}
    assert ids(library, "-头痛") == ["a"] and ids(library, "咳嗽") == []


@pytest.mark.parametrize("bad", [{"id": "c"}, {"id": "b", "text": "重复"}, {"id": "c", "text": "\ud800"}, 5])
def test_an_add_is_all_or_nothing(library, bad):
    library.add("records", {"id": "a", "text": "发热"})
    with pytest.raises(yisou.InputError, match="document 3"):
        library.add("records", [{"id": "a", "text": "咳嗽"}, {"id": "b", "text": "咳嗽"}, bad])
    assert (ids(library, "发热"), ids(library, "咳嗽"), library.count("records")) == (["a"], [], 1)


def test_a_removal_is_all_or_nothing(library):
    library.add("records", [{"id": name, "text": "发热"} for name in "ab"])
    with pytest.raises(yisou.InputError, match="'x'"):
        library.remove("records", ["a", "x"])
    assert library.remove("records", "b") == 1
    assert ids(library, "发热") == ["a"]


def test_an_index_left_behind_by_a_crash_catches_up(library, monkeypatch):
    library.add("records", [{"id": name, "text": "发热"} for name in "ab"])
    with monkeypatch.context() as patch:
        patch.setattr(IndexWriter, "commit", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            library.add("records", [{"id": "a", "text": "咳嗽"}, {"id": "c", "text": "咳嗽"}])
    with yisou.open(library.path) as reopened:
        assert (ids(reopened, "发热"), ids(reopened, "咳嗽")) == (["b"], ["a", "c"])


def test_a_deleted_index_is_rebuilt(library):
    library.add("records", {"id": "a", "text": "发热"})
    library.close()
    shutil.rmtree(library.path / "index")
    assert ids(library, "发热") == ["a"]


def test_another_analysers_entries_are_made_again(library, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(library.knowledge.indexer, "terms", lambda *_: "")
        library.add("records", {"id": "a", "text": "发热"})
    assert ids(library, "发热") == []
    execute(library, "UPDATE collections SET stamp = 'older'")
    assert ids(library, "发热") == ["a"]


def test_a_newer_format_is_refused(library):
    library.add("records", {"id": "a", "text": "发热"})
    execute(library, "PRAGMA user_version = 99")
    with yisou.open(library.path) as reopened, pytest.raises(yisou.FolderError, match="newer yisou"):
        reopened.search("发热")


def test_searching_creates_no_folder(library):
    with pytest.raises(yisou.FolderError, match="yisou add"):
        library.search("发热")
    assert not library.path.exists()


def test_readers_see_the_old_state_during_an_add(library):
    library.add("records", {"id": "a", "text": "发热"})
    seen = []
    with ThreadPoolExecutor(1) as reader, yisou.open(library.path) as other:

        def look(_):
            seen.append((ids(library, "发热"), reader.submit(ids, other, "发热").result()))

        library.add("records", {"id": "b", "text": "发热"}, progress=look)
        assert seen == [(["a"], ["a"])]
        assert ids(other, "发热") == ["a", "b"]


def test_workers_give_the_same_entries_in_order(library, monkeypatch):
    documents = [yisou.Document(id=str(number), text=f"发热{number}天，无咳嗽") for number in range(30)]

    def entries():
        made = parallel.make_entries(library.knowledge, "records", documents)
        return [(each.id, each.body, sorted(each.terms.split())) for each in made]

    alone = entries()
    monkeypatch.setattr(parallel, "_BATCH_CHARACTERS", 200)
    assert entries() == alone


def test_patients_whose_ids_differ_only_in_a_blank_are_kept_apart(library):
    patients = ["a b", "a_b", "a  b", "a%20b", "张 三"]
    library.add("records", [{"id": f"r{at}", "patient": each, "text": "咳嗽"} for at, each in enumerate(patients)])
    assert [library.ids_of_patient("records", each) for each in patients] == [[f"r{at}"] for at in range(5)]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has names that are not Unicode")
def test_a_folder_that_the_index_cannot_name_is_refused_with_the_cause(tmp_path):
    folder = tmp_path / os.fsdecode("数据".encode("gbk"))
    with yisou.open(folder) as library, pytest.raises(yisou.FolderError, match="an ASCII path"):
        library.add("records", {"id": "a", "text": "发热"})
