"""A client of the REST API that calls operations by name, and holds each answer to the served OpenAPI document."""

import json
import math
import subprocess
import urllib.error
import urllib.request
from dataclasses import dataclass
from email.message import Message
from urllib.parse import quote, urlencode

import jsonschema_rs

from devtools.console import BINARY, Caller
from devtools.servers import PASSWORD
from tests.support.waiting import wait_for

ROOT = "/api/v1"
ADMIN_PASSWORD = "correct horse"
# Every password that these tests make up has this word in it.
SECRET = "hunter2"
SECRETS = (PASSWORD, ADMIN_PASSWORD, SECRET, "Sluice_9_pw")


@dataclass
class Answer:
    status: int
    headers: Message
    text: str
    url: str

    @property
    def value(self):
        is_json = self.headers.get_content_type().endswith("json")
        return json.loads(self.text) if is_json else self.text


def make_token(console, name, *flags):
    command = [BINARY, "token", name, f"--data-dir={console.data_dir}", *flags]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def task_file(source, destination, database, **fields):
    ends = {"source": source.url, "destination": destination.url}
    # Small enough that the precheck has no alert about this machine's disk.
    return {"name": "shop", **ends, "objects": [{"database": database}], "tuning": {"change_log_mb": 16}} | fields


def tracking_file(source, database, **subscription):
    ends = {"source": source.url, "destination": {"subscription": subscription}}
    return {"name": "shop", **ends, "objects": [{"database": database}], "phases": ["incremental"]}


def job_script(**reading):
    """From the saved connection `shop` to `dw`."""
    read = {"connection": [{"datasource": "shop", "table": ["items"]}], "column": ["*"], **reading}
    write = {"datasource": "dw", "table": "items", "column": ["*"]}
    steps = [
        {"stepType": "mysql", "category": "reader", "parameter": read},
        {"stepType": "mysql", "category": "writer", "parameter": write},
    ]
    return json.dumps({"type": "job", "version": "2.0", "steps": steps, "setting": {"errorLimit": {"record": 5}}})


class Api:
    """`api("read_task", id=…)`. Keywords that the operation has no parameter for make up its body."""

    def __init__(self, url, token, document=None):
        self.caller, self.token, self.succeeded, self.validators = Caller(url), token, set(), {}
        self.document = document or self.send("GET", f"{ROOT}/openapi.json").value
        self.operations = {
            operation["operationId"]: operation | {"method": method.upper(), "path": path}
            for path, methods in self.document["paths"].items()
            for method, operation in methods.items()
        }

    def with_token(self, token):
        return Api(self.caller.url, token, self.document)

    def send(self, method, path, body=None, **headers):
        if self.token is not None:
            headers["Authorization"] = f"Bearer {self.token}"
        if body is not None:
            headers["Content-Type"] = "application/json"
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
        request = urllib.request.Request(self.caller.url + path, body, headers, method=method)
        try:
            reply = self.caller.http.open(request, timeout=120)
        except urllib.error.HTTPError as refusal:
            reply = refusal
        with reply:
            answer = Answer(reply.status, reply.headers, reply.read().decode(), reply.url)
        assert [it for it in SECRETS if it in answer.text] == [], answer.text
        return answer

    def ask(self, name, body=None, /, **arguments):
        operation, values = self.operations[name], {"path": {}, "query": {}}
        for parameter in operation["parameters"]:
            if parameter["name"] in arguments:
                value = arguments.pop(parameter["name"])
                values[parameter["in"]][parameter["name"]] = value if isinstance(value, str) else json.dumps(value)
        path = operation["path"].format_map({key: quote(value, safe="") for key, value in values["path"].items()})
        body = body if body is not None else arguments or None
        answer = self.send(operation["method"], f"{path}?{urlencode(values['query'])}".rstrip("?"), body)
        if answer.status < 400:
            self.check(operation["responses"][str(answer.status)], answer)
            if body is not None and not isinstance(body, bytes):
                self.validate(operation["requestBody"]["content"]["application/json"]["schema"], body)
            self.succeeded.add(name)
        return answer

    def __call__(self, name, body=None, /, **arguments):
        answer = self.ask(name, body, **arguments)
        assert answer.status < 400, f"{name}: {answer.text}"
        return answer.value

    def refusal(self, name, body=None, /, **arguments):
        return self.problem(self.ask(name, body, **arguments))

    def problem(self, answer):
        """The status and the code, then the faulty fields."""
        assert answer.status >= 400, f"{answer.url} was accepted: {answer.text}"
        self.check(self.document["components"]["responses"]["Refused"], answer)
        problem = answer.value
        assert problem["status"] == answer.status
        assert all(problem[part] for part in ("title", "detail", "remedy")), problem
        return answer.status, problem["code"], *(error["field"] for error in problem["errors"])

    def check(self, response, answer):
        if "content" not in response:
            assert answer.text == ""
        elif schema := response["content"][answer.headers.get_content_type()].get("schema"):
            self.validate(schema, answer.value)

    def validate(self, schema, value):
        if (key := json.dumps(schema)) not in self.validators:
            whole = schema | {"components": self.document["components"]}
            self.validators[key] = jsonschema_rs.Draft202012Validator(whole, validate_formats=True)
        self.validators[key].validate(value)

    def items(self, name, /, **arguments):
        """From all pages."""
        first = self(name, per_page=200, **arguments)
        later = range(2, math.ceil(first["total"] / 200) + 1)
        return first["items"] + [it for n in later for it in self(name, page=n, per_page=200, **arguments)["items"]]

    def wait(self, name, task, condition):
        def read():
            answer = self(name, id=task)
            return condition(answer) and answer

        return wait_for(read, f"the right answer to {name}")

    def wait_for_state(self, task, state):
        return self.wait("read_task", task, lambda it: it["state"] == state)

    def precheck(self, task):
        self("start_precheck", id=task)
        return self.wait("read_precheck", task, lambda it: it["ended_at_ms"])

    def start(self, task):
        for finding in self.precheck(task)["findings"]:
            if finding["outcome"] == "alert":
                self("ignore_alert", id=task, check=finding["check"], ignored=True)
        self("start_task", id=task)
        return task

    def wait_for_stream(self, task):
        return self.wait("read_task", task, lambda it: it["stage"] == "stream" and it["tables_ready"])
