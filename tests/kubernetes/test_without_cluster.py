"""What needs no cluster: the flags, a server that has none, and `penstock run --listen`."""

import contextlib
import os
import re
import select
import socket
import subprocess
import uuid

import pytest

from devtools.console import Console
from devtools.servers import unused_port
from tests.kubernetes.served import rest
from tests.support.kubernetes import kubeconfig
from tests.support.kubernetes_node import fetch
from tests.support.task import Task

WHERE = ["--kubernetes-namespace=tasks", "--kubernetes-image=penstock"]


@pytest.mark.parametrize(
    ("flags", "told"),
    [
        (["--kubeconfig=missing", WHERE[0]], "--kubernetes-image"),
        (["--kubernetes-in-cluster", WHERE[1]], "--kubernetes-namespace"),
        (WHERE, "--kubeconfig"),
        (["--kubernetes-proxy"], "--kubeconfig"),
        (["--kubeconfig=missing", "--kubernetes-in-cluster", *WHERE], "cannot be used with"),
        (["--kubeconfig=missing", "--kubernetes-namespace=My/Tasks", WHERE[1]], "a to z, digits and -"),
        (["--kubeconfig=missing", "--kubernetes-node-selector=pool", *WHERE], "write KEY=VALUE"),
        (["--kubeconfig=missing", *WHERE], "cannot use the kubeconfig missing"),
        (["--kubeconfig=broken", *WHERE], "it is not a kubeconfig in YAML"),
        (["--kubeconfig=pasted", *WHERE], "its token holds a line break"),
        # Without the variables that name an API server, so it asks none.
        (["--kubernetes-in-cluster", *WHERE], "Outside a cluster, give --kubeconfig"),
    ],
)
def test_bad_flags_are_named(penstock, tmp_path, flags, told):
    (tmp_path / "broken").write_text("users: [token: Weir-9-token")
    (tmp_path / "pasted").write_text(kubeconfig(1, "Weir-9-token\n"))
    command = [penstock, "serve", "--listen=127.0.0.1:0", "--data-dir=data", *flags]
    result = subprocess.run(command, cwd=tmp_path, env={}, capture_output=True, text=True, timeout=90, check=False)
    assert result.returncode != 0
    assert told in result.stderr
    assert "Weir-9" not in result.stderr


def test_a_server_takes_no_cluster_from_its_environment(tmp_path):
    file = tmp_path / ".kube" / "config"
    task = {"name": "a", "source": "mysql://a@127.0.0.1:1", "destination": "mysql://a@127.0.0.1:2"}
    task["objects"] = [{"database": "a"}]
    with socket.create_server(("127.0.0.1", 0)) as api_server:
        file.parent.mkdir()
        file.write_text(kubeconfig(api_server.getsockname()[1], "token"))
        console = Console(tmp_path, unused_port())
        console.environment = {"KUBECONFIG": str(file), "HOME": str(tmp_path)}
        with console:
            draft = rest(console, "POST", "/tasks", task)["id"]
            for refusal in (
                rest(console, "POST", "/tasks", task | {"runs_on": "kubernetes"}, status=422),
                rest(console, "PATCH", f"/tasks/{draft}/settings", {"runs_on": "kubernetes"}, status=422),
            ):
                assert [error["field"] for error in refusal["errors"]] == ["runs_on"]
                assert "This server has no Kubernetes cluster" in refusal["detail"]
        assert select.select([api_server], [], [], 0)[0] == []


def test_a_run_that_listens_has_probes_and_metrics_and_obeys_nobody(penstock, tmp_path, servers):
    ends = servers("mariadb", "source"), servers("mariadb", "destination")
    task = Task(penstock, tmp_path, *ends, f"db_{uuid.uuid4().hex[:8]}")
    command = task.command("run", "--data-dir", task.data_dir, "--ignore-alerts", "--listen=127.0.0.1:0")
    refused = subprocess.run(command, env={}, capture_output=True, text=True, timeout=90, check=False)
    assert refused.returncode != 0
    assert "set PENSTOCK_RUN_TOKEN" in refused.stderr

    with (tmp_path / "log").open("wb") as log, contextlib.ExitStack() as stack:
        task.process = subprocess.Popen(command, env=os.environ | {"PENSTOCK_RUN_TOKEN": "Weir-9"}, stderr=log)
        stack.callback(task.kill)
        task.await_mark()
        port = int(re.search(r"the metrics are at http://127\.0\.0\.1:(\d+)", task.log)[1])
        statuses = [fetch("127.0.0.1", port, path)[0] for path in ("/healthz", "/readyz", "/metrics")]
        assert statuses == [200, 200, 401]
        _, metrics = fetch("127.0.0.1", port, "/metrics", headers={"Authorization": "Bearer Weir-9"})
        assert f'task="{task.database}",state="running"}} 1' in metrics
        assert fetch("127.0.0.1", port, "/exchange", "POST", {"X-Penstock-Token": "Weir-9"})[0] == 404
        task.stop()
