import contextlib
import gc
import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from devtools.console import Console
from devtools.servers import BINLOG, Server, scratch_folder, unused_port
from tests.support.crowding import crowd
from tests.support.scheduling import long_ones_first

# Only catches hangs: nothing here measures time.
PATIENCE_MS = 120_000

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
                if role == "source":
                    crowd(started[flavor, role])
            return started[flavor, role]

        yield get


@pytest.fixture
def flavor():
    """Tests that run on both products override this by parameter."""
    return "mariadb"


@pytest.fixture
def clock():
    """The real one. A module can put a `Clock` in its place."""


@pytest.fixture
def console(tmp_path, clock):
    """Without sign-in. test_access.py has one with it."""
    console = Console(tmp_path, unused_port())
    if clock:
        console.environment = clock.environment
    with console:
        yield console
    assert "panicked" not in console.log.read_text()


@pytest.fixture(scope="session")
def browser():
    """One for each worker: a thread cannot hold a second Playwright."""
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"))
        yield browser
        browser.close()


@pytest.fixture
def page(browser, console):
    """A page whose browser console must stay clean."""
    context = browser.new_context(base_url=console.url, viewport={"width": 1280, "height": 900})
    context.set_default_timeout(PATIENCE_MS)
    page, complaints = context.new_page(), []
    page.on("console", lambda line: line.type in ("warning", "error") and complaints.append(line.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    yield page
    found = list(complaints)
    context.close()
    assert found == []
