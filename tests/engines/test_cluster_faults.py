"""Writers that overlap or die, rebuilds that are cut short, and answers that are not whole."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from msgspec.structs import replace

import yisou
from yisou.engine.opensearch.client import ClusterError
from yisou.engine.opensearch.layout import operation
from yisou.engine.opensearch.rebuilding import replacing
from yisou.engine.opensearch.writing import change_of
from yisou.library.entries import make_batch


def fevers(*ids):
    return [{"id": str(each), "text": "发热三天。"} for each in ids]


def found(library):
    return sorted(hit.id for hit in library.search("发热", limit=None).hits)


def indexes(library, collection="records"):
    return list(library._cluster.client.call("GET", f"{library.cluster.name}-{collection}-*/_alias"))


@pytest.fixture
def through(bound, stand_in, tmp_path):
    """A folder whose requests pass through `meddle(request, forward)` on their way to the cluster."""

    def forward(request):
        with closing(HTTPConnection(urlsplit(bound.cluster.urls[0]).netloc)) as connection:
            connection.request(request.method, request.path, request.body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            return response.status, json.load(response)

    def open_folder(meddle):
        replace(bound.cluster, urls=(stand_in(lambda request: meddle(request, forward)),)).save(tmp_path / "through")
        return yisou.open(tmp_path / "through")

    return open_folder


def test_an_answer_that_is_not_whole_is_an_error(bound, through):
    bound.add("records", fevers(*range(6)))
    faults = {
        "1 of 2 shards": lambda answer: answer["_shards"].update(successful=1, failed=1),
        "1 of 2 shards answered": lambda answer: answer["_shards"].update(successful=1, total=1),
        "ran out of time": lambda answer: answer.update(timed_out=True),
        "fewer hits": lambda answer: answer["hits"]["hits"].pop(),
    }

    def meddle(request, forward):
        status, answer = forward(request)
        if request.path.startswith("/_search?") and answer.get("hits", {}).get("hits"):
            faults[cause](answer)
        return status, answer

    with through(meddle) as library:
        for cause in faults:
            with pytest.raises(ClusterError, match=cause):
                library.search("发热", limit=None)
            with pytest.raises(ClusterError, match=cause):
                library.cohort("发热")


def test_a_lost_point_in_time_is_an_error(bound):
    bound.add("records", fevers(1))
    with bound._snapshot("records") as snapshot, pytest.raises(ClusterError, match="try again"):
        snapshot.close()
        snapshot.key_of("1")


def test_an_import_that_is_cut_short_can_be_run_again(bound, through, monkeypatch):
    monkeypatch.setattr("yisou.engine.opensearch.writing._REQUEST_BYTES", 1)
    sent = []

    def meddle(request, forward):
        if "_bulk" in request.path:
            sent.append(request)
        return forward(request) if len(sent) < 3 else (500, {"error": {"type": "gone"}})

    with through(meddle) as library, pytest.raises(ClusterError, match="safe to do it all again"):
        library.add("records", fevers(*range(5)))
    assert "has not ended" in bound.check()[0]
    added = bound.add("records", fevers(*range(5)))
    assert (added.added, added.replaced, found(bound)) == (3, 2, list("01234"))
    bound.rebuild()
    assert (bound.check(), found(bound)) == ([], list("01234"))


def test_importers_at_once_lose_nothing(bound, other):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda at: (bound, other)[at % 2].add("records", fevers(f"{at}a", f"{at}b")), range(8)))
    assert (len(found(bound)), bound.check()) == (16, [])


def test_a_write_that_was_overtaken_is_a_change_of_the_generations_in_between(bound):
    cluster = bound._cluster
    index = cluster._index("records")
    address, fields = change_of(make_batch(bound.knowledge, "records", [yisou.Document(id="slow", text="发热")])[0])
    with index.ticket() as ticket:
        bound.add("records", fevers("quick"))
        with cluster.snapshot("records") as snapshot:
            between = snapshot.generation
        cluster.client.bulk(index.inlet, [operation("index", address, fields | {"ticket": ticket, "position": 0})])
    with cluster.snapshot("records") as snapshot:
        after = snapshot.generation
        assert snapshot.changes(between) == ([snapshot.key_of("slow")], [])
    bound.add("records", fevers("last"))
    with cluster.snapshot("records") as snapshot:
        assert snapshot.changes(after) == ([snapshot.key_of("last")], [])


def test_searches_go_on_during_a_rebuild_and_writes_are_refused(bound, other):
    bound.add("records", fevers(1, 2))
    before, cluster, prepare = indexes(bound), bound._cluster, bound._prepare

    def meanwhile(collection, bodies):
        assert found(other) == ["1", "2"]
        with pytest.raises(ClusterError, match="being rebuilt"):
            other.add("records", fevers(3))
        return prepare(collection, bodies)

    cluster._prepare = meanwhile
    with ThreadPoolExecutor(1) as pool:
        with other._snapshot("records") as early:
            rebuilt = pool.submit(cluster.rebuild, "records", bound.knowledge.stamp)
            while [cluster._index("records").name] == before and not rebuilt.done():
                assert early.key_of("1")
            assert early.key_of("1")
        rebuilt.result()
    other.add("records", fevers(3))
    assert found(bound) == ["1", "2", "3"] and len(indexes(bound)) == 1 and indexes(bound) != before


def test_a_rebuild_that_fails_leaves_the_collection_as_it_was(bound):
    bound.add("records", fevers(1))
    before = indexes(bound)
    bound._cluster._prepare = lambda *_: iter(())
    with pytest.raises(ClusterError, match="incomplete"):
        bound.rebuild()
    bound.add("records", fevers(2))
    assert (found(bound), indexes(bound)) == (["1", "2"], before)


def test_a_rebuild_that_is_overtaken_changes_nothing(bound, other):
    bound.add("records", fevers(1))
    cluster, alias = bound._cluster, f"{bound.cluster.name}-records"
    with (
        pytest.raises(ClusterError),
        replacing(cluster.client, {alias: cluster._index("records")}, {alias: bound.knowledge.stamp}, ""),
    ):
        assert "rebuild of records has not ended" in other.check()[0]
        other._cluster.rebuild("records", other.knowledge.stamp)
    bound.add("records", fevers(2))
    assert (found(bound), bound.check()) == (["1", "2"], [])


def test_a_write_never_creates_an_index(bound):
    with pytest.raises(ClusterError, match="has no index"), bound._writer("records") as writer:
        writer.put(make_batch(bound.knowledge, "records", [yisou.Document(id="a", text="发热")])[0])
        stale = bound._cluster._index("records")
        stale.client.call("DELETE", stale.name)
    with pytest.raises(ClusterError):
        stale.client.bulk(stale.inlet, [operation("index", "a", {"kind": "record"})])
    assert indexes(bound) == []


def test_ids_with_one_key_are_reported(bound, monkeypatch):
    monkeypatch.setattr("yisou.engine.opensearch.layout.key_at", lambda _: 7)
    bound.add("records", fevers("a", "b"))
    with pytest.raises(ClusterError, match="same key"):
        found(bound)
    assert "'a'" in bound.check()[0]
