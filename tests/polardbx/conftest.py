import contextlib
import os
import uuid
from pathlib import Path

import pytest

from devtools.servers import BINLOG, PASSWORD, USER, Server, scratch_folder
from tests.polardbx.proxy import PolardbxProxy
from tests.polardbx.support import FromPolardbx, Polardbx
from tests.support.task import Task


@pytest.fixture(scope="session")
def data_node():
    with scratch_folder() as folder:
        options = [*BINLOG, "--lower-case-table-names=1", "--max-allowed-packet=16M"]
        with Server("mariadb", Path(folder, "node"), options) as server:
            yield server


@pytest.fixture
def polardbx(request):
    """The stand-in, or the server whose administrator's URL is in PENSTOCK_TEST_POLARDBX."""
    if url := os.environ.get("PENSTOCK_TEST_POLARDBX"):
        yield Polardbx(url)
        return
    data_node = request.getfixturevalue("data_node")
    with contextlib.closing(PolardbxProxy(data_node)) as proxy:
        yield Polardbx(f"mysql://{USER}:{PASSWORD}@127.0.0.1:{proxy.port}", proxy)
    data_node.execute("DROP DATABASE IF EXISTS penstock_meta")


@pytest.fixture
def proxy(polardbx):
    return polardbx.proxy or pytest.skip("needs the stand-in")


@pytest.fixture
def database(polardbx):
    """A name of the test's own. It is dropped afterwards, since only 32 are allowed."""
    name = f"penstock_test_{uuid.uuid4().hex[:8]}"
    yield name
    polardbx.execute(f"DROP DATABASE IF EXISTS {name}")


@pytest.fixture
def task(penstock, tmp_path, servers, polardbx, database):
    task = Task(penstock, tmp_path, servers("mariadb", "source"), polardbx, database)
    yield task
    task.kill()


@pytest.fixture
def task_from(penstock, tmp_path, servers, polardbx, database):
    task = FromPolardbx(penstock, tmp_path, polardbx, servers("mariadb", "destination"), database)
    yield task
    task.kill()
