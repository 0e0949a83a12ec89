import contextlib
import itertools
import tempfile
from pathlib import Path

import pytest

from devtools.servers import BINLOG, Server
from tests.support.proxy import Proxy
from tests.support.task import Task

DATABASE_NUMBERS = itertools.count(1)


@pytest.fixture(scope="session")
def servers():
    """Starts a server when it is first asked for. The time zones differ, and MariaDB compresses its binlog."""
    # Not under pytest's folder: a socket's path has to be short.
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        started = {}

        def get(flavor, role):
            if role == "source":
                options = [*BINLOG, "--default-time-zone=+08:00", *["--log-bin-compress"] * (flavor == "mariadb")]
            else:
                options = ["--skip-log-bin", "--default-time-zone=-05:00", "--max-allowed-packet=16M"]
            if (flavor, role) not in started:
                started[flavor, role] = stack.enter_context(Server(flavor, Path(folder, flavor, role), options))
            return started[flavor, role]

        yield get


@pytest.fixture
def flavor():
    """Tests that run on both products override this by parameter."""
    return "mariadb"


@pytest.fixture
def new_task(penstock, tmp_path_factory):
    with contextlib.ExitStack() as stack:

        def make(source, destination):
            database = f"db{next(DATABASE_NUMBERS)}"
            task = Task(penstock, tmp_path_factory.mktemp(database), source, destination, database)
            stack.callback(task.kill)
            return task

        yield make


@pytest.fixture
def task(new_task, servers, flavor):
    return new_task(servers(flavor, "source"), servers(flavor, "destination"))


@pytest.fixture
def to_destination(task):
    with contextlib.closing(Proxy(task.destination)) as proxy:
        task.settings["destination"] = proxy.url
        yield proxy


@pytest.fixture
def to_source(task):
    with contextlib.closing(Proxy(task.source)) as proxy:
        task.settings["source"] = proxy.url
        yield proxy


@pytest.fixture
def private_server():
    """For tests that reconfigure, restart or purge a server."""
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        numbers = itertools.count()
        yield lambda flavor, *options: stack.enter_context(Server(flavor, Path(folder, str(next(numbers))), options))
