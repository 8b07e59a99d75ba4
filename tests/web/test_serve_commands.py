import datetime
import io
import os
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import httpx
import pytest
import uvicorn

from yisou.access.audit import AuditFilter
from yisou.errors import InputError
from yisou.web.serving import serve


@pytest.fixture
def never_listens(monkeypatch):
    """What would have been served, in place of serving it."""
    configs = []
    monkeypatch.setattr(uvicorn.Server, "run", lambda server, sockets: configs.append(server.config))
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: socket.socket())
    return configs


@pytest.mark.parametrize(
    ("has_account", "options", "cause"),
    [
        (False, "--host 0.0.0.0 --proxy 10.0.0.2 --name a", "accounts"),
        (False, "--proxy 127.0.0.1 --name a", "accounts"),
        (False, "--name yisou.example.org", "accounts"),
        (True, "--host 0.0.0.0 --name a", "TLS"),
        (True, "--host 0.0.0.0 --proxy 10.0.0.2", "--name"),
        (True, "--proxy * --name a", "--proxy takes"),
        (True, "--proxy 127.0.0.1 --name https://a/", "--name takes"),
        (True, "--certificate missing.pem", "missing.pem"),
    ],
)
def test_unsafe_serving_is_refused(cli, library, never_listens, has_account, options, cause):
    if has_account:
        library.accounts.add("a", "administrator")
    run = cli("serve", *options.split())
    assert run.code == 1 and cause in run.err and not never_listens


def test_behind_a_proxy_there_is_no_token_and_only_the_proxy_is_answered(server, never_listens):
    from fastapi.testclient import TestClient

    links = []
    serve(server.library, proxies=["10.0.0.2"], names=["yisou.example.org"], announce=links.append)
    assert links == ["https://yisou.example.org/"]

    def through(peer):
        return TestClient(never_listens[0].loaded_app, base_url="http://yisou.example.org", client=(peer, 1))

    form = through("10.0.0.2").get("/login")
    assert form.headers["set-cookie"].startswith("__Host-") and "Secure" in form.headers["set-cookie"]
    assert "strict-transport-security" in form.headers
    assert through("10.0.0.3").get("/api/health").json()["error"]["code"] == "wrong_host"
    token = server.library.keys.add_token("clinician").secret
    headers = {"Authorization": f"Bearer {token}", "X-Forwarded-For": "10.9.9.9, 10.1.2.3"}
    through("10.0.0.2").get("/api/collections", headers=headers)
    assert [each.address for each in server.library.audit.entries(AuditFilter())] == ["10.1.2.3"]


@pytest.mark.skipif(os.name != "posix", reason="modes are POSIX's")
def test_serving_makes_the_folder_private(library, never_listens):
    library.path.mkdir(mode=0o755)
    serve(library, announce=str)
    assert library.path.stat().st_mode & 0o777 == 0o700


def test_the_command_serves_with_a_link(server):
    command = [sys.executable, "-m", "yisou", "serve", "--port", "0", "--log-requests", "--data", server.library.path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            link = urlsplit(process.stdout.readline().split()[-1])
            with httpx.Client(base_url=f"http://{link.netloc}", trust_env=False, timeout=60) as client:
                assert client.get("/api/health").json() == {"status": "ok"}
                assert client.get("/api/search?q=hypertension").status_code == 401
                client.get(link.geturl())
                assert client.get("/api/search?q=高血压").json()["total"] == 3
            with socket.create_connection((link.hostname, link.port), 60) as raw:
                raw.sendall(f"GET /api/search?q=胸痛&{link.query} HTTP/1.0\r\nHost: localhost\r\n\r\n".encode())
                assert b'"total":1,' in b"".join(iter(lambda: raw.recv(65536), b""))
        finally:
            process.terminate()
        log = process.stderr.read()
    assert link.hostname == "127.0.0.1" and "GET /api/search 401" in log
    assert "hypertension" not in log and link.query.removeprefix("token=") not in log


def test_accounts_tokens_settings_and_audit_from_the_command_line(cli, library, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("a long passphrase\r\n"))
    assert cli("accounts", "add", "王医生", "--role", "clinician", "--department", "心内科").code == 0
    assert library.accounts.verify("王医生", "a long passphrase").departments == ("心内科",)
    cli("accounts", "change", "王医生", "--all-departments", "--expires", "2999-01-01")
    assert cli("accounts", "list").out == "王医生  clinician  all departments  until 2999-01-01\n"
    secret = cli("tokens", "add", "王医生").out.strip()
    assert library.keys.holder("token", secret) and not library.keys.holder("session", secret)
    assert secret not in cli("tokens", "revoke", secret).err
    cli("tokens", "revoke", cli("tokens", "list", "--json").json[0]["id"])
    assert not library.keys.holder("token", secret)
    assert cli("settings", "public-doctors=true", "--json").json[0]["public_doctors"] is True
    cli("accounts", "remove", "王医生")
    actions = "remove-account change-settings revoke-token add-token change-account add-account"
    assert [each["action"] for each in cli("audit", "--json").json] == actions.split()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("accounts add b --role clinician --no-password", "departments"),
        ("accounts add b --role public --no-password", "no role"),
        ("accounts add b --role administrator --department x --no-password", "every department"),
        ("accounts add A --role researcher --no-password", "already"),
        ("accounts add (owner) --role researcher --no-password", "name"),
        ("accounts add b --role researcher", "password"),
        ("accounts change a --role clinician", "departments"),
        ("accounts change a --expires soon", "date"),
        ("tokens add b", "no account"),
        ("tokens add a --days 0", "days"),
        ("settings colour=red", "colour"),
        ("settings session_hours=0", "session_hours"),
    ],
)
def test_bad_requests_name_their_cause_and_leave_no_entry(cli, library, monkeypatch, words, cause):
    monkeypatch.setattr(sys, "stdin", io.StringIO("short\n"))
    account = library.accounts.add("a", "researcher")
    run = cli(*words.split())
    assert run.code == 1 and cause in run.err
    assert library.accounts.all() == [account] and not library.audit.count(AuditFilter())


@pytest.mark.parametrize("errors", ["strict", "surrogateescape"])
def test_a_password_in_another_encoding_is_refused(cli, library, monkeypatch, errors):
    typed = io.BytesIO("这是一个很长的中文密码啊\n".encode("gbk"))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(typed, "utf-8", errors))
    assert "the terminal's encoding" in cli("accounts", "add", "a", "--role", "researcher").err
    assert library.accounts.all() == []


@pytest.mark.parametrize(
    ("field", "value"), [("expires", datetime.datetime(2030, 1, 1)), ("departments", "心内科"), ("disabled", "no")]
)
def test_a_field_of_the_wrong_type_is_not_stored(library, field, value):
    account = library.accounts.add("a", "researcher")
    with pytest.raises(InputError, match=field):
        library.accounts.change("a", **{field: value})
    assert library.accounts.all() == [account]
