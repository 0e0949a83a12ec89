import uuid
from pathlib import Path

import pytest

from devtools.servers import BINLOG, Server, scratch_folder
from tests.support.crowding import crowd


@pytest.fixture(scope="package")
def source():
    with scratch_folder() as folder, Server("mariadb", Path(folder, "source"), BINLOG) as server:
        crowd(server)
        yield server


@pytest.fixture(scope="package")
def destination():
    with scratch_folder() as folder, Server("mariadb", Path(folder, "destination")) as server:
        yield server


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
    return name
