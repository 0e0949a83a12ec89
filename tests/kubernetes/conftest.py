import contextlib
from pathlib import Path

import pytest

from devtools.servers import Server, scratch_folder
from tests.support.kubernetes import Cluster
from tests.support.proxy import Proxy


@pytest.fixture
def scratch():
    with scratch_folder() as folder:
        yield Path(folder)


@pytest.fixture
def cluster(scratch, pytestconfig):
    with Cluster(scratch / "cluster", pytestconfig.rootpath / "deploy" / "kubernetes") as cluster:
        yield cluster


@pytest.fixture
def to_cluster(cluster):
    """The server's way to the API server, which a test can cut."""
    with contextlib.closing(Proxy(cluster)) as proxy:
        yield proxy


@pytest.fixture
def destination(scratch, cluster):
    """It speaks TLS, with the cluster's certificate."""
    files = {"ca": "ca.pem", "cert": "host.pem", "key": "host.key"}
    options = [f"--ssl-{kind}={cluster.folder / name}" for kind, name in files.items()]
    with Server("mariadb", scratch / "destination", options) as server:
        yield server
