import asyncio
import datetime
import ipaddress
import signal
import ssl

import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from pydantic import ValidationError

from station.access.roles import Role
from station.access.users import Users
from station.api import bodies, connection
from station.api.responses import attachment
from station.api.serving import serve_http
from station.api.settings import HttpSettings
from station.errors import BadInput
from tests.api.live import ok
from tests.cycle.fakes import FakeWorker
from tests.service.running import running

JSON = {"Content-Type": "application/json"}
LOGIN = {"name": "guarded", "password": "a long password"}


@pytest.fixture(scope="module", autouse=True)
def _user(live):
    Users(live.station.store).add(LOGIN["name"], Role.TECHNICIAN, LOGIN["password"], "test")


@pytest.fixture(scope="module")
def browser(live, _user):
    client = live.client()
    ok(client.post("/login", json=LOGIN))
    return client


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},  # another port of this machine, to which SameSite sends the cookie
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate", "Sec-Fetch-Dest": "document"},
        {"Host": "rebound.example", "Origin": "http://rebound.example", "Sec-Fetch-Site": "same-origin"},
        {"Host": "127.0.0.1.rebound.example"},
    ],
    ids=str,
)
def test_another_page_can_neither_start_nor_edit_nor_read(browser, headers):
    answers = [
        browser.post("/start", json={"serial": "X", "recipe": 1}, headers=headers),
        browser.post("/recipes/1/revisions", json={"reason": "x", "based_on": 1}, headers=headers),
        browser.post("/abort", headers=headers),
        browser.get("/cycles", headers=headers),
        browser.get("/events", headers=headers),
        browser.options("/start", headers=headers | {"Access-Control-Request-Method": "POST"}),
    ]
    assert [answer.status_code for answer in answers] == [403] * 6
    assert not any(name.startswith("access-control") for answer in answers for name in answer.headers)
    assert ok(browser.get("/cycles"))["items"] == []
    assert ok(browser.get("/recipes/1"))["latest"] == 1


def test_the_stations_own_page_can_and_a_link_leads_to_it(live, browser):
    ok(browser.post("/abort", headers={"Origin": live.http.url, "Sec-Fetch-Site": "same-origin"}))
    page = browser.get(live.http.url + "/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})
    assert page.headers["content-type"].startswith("text/html")


@pytest.mark.parametrize("path", ["/", "/missing", "/api/v1/state", "/api/v1/users", "/%00", "/" + "x" * 5000])
def test_every_answer_carries_the_browsers_rules(live, path):
    answer = live.nobody.get(live.http.url + path)
    policy = answer.headers["content-security-policy"]
    assert "default-src 'self'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    assert answer.headers["x-content-type-options"] == "nosniff"
    assert answer.is_success or (answer.is_client_error and set(answer.json()) == {"message", "reason", "faults"})


@pytest.mark.parametrize(
    ("path", "role", "size", "status"),
    [
        ("login", None, bodies.MAX_BODY_BYTES + 1, 413),
        ("start", None, 10**12, 413),
        ("recipes/1/revisions", Role.TECHNICIAN, bodies.MAX_BODY_BYTES + 1, 413),
        ("recipes/import", Role.TECHNICIAN, 10**12, 413),
        ("recipes/import", None, 10**8, 401),
        ("recipes/import", Role.OPERATOR, 10**8, 403),
    ],
)
def test_a_large_body_is_refused_before_any_of_it_is_sent(live, path, role, size, status):
    head = [f"POST /api/v1/{path} HTTP/1.1", f"Content-Length: {size}"]
    with live.raw([*head, f"Authorization: Bearer {live.tokens[role]}"] if role else head) as client:
        assert client.recv(12) == b"HTTP/1.1 %d" % status


def test_a_chunked_body_is_refused_once_it_passes_the_limit(live):
    with live.raw(["POST /api/v1/start HTTP/1.1", "Transfer-Encoding: chunked"]) as client:
        client.sendall((b"1000\r\n" + b" " * 0x1000 + b"\r\n") * (bodies.MAX_BODY_BYTES // 0x1000 + 1))  # with no end
        assert client.recv(12) == b"HTTP/1.1 413"


def test_a_client_that_sends_all_of_a_large_body_still_gets_the_reason(live):
    answer = live.operator.post("/start", content=b" " * 20_000_000, headers=JSON)
    assert (answer.status_code, "262144 bytes" in answer.json()["message"]) == (413, True)


def test_silent_clients_are_let_go(live, monkeypatch):
    monkeypatch.setattr(connection, "REQUEST_WAIT_S", 0.05)
    with live.raw([]) as client:
        assert client.recv(1) == b""
    monkeypatch.undo()
    monkeypatch.setattr(bodies, "SILENCE_S", 0.05)
    with live.raw(["POST /api/v1/login HTTP/1.1", "Content-Length: 10"]) as client:
        assert client.recv(12) == b"HTTP/1.1 408"


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (b"[" * 100_000, "nested"),
        (b"[" * 20 + b"]" * 20, "nested"),
        (b"[" + b"0," * 30_000 + b"0]", "more than 20000 values"),
        (b"NaN", "not finite"),
        (b"-Infinity", "not finite"),
        (b"1e999", "not finite"),
        (b"9" * 30, "whole number"),
        (b"9" * 5000, "not valid JSON"),
        (rb'"\ud800"', "not text"),
        (b'"\xed\xa0\x80"', "not text"),
        (rb'{"\u0000": 1}', "not text"),
        (b'"\xff"', "not valid JSON"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_json_that_would_break_a_later_step_is_refused(live, value, cause):
    answer = live.operator.post("/start", content=b'{"serial": "A", "conditions": {"x": %b}}' % value, headers=JSON)
    assert answer.status_code == 400
    assert cause in answer.json()["message"]


def test_other_bad_requests_name_their_cause(live):
    form = live.operator.post("/start", data={"serial": "A"})
    assert (form.status_code, "application/json" in form.json()["message"]) == (415, True)
    assert live.nobody.get("/cycles?serial=%00").status_code == 400
    assert live.nobody.get("/recipes/" + "9" * 200).status_code == 404
    assert live.nobody.get("/cycles?verdikt=pass").json()["faults"][0]["path"] == ["verdikt"]
    assert live.operator.post("/state").status_code == 405
    assert live.operator.post("/no-such-route").status_code == 404
    assert live.technician.post("/recipes/import", data={"reason": "\0"}, files={"file": b""}).status_code == 400
    assert "secret" not in live.nobody.post("/login", json={"password": "secret"}).text


def test_a_download_name_stays_text():
    assert attachment('a"\r\nX: ü/.uff') == {
        "Content-Disposition": "attachment; filename=\"a___X____.uff\"; filename*=UTF-8''a%22%0D%0AX%3A%20%C3%BC%2F.uff"
    }


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"host": "0.0.0.0"}, "unencrypted"),
        ({"host": "::"}, "unencrypted"),
        ({"certificate": "cert.pem"}, "both certificate and key"),
        ({"trusted_proxies": ["127.0.0.1"], "panel_operator": True}, "behind a proxy"),
    ],
)
def test_unsafe_settings_are_refused(settings, cause):
    with pytest.raises(ValidationError, match=cause):
        HttpSettings(**settings)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"X-Forwarded-For": "127.0.0.1"}, 401),
        ({"Host": "192.0.2.7:8000"}, 401),  # as through a forwarded port
        ({"Host": "localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
    ],
    ids=str,
)
def test_a_relayed_request_is_not_local(live, headers, status):
    assert live.nobody.get("/state", headers=headers).status_code == status


def test_behind_a_proxy_others_are_refused_and_clients_are_known_by_their_own_address(live):
    with live.serving(trusted_proxies=["127.0.0.1"], names=["eol.example"]) as http:
        proxy = live.client(http=http, headers={"Host": "eol.example", "X-Forwarded-For": "127.0.0.1, 192.0.2.7"})
        assert proxy.get("/state").status_code == 401
        login = proxy.post("/login", json=LOGIN, headers={"Origin": "https://eol.example"})
        assert "Secure" in login.headers["set-cookie"]
    assert ok(live.administrator.get("/audit?action=login"))["items"][0]["detail"] == "from 192.0.2.7"

    with live.serving(trusted_proxies=["192.0.2.0/24"]) as http:
        other = live.client(live.tokens[Role.ADMINISTRATOR], http, headers={"X-Forwarded-For": "192.0.2.1"})
        assert other.get("/live").status_code == 403


def test_tls(live, tmp_path):
    certificate, key = self_signed(tmp_path)
    with live.serving(certificate=certificate, key=key) as http:
        client = live.client(http=http, verify=ssl.create_default_context(cafile=certificate))
        cookie = client.post("/login", json=LOGIN).headers["set-cookie"]
        assert {"HttpOnly", "Secure", "SameSite=strict"} <= set(cookie.split("; "))
        assert ok(client.get("/session"))["identity"]["name"] == "guarded"
        with pytest.raises(httpx.TransportError):
            client.get(f"http://127.0.0.1:{http.port}/api/v1/live")
    with pytest.raises(BadInput, match="cannot use the certificate"), live.serving(certificate=key, key=key):
        pass


async def test_the_server_names_a_taken_port_and_leaves_no_trace(tmp_path):
    async with running(tmp_path, worker=FakeWorker()) as station:
        handler = signal.getsignal(signal.SIGTERM)
        async with serve_http(HttpSettings(port=0), station) as http:
            with pytest.raises(BadInput, match=f"port {http.port}"):
                async with serve_http(HttpSettings(port=http.port), station):
                    pass
            reader, writer = await asyncio.open_connection("127.0.0.1", http.port)
            writer.write(b"GET /api/v1/events HTTP/1.1\r\nHost: localhost\r\n\r\n")
            await reader.readuntil(b"snapshot")
            assert signal.getsignal(signal.SIGTERM) is handler
        assert not station.events.watched()
        writer.close()


def self_signed(folder):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "station")])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + datetime.timedelta(days=1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    (folder / "cert.pem").write_bytes(certificate.public_bytes(pem))
    (folder / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return folder / "cert.pem", folder / "key.pem"
