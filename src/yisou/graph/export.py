"""Writes record graphs as GraphML, or as the CSV files of `neo4j-admin database import`, one record at a time."""

import csv
import re
from collections.abc import Iterable
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote
from xml.sax.saxutils import escape, quoteattr

from msgspec import Struct
from msgspec.structs import astuple

from yisou.drafts import whole_text_file
from yisou.graph.record import Node, RecordGraph

_TYPES = {
    "historical": "boolean",
    **dict.fromkeys(("start", "end"), "int"),
    **dict.fromkeys(("days_ago", "duration_days", "value", "age"), "double"),
}
_LISTS = ("qualifiers", "history", "allergies")
_PROPERTIES = ("record", *Node.__struct_fields__[1:])
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_CONTROLS = re.compile("[\x00-\x1f]")
_FORMULA_SIGNS = "-=+@＝＋－＠"
_ESCAPED_IN_IDS = re.compile(f"[%/\x00-\x20\ufffe\uffff]|^[{_FORMULA_SIGNS}]")


class Exported(Struct):
    files: list[str]
    records: int = 0
    nodes: int = 0
    edges: int = 0

    def count(self, graph: RecordGraph) -> None:
        self.records += 1
        self.nodes += len(graph.nodes)
        self.edges += len(graph.edges)


def write_graphml(graphs: Iterable[RecordGraph], path: Path) -> Exported:
    exported = Exported([str(path)])
    with _replacing(path) as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
        keys = [(name, "node", name, _TYPES.get(name, "string")) for name in _PROPERTIES]
        for key in (*keys, ("relation", "edge", "type", "string"), ("weight", "edge", "weight", "double")):
            file.write('<key id="{}" for="{}" attr.name="{}" attr.type="{}"/>\n'.format(*key))
        file.write('<graph edgedefault="directed">\n')
        for graph in graphs:
            ids = {node_id: quoteattr(unique) for node_id, unique in _unique_ids(graph).items()}
            for node in graph.nodes:
                values = zip(_PROPERTIES, _values(graph, node), strict=True)
                data = "".join([f'<data key="{name}">{_xml(value)}</data>' for name, value in values if value != ""])
                file.write(f"<node id={ids[node.id]}>{data}</node>\n")
            for edge in graph.edges:
                data = f'<data key="relation">{edge.type}</data><data key="weight">{edge.weight}</data>'
                file.write(f"<edge source={ids[edge.source]} target={ids[edge.target]}>{data}</edge>\n")
            exported.count(graph)
        file.write("</graph>\n</graphml>\n")
    return exported


def write_neo4j(graphs: Iterable[RecordGraph], folder: Path) -> Exported:
    paths = [folder / "nodes.csv", folder / "relationships.csv"]
    exported = Exported(list(map(str, paths)))
    with ExitStack() as stack:
        nodes, edges = (csv.writer(stack.enter_context(_replacing(path)), lineterminator="\n") for path in paths)
        types = _TYPES | dict.fromkeys(_LISTS, "string[]")
        nodes.writerow(["id:ID", ":LABEL", *(f"{name}:{types.get(name, 'string')}" for name in _PROPERTIES)])
        edges.writerow([":START_ID", ":END_ID", ":TYPE", "weight:double"])
        for graph in graphs:
            ids = _unique_ids(graph)
            nodes.writerows(
                [ids[node.id], f"{node.kind};{node.type.title()}", *map(_cell, _values(graph, node))]
                for node in graph.nodes
            )
            edges.writerows(
                [ids[each.source], ids[each.target], each.type.upper(), each.weight] for each in graph.edges
            )
            exported.count(graph)
    return exported


def _unique_ids(graph: RecordGraph) -> dict[str, str]:
    """`record/node`, percent-encoded where two records could otherwise share an id or a format could not hold it."""
    record = _ESCAPED_IN_IDS.sub(lambda found: quote(found[0], safe="").replace("-", "%2D"), graph.id)
    return {node.id: f"{record}/{node.id}" for node in graph.nodes}


def _values(graph: RecordGraph, node: Node) -> list[Any]:
    return [graph.id, *map(_value, astuple(node)[1:])]


def _value(value: object) -> object:
    if isinstance(value, tuple):
        return ";".join(value)
    return "" if value is None else str(value).lower() if isinstance(value, bool) else value


def _xml(value: object) -> object:
    return escape(_NOT_XML.sub("\ufffd", value), {"\r": "&#13;"}) if isinstance(value, str) else value


def _cell(value: object) -> object:
    """Neo4j reads no line break in a field by default, and a spreadsheet would run what begins like a formula."""
    if not value or not isinstance(value, str):
        return value
    return "'" * (value[0] in _FORMULA_SIGNS) + _CONTROLS.sub(" ", value)


def _replacing(path: Path) -> AbstractContextManager[IO[str]]:
    path.parent.mkdir(parents=True, exist_ok=True)
    return whole_text_file(path)
