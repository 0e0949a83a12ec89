import contextlib
import itertools
from pathlib import Path

import pytest

from devtools.servers import Server, scratch_folder
from tests.support.proxy import Proxy
from tests.support.task import Task

DATABASE_NUMBERS = itertools.count(1)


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
    with scratch_folder() as folder, contextlib.ExitStack() as stack:
        numbers = itertools.count()
        yield lambda flavor, *options: stack.enter_context(Server(flavor, Path(folder, str(next(numbers))), options))
