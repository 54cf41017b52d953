"""Who is refused, and what the server keeps to itself."""

import http.client
import json
import re
import socket
from types import SimpleNamespace
from urllib.parse import urlsplit

import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from benchmarks.page_rig import Served
from dtnd.errors import DtndError
from dtnd.files.limits import MAX_FILE_BYTES
from dtnd.serve.app import MAX_REQUEST_BYTES
from dtnd.serve.server import lan_addresses
from support.page import DTND_ON_A_LAN

PRIVATE = [
    ("GET", "/api/status"),
    ("GET", "/api/ink/0"),
    ("GET", "/api/path/0"),
    ("GET", "/api/report/draw.log"),
    ("GET", "/plotter.toml"),
    ("POST", "/api/files?name=x.svg"),
    ("POST", "/api/compose/add_example"),
    ("POST", "/api/board/halt"),
]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Served(tmp_path_factory.mktemp("guards"), "--virtual") as served:
        yield served


def test_the_token_opens_the_status_in_a_header_or_the_address(served):
    status = served.status()
    assert (status["state"], status["homed"], status["place_mm"]) == ("ready", True, [0, 0])
    by_address = served.http.get(f"/api/status?token={served.token}", headers={"Authorization": ""})
    assert by_address.json() == status
    assert len(served.token) >= 32


@pytest.mark.parametrize("token", [b"", b"Bearer wrong", "Bearer é".encode()])
@pytest.mark.parametrize(("method", "path"), PRIVATE)
def test_a_request_without_the_token_is_refused(served, method, path, token):
    assert served.http.request(method, path, headers={"Authorization": token}).status_code == 401
    assert list(served.folder.iterdir()) == []


def test_only_the_whole_token_will_do(served):
    for near in (served.token[:-1], served.token[1:], f"{served.token}0", served.token.swapcase()):
        assert served.http.get("/api/status", headers={"Authorization": near}).status_code == 401


def test_no_browser_keeps_what_the_token_opened(served):
    for path in (f"/?token={served.token}", "/api/status"):
        headers = served.http.get(path).headers
        assert (headers["cache-control"], headers["referrer-policy"]) == ("no-store", "no-referrer")


@pytest.mark.parametrize("header", ["Host", "Origin"])
@pytest.mark.parametrize(("method", "path"), [("GET", "/"), *PRIVATE])
def test_a_foreign_host_or_origin_is_refused_even_with_the_token(served, method, path, header):
    port = served.host.partition(":")[2]
    for name in (f"other.example:{port}", f"{served.host}.other.example", "127.0.0.1:1", "null"):
        value = f"http://{name}" if header == "Origin" and name != "null" else name
        assert served.http.request(method, path, headers={header: value}).status_code == 403
    assert list(served.folder.iterdir()) == []


def test_the_socket_has_the_same_guards(served):
    def opened(host=served.host, token=served.token, origin=None):
        ours = socket.create_connection(("127.0.0.1", urlsplit(served.url).port))
        return connect(f"ws://{host}/api/live?token={token}", sock=ours, origin=origin)

    with opened(origin=f"http://{served.host}") as live:
        assert "board" in json.loads(live.recv())
    for wrong in ({"token": ""}, {"host": "other.example"}, {"origin": "http://other.example"}):
        with pytest.raises(InvalidStatus, match="403"), opened(**wrong):
            pass


def test_the_pages_own_files_are_open_but_cannot_be_framed_or_extended(served):
    script = re.search(r'<script type="module" src="(.*?)"', served.http.get("/").text)[1]
    for path in ("/", script, "/api/status"):
        response = served.http.get(path, headers={"Authorization": ""})
        assert response.status_code == (401 if "api" in path else 200)
        assert served.token not in response.text
        policy = response.headers["content-security-policy"]
        assert "frame-ancestors 'none'" in policy
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
    assert served.http.get(script.replace("main.js", "%2e%2e/guard.py")).status_code == 404


def test_an_oversized_upload_is_refused_before_it_is_sent(served):
    connection = http.client.HTTPConnection(served.host, timeout=30)
    headers = {"Authorization": served.token, "Content-Length": str(MAX_FILE_BYTES + 1)}
    connection.request("POST", "/api/files?name=x.svg", headers=headers)
    assert connection.getresponse().status == 413
    connection.close()


def test_a_body_that_hides_its_size_is_bounded_too(served):
    chunks = iter([b" " * MAX_REQUEST_BYTES, b"{}"])
    assert served.http.post("/api/compose/add_example", content=chunks).status_code == 413


@pytest.mark.parametrize(
    ("action", "body", "status"),
    [
        ("compose/refresh", b"{}", 404),  # a method, but no action
        ("compose/__init__", b"{}", 404),
        ("nothing/here", b"{}", 404),
        ("compose/add_text", b"[" * 50_000, 409),
        ("compose/add_text", b'{"text": 5}', 409),
        ("compose/add_text", b'{"text": "\xff"}', 409),
        ("board/jog", b'{"jog": {"wall": [1, 0]}, "mm": 1e9}', 409),
        ("board/pen", b'{"height": 9000}', 409),
        ("board/look", b'{"port": "loop://"}', 409),
        ("machine/change", b'{"changes": {"machine.span_mm": -1}}', 409),
        ("machine/change", b'{"changes": {"nonsense": 1}}', 409),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_gets_a_sentence_and_changes_nothing(served, action, body, status):
    response = served.http.post(f"/api/{action}", content=body)
    assert response.status_code == status
    assert response.json()["message"].endswith((".", "?"))
    assert list(served.folder.iterdir()) == []
    assert served.status()["place_mm"] == [0, 0]


def test_it_listens_on_loopback_alone(served):
    assert served.host.startswith("127.0.0.1:")
    assert served.printed["lan_urls"] == []
    with socket.create_server(("127.0.0.2", urlsplit(served.url).port)):
        pass  # that would be taken, if the server listened on every address


def test_lan_adds_an_address_with_the_same_guards(tmp_path):
    with Served(tmp_path, "--lan", "--virtual", dtnd=DTND_ON_A_LAN) as served:
        (url,) = served.printed["lan_urls"]
        assert url.startswith("http://127.0.0.2:")
        with httpx.Client(trust_env=False, timeout=60) as phone:
            assert phone.get(url.replace("/?", "/api/status?")).status_code == 200
            assert phone.get(url.partition("?")[0] + "api/status").status_code == 401
        rows = served.until()["phone"]
        assert len(rows) == len(rows[0])
        assert rows[0].startswith("1111111")


def test_only_private_addresses_are_offered_and_the_likeliest_first(monkeypatch):
    def have(*addresses):
        ips = [SimpleNamespace(ip=address, is_IPv4=True) for address in addresses]
        monkeypatch.setattr("ifaddr.get_adapters", lambda: [SimpleNamespace(ips=ips)])

    have("127.0.0.1", "172.17.0.1", "172.99.0.1", "192.168.1.20")
    assert lan_addresses() == ["192.168.1.20", "172.17.0.1"]
    have("127.0.0.1", "172.99.0.1")
    with pytest.raises(DtndError, match="no home network"):
        lan_addresses()
