import contextlib
import itertools

import pytest

from tests.engine.conftest import private_server  # noqa: F401
from tests.support.tracking import Tracking
from tests.tracking.clients import Member

DATABASE_NUMBERS = itertools.count(1)


@pytest.fixture
def stack():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def new_task(penstock, tmp_path_factory, stack):
    def make(source, database=None, kind=Tracking):
        database = database or f"tracked{next(DATABASE_NUMBERS)}"
        task = kind(penstock, tmp_path_factory.mktemp(database), source, database)
        stack.callback(task.kill)
        return task

    return make


@pytest.fixture
def task(new_task, servers, flavor):
    task = new_task(servers(flavor, "source"))
    task.at_source("CREATE TABLE t (id INT PRIMARY KEY, note LONGBLOB)")
    return task


@pytest.fixture
def new_member(tmp_path_factory, stack):
    def make(task, client, mode, group="g1"):
        member = Member(tmp_path_factory.mktemp(client), task, client, mode, group)
        stack.callback(member.kill)
        return member

    return make
