"""Pairing, devices, and where the web client is served."""

import json
import socket
import ssl
import subprocess
import sys

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from support.browser import Browser
from support.serving import certificate, files_holding, status
from threadhost.errors import HostError
from threadhost.frontends.web.pairing import CODE_SECONDS, WRONG_TRIES
from threadhost.frontends.web.settings import public_origin

ELSEWHERE = "http://elsewhere.invalid"


def spend(site, code):
    reply = site.fetch("/pair", {"code": code, "name": "Phone"})
    return "paired" if reply.status == 200 else reply.read().decode()


def is_served(site):
    try:
        return site.fetch("/").status == 200
    except ConnectionRefusedError:
        return False


def test_a_host_with_the_web_client_off_loads_no_server():
    code = "import sys, threadhost.host.process; print(*{'aiohttp', 'pywebpush', 'cryptography'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"


def test_a_code_is_spent_once_however_it_is_typed(site):
    code = site.turn_on()["code"]
    assert spend(site, f" {code.lower().replace('-', ' ')}") == "paired"
    assert "has been used" in spend(site, code)
    assert "has been used" in spend(site, "")


def test_a_code_expires_and_gives_way_to_a_newer_one(host, site):
    older, newer = site.turn_on()["code"], site.turn_on()["code"]
    assert "not the code" in spend(site, older)
    host.clock.advance(CODE_SECONDS + 1)
    assert "expired" in spend(site, newer)


def test_a_code_locks_after_wrong_tries_that_another_site_cannot_make(site):
    code = site.turn_on()["code"]
    assert {site.fetch("/pair", {"code": "X"}, Origin=ELSEWHERE).status for _ in range(WRONG_TRIES)} == {403}
    assert [spend(site, "wröng") for _ in range(WRONG_TRIES)][-2] == "That is not the code. Tries left: 1."
    assert "locked" in spend(site, code)
    assert spend(site, site.turn_on()["code"]) == "paired"


@pytest.mark.parametrize("body", [[], {"code": 5}, {"name": "x"}, {"code": "CODE", "name": "x" * 61}, "x" * 20_000])
def test_a_bad_request_does_not_cost_the_code(site, body):
    code = site.turn_on()["code"]
    assert site.fetch("/pair", json.loads(json.dumps(body).replace("CODE", code))).status in (400, 413)
    assert spend(site, code) == "paired"


def test_the_credential_is_only_in_its_cookie(host, site, phone):
    assert {"HttpOnly", "SameSite=Strict"} <= set(phone.set_cookie.split("; ")) and "Secure" not in phone.set_cookie
    with socket.create_connection(("127.0.0.1", int(site.url.rpartition(":")[2]))) as link:
        link.sendall(f"GET / HTTP/1.1\r\nCookie: {phone.cookie}\0\r\n\r\n".encode())
        assert b" 400 " in link.recv(100)
    assert files_holding(host, phone.cookie.partition("=")[2]) == []
    assert (host.home / "web.json").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("path", ["/", "/session", "/unpair", "/push", "/lsp", "/nothing"])
def test_every_path_checks_host_and_origin(site, phone, path):
    body = None if path in ("/", "/lsp") else {}
    for headers in ({"Host": "elsewhere.invalid"}, {"Origin": ELSEWHERE}, {"Origin": "null"}):
        reply = site.fetch(path, body, Cookie=phone.cookie, **headers)
        assert (reply.status, reply.getheader("Content-Security-Policy")[:19]) == (403, "default-src 'none';")
    assert site.fetch(path, body, Cookie=phone.cookie, Origin=None).status == (200 if path == "/" else 403)


def test_a_revoke_ends_that_devices_connection_and_no_other(host, site):
    lost, kept = site.pair("Lost\x1b[31m\nphone").open(), site.pair().open()
    assert host.cli("web", "revoke", lost.id).stdout == "Revoked Lost [31m phone.\n"
    with pytest.raises(ConnectionClosed):
        lost.call("thread/list")
    with pytest.raises(InvalidStatus):
        lost.open()
    assert (lost.post("/session").status, kept.call("thread/list")) == (401, {"threads": []})
    assert [it["id"] for it in json.loads(host.cli("web", "devices", "--json").stdout)["devices"]] == [kept.id]
    assert "No device has the id" in host.cli("web", "revoke", lost.id).stderr
    assert kept.post("/unpair").status == 200
    assert host.cli("web", "devices").stdout == "No device is paired.\n"


def test_it_stays_on_across_restarts_until_it_is_turned_off(host, site, phone):
    host.stop()
    host.expect_client()
    assert phone.open().call("thread/list") == {"threads": []}
    host.cli("web", "off")
    with pytest.raises(ConnectionClosed):
        phone.call("thread/list")
    host.stop()
    host.expect_client()
    assert not is_served(site)
    assert site.turn_on()["url"] == site.url and phone.post("/session").status == 200


def test_a_port_that_is_taken_leaves_things_as_they_were(host, site):
    with socket.create_server(("127.0.0.1", 0)) as other:
        assert "Cannot listen on" in site.turn_on(port=other.getsockname()[1])["error"]
    assert is_served(site)
    host.stop()
    with socket.create_server(("127.0.0.1", int(site.url.rpartition(":")[2]))):
        host.expect_client()
        assert "is not being served. Cannot listen" in status(host)["warnings"][0]
    assert site.turn_on()["url"] == status(host)["web"]["url"] == site.url and "warnings" not in status(host)


def test_a_damaged_file_is_named_and_lets_nobody_in(host, site):
    host.stop()
    (host.home / "web.json").write_text("{")
    assert "web.json. Delete it" in site.turn_on()["error"]
    assert not is_served(site)


def test_an_address_beyond_loopback_is_refused_without_tls(site):
    assert "beyond loopback" in site.turn_on(host="192.0.2.1")["error"]


def test_with_tls_the_cookie_is_secure(scratch, site):
    cert, key = certificate(scratch)
    site.url = site.origin = site.turn_on(tlsCert=cert, tlsKey=key)["url"]
    site.tls = ssl.create_default_context(cafile=cert)
    # This client reads in one thread and writes in another, which can stall on the session tickets of TLS 1.3.
    site.tls.maximum_version = ssl.TLSVersion.TLSv1_2
    phone = site.pair()
    assert "Secure" in phone.set_cookie.split("; ") and phone.open().call("thread/list") == {"threads": []}


@pytest.mark.parametrize(
    ("given", "origin"),
    [
        ("https://Box.Tail1.ts.net/", "https://box.tail1.ts.net"),
        ("https://box.example:443", "https://box.example"),
        (" https://bücher.example:8443 ", "https://xn--bcher-kva.example:8443"),
        ("http://[::1]:9000", "http://[::1]:9000"),
    ],
)
def test_a_public_address_is_written_as_browsers_do(given, origin):
    assert public_origin(given) == origin


@pytest.mark.parametrize(
    "given",
    ["box.example", "http://box.example", "https://a.example/th", "https://u:p@a.example", "https://a.example:x"],
)
def test_a_public_address_that_cannot_work_is_refused(given):
    with pytest.raises(HostError, match="--url must"):
        public_origin(given)


def test_a_cookie_that_nobody_was_given_admits_nobody(site, phone):
    with pytest.raises(InvalidStatus):
        Browser(site, phone.id, f"{phone.cookie}x").open()
