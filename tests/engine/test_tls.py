import subprocess

import pytest

from devtools.servers import BINLOG, PASSWORD, USER


def issue(folder, name, *options):
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", "-subj", f"/CN={name}"]
    command += ["-keyout", folder / f"{name}.key", "-out", folder / f"{name}.pem", *options]
    subprocess.run(command, check=True, capture_output=True)


@pytest.fixture
def certificates(tmp_path):
    issue(tmp_path, "ca")
    issue(tmp_path, "stranger")
    signed = ["-CA", tmp_path / "ca.pem", "-CAkey", tmp_path / "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    issue(tmp_path, "server", *signed, "-addext", "subjectAltName=DNS:localhost")
    issue(tmp_path, "client", *signed)
    return tmp_path


def test_every_mode(new_task, private_server, servers, certificates):
    files = {"ca": "ca.pem", "cert": "server.pem", "key": "server.key"}
    source = private_server(
        "mariadb", *BINLOG, *(f"--ssl-{kind}={certificates / name}" for kind, name in files.items())
    )
    task = new_task(source, servers("mariadb", "destination"))

    def url(options, host="127.0.0.1"):
        return f"mysql://{USER}:{PASSWORD}@{host}:{source.port}?{options}"

    def connection(address):
        finding = task.precheck(source=address)["source-connection"]
        return (
            finding["found"].split(", ")[-1] if finding["outcome"] == "passed" else finding["remedy"].split(" mode")[0]
        )

    ca, refused = f"ssl-ca={certificates}/ca.pem", "Check the TLS"
    assert connection(url("ssl-mode=disabled")) == "without TLS."
    assert connection(url("")) == "over TLS."
    assert connection(url(f"ssl-mode=verify-identity&{ca}", "localhost")) == "over TLS."
    assert connection(url(f"ssl-mode=verify-identity&{ca}")) == refused
    assert connection(url(f"ssl-mode=verify-ca&{ca}")) == "over TLS."
    assert connection(url(f"ssl-mode=verify-ca&ssl-ca={certificates}/stranger.pem")) == refused
    assert connection(url(f"ssl-mode=verify-ca&ssl-ca={certificates}/missing.pem")) == refused
    assert connection(f"{task.destination.url}?ssl-mode=required") == refused

    source.execute(f"ALTER USER {USER}@'%' REQUIRE X509")
    assert connection(url("ssl-mode=required")) != "over TLS."
    identity = f"ssl-cert={certificates}/client.pem&ssl-key={certificates}/client.key"
    task.start(source=url(f"ssl-mode=required&{identity}")).assert_exact()
