import uuid

import pytest

from devtools.console import Console
from devtools.servers import unused_port
from tests.support.rest import ADMIN_PASSWORD, SECRETS, Api, make_token


@pytest.fixture
def console(tmp_path, clock):
    """With sign-in. No password may reach its log or lie in its data directory."""
    console = Console(tmp_path, unused_port(), flags=[], admin_password=ADMIN_PASSWORD)
    if clock:
        console.environment = clock.environment
    with console:
        yield console
    assert "panicked" not in console.log.read_text()
    files = {path: path.read_bytes() for path in [console.log, *console.data_dir.rglob("*")] if path.is_file()}
    assert [(path, it) for path, text in files.items() for it in (*SECRETS, "pst_") if it.encode() in text] == []


@pytest.fixture
def api(console):
    return Api(console.url, make_token(console, "tests"))


@pytest.fixture
def source(servers):
    return servers("mariadb", "source")


@pytest.fixture
def destination(servers):
    return servers("mariadb", "destination")


@pytest.fixture
def database(source):
    """A database of the test's own at the source, with one table of a hundred rows."""
    name = f"db_{uuid.uuid4().hex[:8]}"
    source.execute(
        f"CREATE DATABASE {name}",
        f"USE {name}",
        "CREATE TABLE items (id INT AUTO_INCREMENT PRIMARY KEY, label VARCHAR(40))",
        "INSERT INTO items SELECT seq, CONCAT('item ', seq) FROM seq_1_to_100",
    )
    yield name
    source.execute(f"DROP DATABASE {name}")
