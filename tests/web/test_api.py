import io
import json
import mimetypes
import re
import zipfile
from pathlib import PurePosixPath, PureWindowsPath

import msgspec
import pytest
from fastapi.testclient import TestClient

import yisou
from yisou.access import throttle
from yisou.access.audit import AuditFilter
from yisou.errors import YisouError
from yisou.web.app import create_app
from yisou.web.importer import add_apart
from yisou.web.uploads import Uploads

TABLE = "号,所见\nn1,诊断：痛风。\nn2,\n"
COLUMNS = {"号": "id", "所见": "text"}


def in_transit(server):
    return [path.name for path in (server.library.path / ".transit").rglob("*")]


def test_a_search_is_the_librarys_answer(server):
    expected = msgspec.json.encode(server.library.search("高血压 -发热", user="(owner)"))
    assert server.owner.get("/api/search", params={"q": "高血压 -发热"}).content == expected


@pytest.mark.parametrize(
    ("path", "asked"),
    [
        ("search", {"q": "高血压"}),
        ("cohort", {"q": "高血压"}),
        ("doctors", {"text": "高血压"}),
        ("similar", {"text": "高血压", "collection": "records"}),
    ],
)
def test_pages_join_up(server, path, asked):
    def ids(**page):
        method, sent = ("GET", "params") if "q" in asked else ("POST", "json")
        return [
            hit["id"] for hit in server.owner.request(method, f"/api/{path}", **{sent: asked | page}).json()["hits"]
        ]

    assert len(whole := ids()) > 1
    assert [each for offset in range(4) for each in ids(limit=1, offset=offset)] == whole


@pytest.mark.parametrize(
    ("request_line", "body", "status", "code", "cause"),
    [
        ("GET /api/search", None, 400, "bad_input", "q:"),
        ("GET /api/search?q=a&limit=-1", None, 400, "bad_input", "limit:"),
        ("GET /api/search?q=" + "a" * 2001, None, 400, "bad_query", "longer"),
        ("GET /api/document?id=none", None, 404, "not_found", "none"),
        ("GET /api/search?q=%B7%A2%C8%C8", None, 400, "bad_input", "UTF-8"),
        ("GET /api/nowhere", None, 404, "not_found", ""),
        ("PUT /api/search", None, 405, "wrong_method", ""),
        ("POST /api/analyze", b"{", 400, "bad_input", "JSON"),
        ("POST /api/analyze", b'{"text": "\\ud800"}', 400, "bad_input", "JSON"),
        ("POST /api/analyze", b"[" * 100_000, 400, "bad_input", "JSON"),
        ("POST /api/analyze", b" " * 1_100_000, 413, "too_large", "1 MB"),
        ("POST /api/feedback", b'{"query": "a", "id": "lung-1", "user": "x"}', 400, "bad_input", "user"),
        ("POST /api/accounts", b'{"name": "a", "role": "clinician"}', 400, "bad_input", "departments"),
        ("POST /api/uploads?name=../a.txt", b"a", 400, "bad_input", "name"),
        ("POST /api/imports/documents", b'{"uploads": ["documents.sqlite"]}', 404, "not_found", "upload"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_failures_have_one_shape(server, request_line, body, status, code, cause):
    response = server.owner.request(*request_line.split(), content=body, headers={"Content-Type": "application/json"})
    assert (response.status_code, response.json()["error"]["code"]) == (status, code)
    assert cause in response.json()["error"]["message"]


def test_a_body_of_no_declared_length_is_bounded_too(server):
    server.owner.patch("/api/settings", json={"upload_megabytes": 2})
    for path, megabytes, status in (("analyze", 2, 413), ("uploads", 2, 201), ("uploads", 3, 413)):
        chunks = iter([b" " * 1_000_000] * megabytes)
        sent = server.owner.post(
            f"/api/{path}?name=a.txt", content=chunks, headers={"Content-Type": "application/json"}
        )
        assert sent.status_code == status
    assert in_transit(server).count("a.txt") == 1 and "draft" not in in_transit(server)


def test_a_record_of_another_department_is_like_none(server):
    clinician = server.program("clinician")
    other, missing = (clinician.get("/api/document", params={"id": each}) for each in ("lung-1", "lung-9"))
    assert other.status_code == 404 and other.text == missing.text.replace("lung-9", "lung-1")


def test_a_researcher_cannot_find_a_record_by_a_masked_value(server):
    for client, total in ((server.owner, 1), (server.program("researcher"), 0)):
        assert client.get("/api/search", params={"q": '"欧阳虚构"'}).json()["total"] == total


def test_the_audit_says_who_asked_for_what(server):
    server.program("clinician").post("/api/similar?text=decoy", json={"text": "胸痛", "collection": "records"})
    (entry,) = server.owner.get("/api/audit", params={"account": "clinician", "text": "胸痛"}).json()["items"]
    assert (entry["action"], entry["details"]) == ("similar", {"text": ["decoy", "胸痛"], "collection": "records"})


def test_a_researchers_view_is_found_under_the_records_own_id(server):
    researcher = server.program("researcher")
    researcher.get("/api/document", params={"id": researcher.get("/api/search?q=胸痛").json()["hits"][0]["id"]})
    assert [each.action for each in server.library.audit.entries(AuditFilter(text="heart-1"))] == ["view"]


def test_feedback_is_filed_under_the_sender(server):
    server.owner.patch("/api/settings", json={"public_doctors": True})
    for client in (server.client(), server.client(), server.program("clinician")):
        assert client.post("/api/doctors/feedback", json={"query": "高血压", "id": "d2", "rating": 5}).is_success
    users = [json.loads(line)["user"] for line in server.owner.get("/api/exports/feedback").text.splitlines()]
    assert users == ["(public)", "(public)", "clinician"]


def test_a_researchers_feedback_reaches_the_record(server):
    researcher = server.program("researcher")
    asked = researcher.get("/api/search?q=高血压").json()["hits"][-1]["id"]
    assert researcher.post("/api/feedback", json={"query": "高血压", "id": asked, "rating": 5}).is_success
    assert {hit["id"]: hit.get("feedback", 0) for hit in researcher.get("/api/search?q=高血压").json()["hits"]}[
        asked
    ] > 0


def test_saved_queries_are_each_accounts_own(server):
    clients = server.program("clinician"), server.program("researcher"), server.owner

    def saved():
        return [[each["name"] for each in client.get("/api/saved-queries").json()["items"]] for client in clients]

    for client, query in zip(clients, ("胸痛", "发热"), strict=False):
        assert client.post("/api/saved-queries", json={"name": "随访", "query": query}).is_success
    assert clients[1].delete("/api/saved-queries", params={"name": "clinician/随访"}).status_code == 404
    assert saved() == [["随访"], ["随访"], ["clinician/随访", "researcher/随访"]]
    server.owner.delete("/api/accounts/clinician")
    assert [each.name for each in server.library.saved_queries()] == ["researcher/随访"]


def test_a_mark_bears_the_accounts_name(server):
    server.program("clinician").put("/api/marks", json={"query": "高血压", "member": "P7001", "verdict": "include"})
    (marked,) = server.owner.get("/api/marks?q=高血压").json()["items"]
    assert (marked["member"], marked["mark"]["user"]) == ("P7001", "clinician")


def test_an_upload_is_previewed_fails_whole_and_is_tried_again(server):
    files = {"uploads": [server.upload("病历.csv", TABLE.encode("gbk"))], "columns": COLUMNS}
    seen = server.owner.post("/api/imports/preview", json=files)
    assert seen.json()["files"][0]["source"] == "病历.csv" and ".transit" not in seen.text
    failed = server.finish(server.owner.post("/api/imports/documents", json=files))
    assert failed["error"]["message"].startswith("病历.csv") and server.library.count("records") == 3
    result = server.finish(server.owner.post("/api/imports/documents", json=files | {"skip_bad": True}))["result"]
    assert (result["added"], result["rejected"]) == (1, 1)
    assert server.owner.get(f"/api/imports/rejects/{result['rejects']}").json()["error"].startswith("病历.csv")
    assert server.owner.get("/api/search?q=痛风").json()["total"] == 1
    assert "病历.csv" not in in_transit(server)


def test_two_files_of_one_name_are_two_documents(server):
    uploads = [server.upload("1.txt", text) for text in ("诊断：痛风。", "诊断：哮喘。")]
    seen = server.owner.post("/api/imports/preview", json={"uploads": uploads}).json()
    assert len({each["documents"][0]["id"] for each in seen["files"]}) == 2


def test_an_import_that_is_cancelled_adds_nothing(server, jsonl):
    def cancel(done):
        raise YisouError("cancelled")

    with pytest.raises(YisouError, match="cancelled"):
        add_apart(server.library.path, "records", [jsonl([{"id": "new", "text": "痛风"}])], cancel)
    assert server.library.count("records") == 3


def test_exports_are_downloads_that_leave_nothing_behind(server, tmp_path):
    table = server.owner.get("/api/exports/cohort", params={"q": "胸痛", "format": "csv"})
    assert "P7001" in table.text and table.headers["content-disposition"] == 'attachment; filename="cohort.csv"'
    graphs = server.owner.get("/api/exports/graphs", params={"id": ["heart-1", "heart-2"], "format": "neo4j"})
    assert len(zipfile.ZipFile(io.BytesIO(graphs.content)).namelist()) == 2
    assert server.owner.get("/api/exports/graphs?id=none").status_code == 400
    assert not in_transit(server)
    (tmp_path / "backup.zip").write_bytes(server.owner.get("/api/exports/backup").content)
    with yisou.open(tmp_path / "restored") as restored:
        restored.restore(tmp_path / "backup.zip")
        assert restored.count("records") == 3 and len(restored.accounts.all()) == 3


def test_a_round_of_annotation_goes_out_and_comes_back(server):
    with zipfile.ZipFile(io.BytesIO(server.owner.get("/api/annotations?id=heart-1").content)) as archive:
        upload = server.upload("round.zip", {f"round/{name}": archive.read(name) for name in archive.namelist()})
    assert server.owner.post("/api/annotations/compare", json={"upload": upload}).json()["documents"] == 1
    assert server.finish(server.owner.post("/api/annotations/accept", json={"upload": upload}))["result"]["terms"] == []
    assert server.library.audit.count(AuditFilter(action="export-annotations-ids", text="heart-1")) == 1


def test_uploaded_judgements_are_scored(server):
    queries, qrels = (
        server.upload("q.jsonl", '{"id": "1", "text": "胸痛"}'),
        server.upload("qrels.txt", "1 0 heart-1 1"),
    )
    job = server.finish(server.owner.post("/api/evaluations", json={"queries": queries, "qrels": qrels}))
    assert job["result"]["systems"]["yisou"]["mean"]["MAP"] == 1


def test_the_reference_lists_every_route_and_needs_nothing_outside(server):
    page, schema = server.owner.get("/api/docs").text, server.owner.get("/api/openapi.json").json()
    assert all(f"<code>{path}</code>" in page for path in schema["paths"])
    links = re.findall(r'(?:href|src)="([^"]*)"', page)
    assert all(f'id="{each[1:]}"' in page if each[0] == "#" else re.match(r"/(?!/)|data:", each) for each in links)


def test_the_public_is_refused_past_its_rate(server, monkeypatch):
    now = [0]
    monkeypatch.setattr(throttle, "monotonic", lambda: now[0])
    server.owner.patch("/api/settings", json={"public_doctors": True, "public_requests_per_minute": 2})
    visitor, other = server.client(), TestClient(server.app, base_url="http://localhost", client=("another", 1))

    def ask(client):
        return client.post("/api/doctors", json={"text": "高血压"})

    assert [ask(visitor).status_code for _ in range(3)] == [200, 200, 429]
    now[0] = 45
    assert (refused := ask(visitor)).json()["error"]["code"] == "throttled" and refused.headers["retry-after"] == "15"
    page = visitor.post("/doctors", data={"q": "胸痛"})
    assert page.status_code == 429 and "15 秒后" in page.text and "拨打 120" in page.text
    assert ask(other).is_success and ask(server.program("clinician")).is_success
    now[0] = 60
    assert ask(visitor).is_success


@pytest.mark.parametrize("folder", [PureWindowsPath("D:/医搜/data"), PurePosixPath("/srv/医搜")])
def test_no_report_shows_where_an_upload_waits(folder):
    message = f"{folder / '.transit/tmp_1a/0123456789/病历.csv'}:3: no text"
    for written in (str, lambda text: msgspec.json.encode(text).decode()):
        assert Uploads(folder).without_paths(written(message)) == written("病历.csv:3: no text")


def test_scripts_are_served_as_scripts_whatever_the_system_calls_them(library):
    mimetypes.add_type("text/plain", ".js")
    response = TestClient(create_app(library), base_url="http://localhost").get("/static/yisou.js")
    assert response.headers["content-type"].startswith("text/javascript")
