import contextlib
import gc
import os
import shutil
from pathlib import Path

import pytest

from devtools.servers import BINLOG, Server, scratch_folder
from tests.support.scheduling import long_ones_first

# The whole browser builds a window for every test, which costs more than most tests do.
if headless_shell := shutil.which("chromium-headless-shell"):
    os.environ.setdefault("CHROMIUM", headless_shell)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    items[:] = long_ones_first(items, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1")))


def pytest_collection_finish():
    # The Oracle simulator runs in this process, and its many small objects would keep the collector busy.
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def penstock():
    return Path(os.environ.get("PENSTOCK_BINARY", Path(__file__).parents[1] / "target" / "debug" / "penstock"))


@pytest.fixture(scope="session")
def servers():
    """Starts a server when it is first asked for. The time zones differ, and MariaDB compresses its binlog."""
    with scratch_folder() as folder, contextlib.ExitStack() as stack:
        started = {}

        def get(flavor, role):
            if role == "source":
                options = [
                    *BINLOG,
                    "--max-binlog-size=8M",
                    "--default-time-zone=+08:00",
                    *["--log-bin-compress"] * (flavor == "mariadb"),
                ]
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
