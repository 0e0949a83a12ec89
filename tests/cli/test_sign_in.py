import http.client
import json
import ssl
import subprocess

import pytest

from devtools.console import Caller, Console, Refused
from devtools.servers import unused_port
from tests.engine.test_tls import certificates

__all__ = ["certificates"]

PASSWORD = "correct horse"


def sign_in(connection, headers, name="admin", password=PASSWORD):
    body = json.dumps({"name": name, "password": password})
    connection.request("POST", "/console/sign_in", body, {"Content-Type": "application/json", **headers})
    reply = connection.getresponse()
    return reply.status, reply.headers.get("Set-Cookie", ""), reply.read().decode()


@pytest.mark.parametrize(
    ("flags", "password", "expected"),
    [
        (["--listen=0.0.0.0:0", "--no-sign-in"], PASSWORD, "needs sign-in"),
        (["--listen=127.0.0.1:0", "--trusted-proxy=127.0.0.1"], "", "no admin password yet"),
        (["--listen=127.0.0.1:0", "--trusted-proxy=127.0.0.1", "--no-sign-in"], PASSWORD, "cannot be used with"),
        (["--listen=127.0.0.1:0"], "short", "8 to 256 characters"),
        (["--listen=127.0.0.1:0", "--tls-cert=no.pem", "--tls-key=no.key"], PASSWORD, "no.pem"),
    ],
)
def test_serve_refuses_to_start_unguarded(cli, flags, password, expected):
    result = cli("serve", *flags, PENSTOCK_ADMIN_PASSWORD=password)
    assert (result.returncode, expected in result.stderr) == (2, True), result.stderr


def test_a_password_is_reset_beside_a_running_server_and_stays_so(cli, penstock, tmp_path):
    with Console(tmp_path, unused_port(), [], PASSWORD) as console:
        console.call("sign_in", name="admin", password=PASSWORD)
        reset = ["reset-password", "--data-dir", console.data_dir]
        assert "no such user" in cli(*reset, "nobody").stderr
        printed = cli(*reset).stdout.strip()
        with pytest.raises(OSError, match="401"):
            console.call("list_tasks")
        console.call("sign_in", name="admin", password=printed)
        console.stop()
        console.start()
        actions = [entry["action"] for entry in console.call("read_audit", query={})["entries"]]
        assert actions == ["Signed in", "Reset a password", "Signed in", "Set the first admin password"]
        with pytest.raises(Refused, match="wrong-password"):
            Caller(console.url).call("sign_in", name="admin", password=PASSWORD)
        subprocess.run([penstock, *reset, "--stdin"], input=b"my own choice\n", check=True, capture_output=True)
        console.call("sign_in", name="admin", password="my own choice")
    assert "holds no console's data" in cli("reset-password").stderr


def test_https_from_certificate_files(tmp_path, certificates):
    flags = [f"--tls-cert={certificates}/server.pem", f"--tls-key={certificates}/server.key"]
    with Console(tmp_path, unused_port(), flags, PASSWORD) as console:
        trusting = ssl.create_default_context(cafile=certificates / "ca.pem")
        trusting.set_alpn_protocols(["h2", "http/1.1"])
        connection = http.client.HTTPSConnection("localhost", console.port, context=trusting)
        status, cookie, _ = sign_in(connection, {"Origin": f"https://localhost:{console.port}"})
        assert (status, connection.sock.selected_alpn_protocol()) == (200, "http/1.1")
        assert {"HttpOnly", "Secure", "SameSite=Lax"} <= set(cookie.split("; "))
        assert sign_in(connection, {"Origin": f"http://localhost:{console.port}"})[0] == 403


@pytest.mark.parametrize(("proxy", "address"), [("127.0.0.1", "192.0.2.7"), ("127.0.0.2", "127.0.0.1")])
def test_only_a_trusted_proxy_is_believed(tmp_path, proxy, address):
    forwarded = {"Host": "penstock.test", "X-Forwarded-For": "192.0.2.1, 192.0.2.7", "X-Forwarded-Proto": "https"}
    with Console(tmp_path, unused_port(), [f"--trusted-proxy={proxy}"], PASSWORD) as console:
        status, cookie, _ = sign_in(http.client.HTTPConnection("127.0.0.1", console.port), forwarded)
        assert (status, "Secure" in cookie) == (200, proxy == "127.0.0.1")
        console.call("sign_in", name="admin", password=PASSWORD)
        assert console.call("read_audit", query={})["entries"][1]["address"] == address


def test_guesses_run_out_and_are_in_the_trail(tmp_path):
    with Console(tmp_path, unused_port(), [], PASSWORD) as console:
        console.call("sign_in", name="admin", password=PASSWORD)
        connection = http.client.HTTPConnection("127.0.0.1", console.port)
        answers = [sign_in(connection, {}, password=f"hunter2-{number}")[2] for number in range(12)]
        assert all("wrong-password" in answer for answer in answers[:5])
        assert "too-many-attempts" in answers[-1]
        assert sign_in(connection, {}, password="x" * 20_000)[0] == 413
        denied = console.call("read_audit", query={"search": "denied"})["entries"]
        assert (sum(entry["times"] for entry in denied), {entry["user"] for entry in denied}) == (12, {"admin"})
