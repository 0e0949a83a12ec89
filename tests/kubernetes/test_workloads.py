"""Tasks as workloads. A cluster is slow to start, so one test takes all the steps."""

import base64
import json
import os
import signal
from datetime import datetime, timezone
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from devtools.console import Console
from devtools.servers import PASSWORD, unused_port
from tests.console.steps import button, expect_status
from tests.kubernetes.served import ServedTask, rest
from tests.support.comparison import snapshot
from tests.support.kubernetes import DEPLOYMENTS, NAMESPACE, PODS, SECRETS
from tests.support.kubernetes_node import Node
from tests.support.waiting import wait_for
from tests.support.workload import Workload, fill

IMAGE, NEXT_IMAGE = "penstock:test", "penstock:next"
# It means something to a URL, to a task file and to Kubernetes.
AWKWARD_PASSWORD = "Sluice@/#%41 $(POD_IP)${X}"


@pytest.fixture
def node(cluster, scratch, penstock):
    images = {image: {"penstock": penstock} for image in (IMAGE, NEXT_IMAGE)}
    with Node(cluster, scratch / "node", images, {"pool": "sync"}) as node:
        yield node


@pytest.fixture
def console(tmp_path, cluster, to_cluster, node):
    flags = [
        "--no-sign-in",
        f"--kubeconfig={cluster.server_kubeconfig(to_cluster.listener.getsockname()[1])}",
        f"--kubernetes-namespace={NAMESPACE}",
        f"--kubernetes-image={IMAGE}",
        "--kubernetes-node-selector=pool=sync",
    ]
    with Console(tmp_path, unused_port(), flags) as console:
        yield console


@pytest.mark.long
def test_the_life_of_workloads(console, page, node, to_cluster, servers, destination):
    task, migration, failing = (ServedTask(console, node, servers("mariadb", "source"), destination) for _ in range(3))
    workload = Workload(task, seed=10, pause=0.05)
    start_a_migration(migration)
    start_a_task_that_will_fail(failing)
    with workload:
        the_wizard_starts_it_on_kubernetes(task, page)
        the_workload_is_as_its_class_says(task)
        the_pod_answers_probes_and_only_known_tokens(task)
        the_console_shows_what_the_pod_does(task)
        a_guided_cutover_is_refused(task)
        a_failure_is_shown_and_its_workload_goes(failing)
        a_lifted_throttle_lets_the_same_pod_finish_the_migration(migration)
        a_killed_container_goes_on_though_its_secret_was_deleted(task, workload)
        the_console_follows_the_pod_without_the_cluster(task, to_cluster)
        a_pod_that_was_given_up_is_fenced_off(task, workload)
        the_pod_outlives_the_server(task, workload)
        a_deleted_deployment_is_made_again(task)
        an_upgrade_replaces_the_workload(task)
        a_pause_stops_the_writes(task, workload)
        it_moves_to_the_server_and_back(task, workload)
    task.assert_exact()
    a_pause_without_the_cluster_says_so_and_the_next_server_sweeps(task, to_cluster)
    failing.ask("POST", "/resume")
    it_finishes_with_the_last_change(task)
    deleting_takes_the_workload_and_the_checkpoints(failing)
    no_log_tells_a_secret(console, node)


def start_a_migration(task):
    task.at_source("CREATE TABLE t (v INT)")
    fill(task, "t", "n % 7", 100)
    # Hours that are far off hold its copy back, so that no rate has to be measured.
    hour = datetime.now(timezone.utc).hour
    hours = {"from": f"{(hour + 6) % 24:02}:00", "until": f"{(hour + 7) % 24:02}:00", "time_zone": "UTC"}
    task.start(phases=["schema", "full"], throttle={"copy_hours": hours})


def start_a_task_that_will_fail(task):
    task.at_source("CREATE TABLE t (v INT)", "INSERT INTO t VALUES (1)")
    task.start()


def the_wizard_starts_it_on_kubernetes(task, page):
    task.destination.execute(
        f"CREATE USER mover IDENTIFIED BY '{AWKWARD_PASSWORD}' REQUIRE X509", "GRANT ALL ON *.* TO mover"
    )
    files = task.node.cluster.folder
    tls = f"ssl-mode=verify-identity&ssl-ca={files}/ca.pem&ssl-cert={files}/host.pem&ssl-key={files}/host.key"
    url = f"mysql://mover:{quote(AWKWARD_PASSWORD, safe='')}@127.0.0.1:{task.destination.port}?{tls}"
    task.prepare(destination=url, **{"class": "large"})

    page.goto(f"/tasks/{task.id}/setup/review")
    expect(page.get_by_text(f"Pods are created in the namespace {NAMESPACE}.")).to_be_visible()
    expect(page.get_by_role("radio", name="In this server")).to_be_checked()
    page.get_by_role("radio", name="On Kubernetes").check()
    button(page, "Start task").click()
    expect(page.get_by_text(f"Pod {task.await_pod().name}", exact=True)).to_be_visible()
    expect_status(page, "Running")
    # It would complain of the server's being killed.
    page.close()


def the_workload_is_as_its_class_says(task):
    (deployment,), (secret,), (pod,) = map(task.objects, (DEPLOYMENTS, SECRETS, PODS))
    assert (deployment["spec"]["replicas"], deployment["spec"]["strategy"]) == (1, {"type": "Recreate"})
    assert pod["spec"]["containers"][0]["resources"] == {
        "requests": {"cpu": "2", "memory": "1Gi", "ephemeral-storage": "16Mi"},
        "limits": {"memory": "2Gi"},
    }
    assert pod["spec"]["nodeSelector"] == {"pool": "sync"}
    assert pod["spec"]["automountServiceAccountToken"] is False
    assert [owner["uid"] for owner in secret["metadata"]["ownerReferences"]] == [deployment["metadata"]["uid"]]

    data = {key: base64.b64decode(value).decode() for key, value in secret.pop("data").items()}
    assert (data.pop("SOURCE_PASSWORD"), data.pop("DESTINATION_PASSWORD")) == (PASSWORD, AWKWARD_PASSWORD)
    assert data.pop("destination-key.pem") == (task.node.cluster.folder / "host.key").read_text()
    token, the_rest = data.pop("PENSTOCK_RUN_TOKEN"), json.dumps([deployment, secret, pod, data])
    assert data.keys() == {"task.json", "destination-ca.pem", "destination-cert.pem"}
    assert [text for text in (PASSWORD, "Sluice", token) if text in the_rest] == []
    # The pod has its own copies, which on one machine it could do without.
    assert str(task.node.cluster.folder) not in the_rest


def the_pod_answers_probes_and_only_known_tokens(task):
    pod = task.await_pod()
    assert pod.passes("livenessProbe")
    task.await_running(lambda: pod.passes("readinessProbe"), "the pod to be ready")

    token = rest(task.console, "POST", "/metrics-token")["token"]
    bearer = {"Authorization": f"Bearer {token}"}
    task.await_running(lambda: pod.fetch("/metrics", headers=bearer)[0] == 200, "the token to reach the pod")
    assert f'penstock_task_rows_copied_total{{task_id="{task.id}"' in pod.fetch("/metrics", headers=bearer)[1]
    assert pod.fetch("/metrics")[0] == 401
    assert pod.fetch("/metrics", headers={"Authorization": "Bearer wrong"})[0] == 401
    for headers in ({}, bearer, {"X-Penstock-Token": token}):
        headers = headers | {"Content-Type": "application/json"}
        assert pod.fetch("/exchange", method="POST", headers=headers, body='{"stop": true}')[0] == 401
    rest(task.console, "DELETE", "/metrics-token")
    task.await_running(lambda: pod.fetch("/metrics", headers=bearer)[0] == 401, "the token to be revoked")


def the_console_shows_what_the_pod_does(task):
    task.await_caught_up()
    task.at_source("CREATE TABLE later (id INT PRIMARY KEY)")
    history = task.await_running(lambda: task.ask("GET", "/ddl-history")["items"], "the DDL to be reported")
    assert ["later" in json.dumps(item) for item in history] == [True]
    summary, pod = task.summary, task.await_pod()
    assert (summary["runs_on"], summary["stage"]) == ("kubernetes", "stream")
    assert summary["rows_copied"] > 10_000
    assert summary["changes_applied"] > 0
    assert task.ask("GET", "/tables")["total"] >= 6
    (deployment,), events = task.objects(DEPLOYMENTS), task.events
    assert events.count(f"Created the Deployment {NAMESPACE}/{deployment['metadata']['name']}.") == 1
    assert events.count(f"Runs in the pod {pod.name}.") == 1
    from_the_pod = [event for event in events if event in pod.log]
    assert from_the_pod
    assert [event for event in from_the_pod if events.count(event) > pod.log.count(event)] == []


def a_guided_cutover_is_refused(task):
    refusal = task.ask("POST", "/cutover", {"repair": False}, status=409)
    assert refusal["code"] == "cannot-cut-over"
    assert "needs the task to run in the server" in refusal["detail"]


def a_failure_is_shown_and_its_workload_goes(task):
    task.await_caught_up()
    task.at_destination("DELETE FROM t")
    task.at_source("UPDATE t SET v = 2")
    problem = task.await_state("failed")["problem"]
    assert problem["code"] == "row-missing"
    assert f"{task.database}.t" in problem["message"]
    task.await_no_workload()
    task.at_destination("INSERT INTO t VALUES (1)")


def a_lifted_throttle_lets_the_same_pod_finish_the_migration(task):
    task.await_running(lambda: task.summary["waits_for_copy_hours"], "the copy to wait")
    pod = task.await_pod()
    assert task.at_destination("SELECT * FROM t") == []
    task.change(throttle={})
    assert task.await_state("finished")["rows_copied"] == 100
    assert [event for event in task.events if "Runs in" in event] == [f"Runs in the pod {pod.name}."]
    assert pod.starts == 1
    assert task.differences() == []
    task.await_no_workload()


def a_killed_container_goes_on_though_its_secret_was_deleted(task, workload):
    pod, (secret,) = task.await_pod(), task.objects(SECRETS)
    task.node.cluster.call("DELETE", f"{SECRETS}/{secret['metadata']['name']}")
    pod.process.kill()
    restarted = f"The container of the pod {pod.name} has been started again, after: Error"
    wait_for(lambda: restarted in task.events, "the container to start again")
    task.await_recovery()
    workload.await_more(5)
    task.await_mark()
    assert (task.await_pod(), pod.starts) == (pod, 2)
    assert [it["data"] for it in task.objects(SECRETS)] == [secret["data"]]


def the_console_follows_the_pod_without_the_cluster(task, to_cluster):
    pod, to_cluster.server = task.await_pod(), None
    to_cluster.cut()
    # One of them may be a sweep's.
    task.await_running(lambda: to_cluster.turned_away >= 2, "the server to miss the cluster")
    task.at_source("CREATE TABLE in_outage (id INT PRIMARY KEY)")
    task.await_running(lambda: "in_outage" in str(task.ask("GET", "/ddl-history")), "the DDL to be reported")
    to_cluster.server = task.node.cluster
    assert task.await_pod() is pod


def a_pod_that_was_given_up_is_fenced_off(task, workload):
    old = task.await_pod()
    task.await_running(lambda: old.is_ready, "the last probe")
    old.is_cut_off = True
    old.process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, old.process.pid, os.WSTOPPED | os.WNOWAIT)
    task.node.cluster.call("DELETE", f"{PODS}/{old.name}?gracePeriodSeconds=0")
    # Both pods get these rows, which no key would keep from arriving twice.
    task.at_source("INSERT INTO visits VALUES (-1, 'once'), (-1, 'once')")
    workload.await_more(5)

    task.await_running(lambda: task.at_destination("SELECT 1 FROM visits WHERE person = -1"), "the next pod")
    old.process.send_signal(signal.SIGCONT)
    task.await_running(lambda: "taken over by another runner" in old.log, "the old pod to be fenced off")
    task.await_running(lambda: not old.passes("readinessProbe"), "the old pod to be unready")
    assert old.passes("livenessProbe")
    task.await_pod(other_than=old)
    task.await_mark()
    assert task.at_destination("SELECT COUNT(*) FROM visits WHERE person = -1") == [(2,)]
    task.await_state("running")
    old.kill()


def the_pod_outlives_the_server(task, workload):
    pod = task.await_pod()
    task.console.kill()
    workload.await_more(5)
    task.at_source("CREATE TABLE unwatched (id INT PRIMARY KEY)")
    task.await_mark()
    task.console.start()
    assert (task.await_pod(), pod.starts, len(task.objects(DEPLOYMENTS))) == (pod, 1, 1)
    task.await_running(lambda: "unwatched" in str(task.ask("GET", "/ddl-history")), "what happened meanwhile")


def a_deleted_deployment_is_made_again(task):
    pod, (deleted,) = task.await_pod(), task.objects(DEPLOYMENTS)
    task.node.cluster.call("DELETE", f"{DEPLOYMENTS}/{deleted['metadata']['name']}")
    wait_for(lambda: task.summary["pod"] not in (pod.name, None), "another pod")
    task.await_recovery()
    task.await_mark()
    (made,) = task.objects(DEPLOYMENTS)
    assert made["metadata"]["name"] != deleted["metadata"]["name"]


def an_upgrade_replaces_the_workload(task):
    pod, console = task.await_pod(), task.console
    console.stop()
    console.flags = [flag.replace(IMAGE, NEXT_IMAGE) for flag in console.flags]
    console.start()
    assert task.await_pod(other_than=pod).container["image"] == NEXT_IMAGE
    task.await_running(lambda: not pod.is_running, "the old pod to end")
    task.await_mark()
    assert len(task.objects(DEPLOYMENTS)) == 1


def a_pause_stops_the_writes(task, workload):
    pod = task.await_pod()
    pod.is_cut_off = True
    task.ask("POST", "/pause")
    written = snapshot(task.destination, task.database, schema=False)
    assert (task.summary["state"], task.summary["pod"]) == ("paused", None)
    assert task.objects(DEPLOYMENTS) + task.objects(SECRETS) == []
    workload.await_more(5)
    pod.process.terminate()
    assert pod.process.wait() == 0
    # It is still listed and answers no more, but it has said that its run ended.
    task.change(runs_on="server")
    task.change(runs_on="kubernetes")
    pod.is_cut_off = False
    task.await_no_workload()
    assert snapshot(task.destination, task.database, schema=False) == written
    task.ask("POST", "/resume")
    task.await_pod(other_than=pod)
    task.await_mark()


def it_moves_to_the_server_and_back(task, workload):
    task.change(runs_on="server")
    task.await_no_workload()
    workload.await_more(5)
    task.await_mark()
    assert (task.summary["runs_on"], task.summary["pod"]) == ("server", None)
    task.change(runs_on="kubernetes", **{"class": "unlimited"})
    resources = task.await_pod().container["resources"]
    assert resources == {"requests": {"cpu": "1", "memory": "1Gi", "ephemeral-storage": "16Mi"}}


def a_pause_without_the_cluster_says_so_and_the_next_server_sweeps(task, to_cluster):
    to_cluster.server = None
    to_cluster.cut()
    refusal = task.ask("POST", "/pause", status=424)
    assert refusal["code"] == "workload-left"
    assert "may still be at work" in refusal["detail"]
    assert task.summary["state"] == "paused"
    task.console.kill()
    (deployment,) = task.objects(DEPLOYMENTS)
    to_cluster.server = task.node.cluster
    task.console.start()
    task.await_no_workload()
    swept = f"Removed the workload {deployment['metadata']['name']}, which was left over."
    wait_for(lambda: swept in task.console.log.read_text(), "the sweep to be logged")


def it_finishes_with_the_last_change(task):
    task.ask("POST", "/resume")
    task.at_source("INSERT INTO visits VALUES (-2, 'last')")
    task.ask("POST", "/finish")
    assert task.await_state("finished")["conflicts"] == 0
    assert task.differences() == []
    task.await_no_workload()


def deleting_takes_the_workload_and_the_checkpoints(task):
    task.assert_exact()
    assert task.ask("DELETE") == {"left_behind": None}
    task.await_no_workload()
    for table in ("claims", "checkpoints"):
        assert task.destination.execute(f"SELECT 1 FROM penstock_meta.{table} WHERE task = '{task.id}'") == []


def no_log_tells_a_secret(console, node):
    logs = [console.log.read_text(), *(pod.log for pod in node.pods.values())]
    assert [text for text in (PASSWORD, "Sluice", "PRIVATE KEY", "panicked") if text in "".join(logs)] == []
