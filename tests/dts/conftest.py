import os

import pytest

from devtools.console import Console
from devtools.servers import unused_port
from tests.dts.support import KEY_ID, KEY_SECRET, Dts, Shop


@pytest.fixture(autouse=True)
def _without_proxies(monkeypatch):
    """The SDK takes a proxy from the environment, for loopback too."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
def environment():
    """A test can give the server more variables by parameter."""
    return {}


@pytest.fixture
def topic_port():
    return unused_port()


@pytest.fixture
def console(tmp_path, topic_port, environment):
    console = Console(tmp_path, unused_port(), ["--no-sign-in", f"--dts-subscription-listen=127.0.0.1:{topic_port}"])
    console.environment = environment | {"PENSTOCK_ACCESS_KEY": f"{KEY_ID}:{KEY_SECRET}"}
    with console:
        yield console
    assert "panicked" not in console.log.read_text()


@pytest.fixture
def dts(console):
    return Dts(console)


@pytest.fixture
def shop(servers):
    return Shop(servers("mariadb", "source"), servers("mariadb", "destination"))
