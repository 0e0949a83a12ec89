"""Paging, errors, and input that must not be dropped in silence."""

import http.client
import json

import pytest

from devtools.servers import PASSWORD
from tests.support.rest import ROOT, SECRET, Answer, task_file

INVALID = (422, "invalid-settings")


@pytest.fixture
def file(source, destination):
    return task_file(source, destination, "shop")


def test_pages(api, file):
    tasks = [api("create_task", file | {"name": f"task {n}"})["id"] for n in range(5)]
    pages = [api("list_tasks", page=page, per_page=2) for page in (1, 2, 3, 4)]
    assert [(len(it["items"]), it["total"], it["page"]) for it in pages] == [(2, 5, 1), (2, 5, 2), (1, 5, 3), (0, 5, 4)]
    assert [task["id"] for page in pages for task in page["items"]] == tasks[::-1]
    assert api("list_tasks", search="TASK 3", kind="sync")["total"] == 1
    assert api("list_tasks")["per_page"] == 50

    # The console reads the trail in pages of another size.
    for n in range(60):
        api("set_settings", id=tasks[0], name=f"name {n}")
    whole = api.items("read_audit")
    assert [it for page in (1, 2, 3) for it in api("read_audit", page=page, per_page=37)["items"]] == whole
    created = [(it["task_id"], it["task_name"]) for it in whole if it["action"] == "Created the task"]
    assert created == [(task, f"task {n}") for n, task in enumerate(tasks)][::-1]
    assert api("read_audit", page=2**32 - 1, per_page=200) | {"page": 1} == {
        "items": [],
        "total": len(whole),
        "page": 1,
        "per_page": 200,
    }
    for field, value in [("page", 0), ("page", "x"), ("per_page", 0), ("per_page", 201), ("state", "asleep")]:
        assert api.refusal("list_tasks", **{field: value}) == (*INVALID, field)


def test_each_refusal_is_a_problem(api, console, file):
    task = api("create_task", b"\xef\xbb\xbf" + json.dumps(file, indent=1).replace("\n", "\r\n").encode())["id"]
    assert api.refusal("read_task", id="nothing") == (404, "no-such-task")
    assert api.problem(api.send("GET", f"{ROOT}/nothing")) == (404, "no-such-route")
    wrong_method = api.send("PUT", f"{ROOT}/tasks")
    assert (api.problem(wrong_method), "POST" in wrong_method.headers["Allow"]) == ((405, "wrong-method"), True)
    assert api.refusal("pause_task", id=task) == (409, "wrong-state")
    assert api.refusal("test_connection", connection="first") == (400, "bad-request")

    assert api.refusal("create_task", file | {"name": "", "objects": []}) == (*INVALID, "name", "objects")
    assert api.refusal("create_task", b'{"name": ')[:2] == INVALID
    assert "objcts" in api.ask("create_task", file | {"objcts": []}).value["detail"]
    assert api.refusal("set_settings", id=task, nmae="x") == (*INVALID, "nmae")
    assert api.problem(api.send("GET", f"{ROOT}/tasks?sate=draft")) == (*INVALID, "sate")
    assert api.refusal("pause_task", {"force": True}, id=task) == (*INVALID, "force")
    # A password in the wrong place is not quoted: the client looks for it in every answer.
    assert api.refusal("set_settings", id=task, tags=SECRET) == (*INVALID, "tags")
    assert api.refusal("create_task", file | {"source": f"mysql://a:{SECRET}@127.0.0.1:port"})[:2] == INVALID
    assert api.refusal("save_connection", name="x", url=f"mysql:/a:{SECRET}@127.0.0.1") == (*INVALID, "url")

    api("define_task", file | {"source": file["source"].replace(PASSWORD, SECRET)}, id=task)
    assert api.refusal("test_connectivity", id=task) == (424, "access-denied")

    # Only announced, since the server answers and hangs up before it has read so much.
    connection = http.client.HTTPConnection("127.0.0.1", console.port)
    headers = {"Authorization": f"Bearer {api.token}", "Content-Length": str(9 << 20)}
    connection.request("POST", f"{ROOT}/tasks", headers=headers)
    reply = connection.getresponse()
    assert api.problem(Answer(reply.status, reply.headers, reply.read().decode(), "")) == (413, "too-large")
    connection.close()


def test_an_unknown_task_is_not_found_by_any_operation(api):
    without_input = {
        name: api.refusal(name, id="nothing")
        for name, it in api.operations.items()
        if [parameter["name"] for parameter in it["parameters"] if parameter["required"]] == ["id"]
        and not it.get("requestBody", {}).get("required")
    }
    assert {name: it for name, it in without_input.items() if it != (404, "no-such-task")} == {}
