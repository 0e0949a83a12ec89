"""A task that the server runs, steered through the REST API."""

import json
import uuid

from devtools.console import BINARY
from tests.support.kubernetes import DEPLOYMENTS, PODS, SECRETS
from tests.support.kubernetes_node import fetch
from tests.support.task import Task
from tests.support.waiting import wait_for


def rest(console, method, path, body=None, status=None):
    """The answer, which must have this status, or else be a success."""
    headers, text = {"Content-Type": "application/json"}, body and json.dumps(body)
    found, text = fetch("127.0.0.1", console.port, f"/api/v1{path}", method, headers, text)
    assert found == status if status else found < 300, text
    return json.loads(text) if text else None


class ServedTask(Task):
    def __init__(self, console, node, source, destination):
        super().__init__(BINARY, console.data_dir.parent, source, destination, f"db_{uuid.uuid4().hex[:8]}")
        self.console, self.node, self.id = console, node, None
        # Small enough that the precheck has no alert about this machine's disk.
        self.settings["tuning"]["change_log_mb"] = 16

    def ask(self, method, path="", body=None, status=None):
        return rest(self.console, method, f"/tasks/{self.id}{path}", body, status)

    def prepare(self, **settings):
        """Makes the draft, and takes it through its precheck."""
        self.id = rest(self.console, "POST", "/tasks", self.settings | settings)["id"]
        # What its checkpoints go by.
        self.settings["name"] = self.id
        self.ask("POST", "/precheck")
        self.await_running(lambda: self.ask("GET", "/precheck")["ended_at_ms"], "the precheck")
        for finding in self.ask("GET", "/precheck")["findings"]:
            if finding["outcome"] == "alert":
                self.ask("PUT", f"/precheck/{finding['check']}", {"ignored": True})
        return self

    def start(self, **settings):
        self.prepare(runs_on="kubernetes", **settings).ask("POST", "/start")
        return self

    def change(self, **settings):
        self.ask("PATCH", "/settings", settings)

    @property
    def summary(self):
        return self.ask("GET")

    @property
    def events(self):
        """Oldest first."""
        return [event["message"] for event in reversed(self.ask("GET", "/events?per_page=200")["items"])]

    @property
    def log(self):
        pods = (f"--- {pod.name}\n{pod.log[-2000:]}" for pod in list(self.node.pods.values())[-3:])
        return "\n".join([self.console.log.read_text()[-4000:], *pods])

    def tend(self):
        self.node.check()
        if self.console.running:
            assert self.summary["problem"] is None

    def await_state(self, state):
        def reached():
            self.node.check()
            summary = self.summary
            assert summary["state"] in (state, "running", "retrying", "finishing"), (summary["problem"], self.log)
            return summary["state"] == state and summary

        return wait_for(reached, state)

    def await_recovery(self):
        """A pod that has been away for long shows as a retry until it answers."""
        table = f"back_{uuid.uuid4().hex[:8]}"
        self.at_source(f"CREATE TABLE {table} (id INT PRIMARY KEY)")
        wait_for(lambda: table in str(self.ask("GET", "/ddl-history")), "the pod to report again")

    def await_pod(self, other_than=None):
        """The pod that the console names."""

        def named():
            pod = self.node.pods.get(self.summary["pod"])
            return pod is not other_than and pod

        return self.await_running(named, "a pod")

    def objects(self, collection):
        return self.node.cluster.items(collection, self.id)

    def await_no_workload(self):
        wait_for(lambda: not any(map(self.objects, (DEPLOYMENTS, SECRETS, PODS))), "the workload to go")
