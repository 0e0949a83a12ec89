"""Input is either refused, or takes effect. Each test lists what was accepted and then lost."""

import pytest

from tests.support.rest import job_script, task_file, tracking_file

DAILY = {"every": "day", "at": "02:00", "time_zone": "UTC"}
SETTINGS = {"etl": "e_drop(true)", "charset": "gbk", "class": "small", "throttle": {"stream_rows_per_second": 5}}


@pytest.fixture
def file(source, destination):
    return task_file(source, destination, "shop")


def is_accepted(api, name, body, **arguments):
    answer = api.ask(name, body, **arguments)
    assert answer.status < 400 or api.problem(answer)[0] in (409, 422), answer.text
    return answer.status < 400


def test_fields_of_a_task_file(api, file):
    table, lost = {"database": "shop", "table": "items"}, []
    for fields in [
        {"skip_rows": [table]},
        {"recopy": [table | {"round": 1}]},
        {"ddl": [{"id": "statement at 4", "skip": True}]},
        {"phases": ["schema", "full"], "throttle": {"stream_rows_per_second": 5}},
        {"oracle": {"name_case": "lower"}},
    ]:
        if is_accepted(api, "create_task", file | fields):
            stored = api("read_task_file", id=api.items("list_tasks")[0]["id"])
            lost += [name for name in fields if name not in stored]
    # Only a draft that has a password can keep it in place of a variable.
    if is_accepted(api, "create_task", file | {"source": "mysql://sync:${PASSWORD}@127.0.0.1:1"}):
        lost.append("a password that is a variable")
    assert lost == []


def test_what_a_kind_of_task_has_no_use_for(api, source, destination, database):
    for name, server in [("shop", source), ("dw", destination)]:
        api("save_connection", name=name, url=f"{server.url}/{database}")
    job = api("create_job", name="load", script=job_script(), schedule=DAILY)["id"]
    tracking = api("create_task", tracking_file(source, database, topic="shop", listen="127.0.0.1:18001"))["id"]
    useless = [
        *(("set_settings", {name: value}, task) for name, value in SETTINGS.items() for task in (tracking, job)),
        ("reconnect_task", {"destination": {"url": destination.url}}, tracking),
        ("reconnect_task", {"source": {"url": source.url}}, job),
        ("set_schedule", {"schedule": DAILY, "keep": 3}, job),
    ]
    lost = [
        f"{name} {list(body)} of a {'job' if task == job else 'tracking task'}"
        for name, body, task in useless
        if is_accepted(api, name, body, id=task)
    ]
    if is_accepted(api, "create_job", {"name": "a", "script": job_script(), "schedule": DAILY, "time_zone": "None"}):
        lost.append("a time zone beside a schedule")
    assert lost == []


def test_fields_of_another_type_of_contact(api):
    contact = {"name": "ops", "type": "webhook", "url": "http://127.0.0.1:1/"}
    assert not is_accepted(api, "add_contact", contact | {"secret": "for signing"})


def test_a_connection_that_is_put_back_keeps_its_database(api, source, database):
    saved = api("save_connection", name="shop", url=f"{source.url}/{database}")
    api("update_connection", connection=saved["id"], name="shop", url=saved["url"])
    assert api.items("list_connections") == [saved]


def test_a_misplaced_url_is_not_quoted(api, file):
    task = api("create_task", file)["id"]
    answer = api.ask("reconnect_task", {"source": "mysql://sync:hunter2@127.0.0.1:1"}, id=task)
    assert api.problem(answer) == (422, "invalid-settings", "source")
    assert "hunter2" not in answer.text
