"""A record's graph, its export, and query graphs over stored records."""

import csv
import json

import networkx as nx
import pytest

import yisou
from yisou import InputError, QueryError

RECORDS = [
    {
        "id": "a",
        "patient": "p1",
        "date": "2024-03-10",
        "text": "患者男，67岁。\n主诉：头晕3天。\n现病史：因高血压服用硝苯地平30mg qd。无发热。体温36.5℃。\n"
        "既往史：糖尿病10年。青霉素过敏。\n家族史：父亲有高血压。\n出院诊断：高血压；胃癌IV期",
    },
    {"id": "b", "sex": "女", "text": "既往史：因高血压服用氨氯地平。\n现病史：发热，体温39.2℃。"},
    {"id": "c", "text": "现病史：因糖尿病服用二甲双胍。否认高血压。"},
    {"id": "d", "text": "出院诊断：高血压\n出院医嘱：硝苯地平30mg qd"},
]


def treated(drug="降压药", problem="高血压", least=0.0, **more):
    edges = [
        {"source": "i", "target": "n", "least": least},
        {"source": "i", "target": "m"},
        {"source": "m", "target": "n", "type": "treats"},
    ]
    return {"nodes": {"i": "I", "n": problem, "m": drug}, "edges": edges, **more}


def spoke(label):
    return {"nodes": {"i": "I", "n": label}, "edges": [{"source": "i", "target": "n"}]}


@pytest.fixture(scope="module")
def ward(tmp_path_factory):
    with yisou.open(tmp_path_factory.mktemp("ward")) as library:
        library.add("records", RECORDS)
        yield library


def test_nodes_carry_what_the_record_says(ward):
    nodes = {node.id: node for node in ward.graph("a").nodes}
    person, drug = nodes["person"], nodes["硝苯地平"]
    assert (person.kind, person.sex, person.age, person.allergies) == ("I", "男", 67, ("青霉素过敏",))
    assert "糖尿病" in person.history
    assert (drug.kind, drug.dose) == ("M", "30mg")
    assert (nodes["胃癌"].kind, nodes["胃癌"].stage) == ("N", "4期")
    assert nodes["头晕"].onset == "2024-03-07"
    assert [node.value for node in nodes.values() if node.type == "result"] == [36.5]


def test_edges_are_typed_and_weighted(ward):
    weights = {(edge.source, edge.type, edge.target): edge.weight for edge in ward.graph("a").edges}
    assert (
        weights["person", "has", "高血压"] == 1 > weights["person", "has", "头晕"] > weights["person", "has", "糖尿病"]
    )
    assert ("person", "denies", "denies:发热") in weights
    assert ("person", "relative_has", "relative_has:高血压") in weights
    assert ("硝苯地平", "treats", "高血压") in weights
    assert all(0 < weight <= 1 for weight in weights.values())


def test_graphml_reads_back(ward, tmp_path):
    exported = ward.export_graphs(tmp_path / "all.graphml")
    read = nx.read_graphml(tmp_path / "all.graphml", force_multigraph=True)
    assert (exported.records, exported.nodes, exported.edges) == (4, len(read), len(read.edges))
    for edge in ward.graph("a").edges:
        assert {"type": edge.type, "weight": edge.weight} in read[f"a/{edge.source}"][f"a/{edge.target}"].values()
    assert (read.nodes["a/person"]["age"], read.nodes["a/糖尿病"]["historical"]) == (67, True)


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_neo4j_files_of_a_querys_matches(ward, tmp_path):
    ward.export_graphs(tmp_path, format="neo4j", query="硝苯地平")
    nodes = {row["id:ID"]: row for row in rows_of(tmp_path / "nodes.csv")}
    edges = rows_of(tmp_path / "relationships.csv")
    assert {row["record:string"] for row in nodes.values()} == {"a", "d"}
    assert nodes["a/硝苯地平"][":LABEL"] == "M;Drug"
    assert {row[end] for row in edges for end in (":START_ID", ":END_ID")} == set(nodes)
    assert "TREATS" in {row[":TYPE"] for row in edges}


def test_users_text_stays_text(library, tmp_path):
    ids = ['<a b="c">&', "=1+1", "x/y", "x%2Fy", "-1", "＝1+1"]
    library.add("records", [{"id": each, "patient": "@p\x01\nq", "text": "发热"} for each in ids])
    library.export_graphs(tmp_path / "out.graphml")
    assert sorted(record for _, record in nx.read_graphml(tmp_path / "out.graphml").nodes("record")) == sorted(ids * 2)
    library.export_graphs(tmp_path, format="neo4j")
    rows = rows_of(tmp_path / "nodes.csv")
    assert len({row["id:ID"] for row in rows}) == 2 * len(ids)
    assert not any(cell.startswith(tuple("=+-@＝")) or "\n" in cell for row in rows for cell in row.values())


def test_a_failed_export_leaves_the_old_file(ward, tmp_path):
    (path := tmp_path / "out.graphml").write_text("old")
    with pytest.raises(InputError, match="no id 'z'"):
        ward.export_graphs(path, ids=["a", "z"])
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        (treated(), "ab"),
        (treated(least=0.9), "a"),
        (treated(delta=2.2), "a"),
        (treated(where="女"), "b"),
        (treated("M", "disease"), "acb"),
        (treated("二甲双胍"), ""),
        (spoke("否认:高血压"), "c"),
        (spoke("家族:高血压 OR 体温>39"), "ba"),
        (spoke("symptom"), "ab"),
    ],
)
def test_query_graphs_over_stored_records(ward, query, ids):
    assert "".join(match.id for match in ward.match_graph(query, limit=None).matches) == ids
    assert "".join(match.id for match in ward.match_graph(query, limit=1).matches) == ids[:1]


def test_the_index_and_the_bounds_spare_records(ward):
    assert ward.match_graph(treated()).opened == 2
    best = ward.match_graph(treated(), limit=1)
    assert (best.records, best.opened, best.matches[0].nodes["m"].name) == (4, 1, "硝苯地平")
    assert best.matches[0].weight == ward.search("降压药 治疗 高血压").hits[0].subgraph.weight


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"edges": []}, "at least one edge"),
        ({"edges": [{"source": "i", "target": "x"}]}, "edge 1: there is no node named 'x'"),
        ({"edges": [{"source": "i", "target": "n"}]}, "no edges lead from 'i' to 'm'"),
        ({"edges": [{"source": "i", "target": "i"}]}, "two different nodes"),
        ({"edges": [{"source": "i", "target": "n", "least": 30}]}, "from 0 to 1"),
        ({"edges": [{"source": "m", "target": "n", "type": "cures"}]}, "no type 'cures'"),
        ({"nodes": {"i": "I", "n": "高血压 头晕", "m": "M"}}, "node 'n'"),
        ({"nodes": {"i": "N", "n": "I", "m": "M"}}, "cannot join the person"),
        ({"delta": float("nan")}, "delta"),
        ({"detla": 1}, "unknown field `detla`"),
    ],
)
def test_a_faulty_query_graph_is_named(ward, change, message):
    with pytest.raises((InputError, QueryError), match=message):
        ward.match_graph(treated() | change)


def test_the_commands(cli, jsonl, tmp_path):
    cli("add", "records", jsonl(RECORDS))
    assert "硝苯地平 ─treats" in cli("graph", "show", "a").out
    assert cli("graph", "export", tmp_path / "g.graphml", "a", "b", "--json").json[0]["records"] == 2
    assert "4 records" in cli("graph", "export", tmp_path / "csv", "--all", "--format", "neo4j").out
    assert "give one of" in cli("graph", "export", tmp_path / "g.graphml").err

    (path := tmp_path / "query.json").write_text(json.dumps(treated(), ensure_ascii=False, indent=2), encoding="gbk")
    assert [match["id"] for match in cli("graph", "match", path, "--json").json[0]["matches"]] == ["a", "b"]
    assert "2 subgraphs" in cli("graph", "match", path).out
    path.write_text("{", encoding="utf-8")
    assert "query.json: not a query graph" in cli("graph", "match", path).err
