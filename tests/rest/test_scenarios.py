"""Between them, these call every operation with success. Each ends by asking whether it has called its share."""

import json
from pathlib import Path

import pytest

from devtools.servers import BINLOG, PASSWORD, Server, scratch_folder, unused_port
from tests.console.steps import wait_for_rows, wait_until_equal
from tests.oracle.conftest import oracle, simulator_options
from tests.support.clock import Clock
from tests.support.contacts import Webhooks, serving
from tests.support.kafka_wire import Wire
from tests.support.rest import SECRET, job_script, task_file, tracking_file

__all__ = ["oracle", "simulator_options"]

SHARES = {
    "sync": {"Tasks", "Setting up", "Schema"},
    "cutover": {"Verification and cutover"},
    "schedule": {"preview_schedule", "set_schedule"},
    "job": {"Schedules and jobs"},
    "tracking": {"Change tracking", "finish_task"},
    "oracle": {"list_mapped_tables", "set_overrides", "list_left_behind"},
    "connections": {"Connections", "Alert contacts"},
    "access": {"Access"},
}


def untried(api, scenario):
    """An operation belongs to the scenario that names it, or else to the one that names its tag."""
    owners = {word: owner for owner, words in SHARES.items() for word in words}
    share = {name for name, it in api.operations.items() if (owners.get(name) or owners[it["tags"][0]]) == scenario}
    return share - api.succeeded


@pytest.fixture
def clock(tmp_path):
    return Clock(tmp_path, "2032-01-30T12:00Z")


def await_runs(api, task, *outcomes):
    def have_ended(page):
        return tuple(run["outcome"] for run in reversed(page["items"])) == outcomes

    api.wait("read_runs", task, have_ended)
    api.wait("read_task", task, lambda it: it["state"] != "running")


def await_verification(api, task):
    """The cutover shows a step as done a moment before this, which is when it takes the next one."""
    return api.wait("read_verification", task, lambda it: it["found"] and it["found"]["ended_at_ms"])


def test_a_sync_from_its_file_to_its_deletion(api, source, destination, database):
    more = ["TABLE keyless (n INT)", "TABLE later (id INT PRIMARY KEY)", "VIEW v AS SELECT 1 AS n"]
    source.execute(*(f"CREATE {it}" for it in more), database=database)
    made = api.ask("create_task", task_file(source, destination, database, name="first"))
    task = made.value["id"]
    assert (made.status, api.send("GET", made.headers["Location"]).value["state"]) == (201, "draft")

    # What was read can be put back, and the passwords stay.
    definition = api("read_task_file", id=task)
    assert "${SOURCE_PASSWORD}" in definition["source"]
    api("define_task", definition | {"name": "shop"}, id=task)
    assert api("test_connectivity", id=task).keys() == {"source", "destination"}
    assert json.loads(api("preview_api_calls", id=task)["rest_body"]) == definition | {"name": "shop"}
    assert database in [it["name"] for it in api.items("browse_source", id=task)]
    table = {"id": task, "database": database, "table": "items"}
    assert [it["name"] for it in api.items("list_columns", **table)] == ["id", "label"]
    api("try_filter", **table, where="id < 8")
    assert api.refusal("try_filter", **table, where="id <") == (422, "invalid-settings", "where")
    assert "ITEM 1" in str(api("try_script", **table, etl="e_set(`label`, str_upper(`label`))"))

    api("read_ddl", id=task)
    (view,) = api.items("list_ddl", id=task, search=f"{database}.v")
    api("decide_ddl", id=task, item=view["id"], checksum=view["checksum"], choice="skip")
    api("forget_assessment", id=task)
    assert api("read_assessment", id=task).count("CREATE TABLE") == 3

    assert api.refusal("start_task", id=task) == (409, "precheck-needed")
    assert not api.precheck(task)["allows_start"]
    assert api.refusal("start_task", id=task) == (409, "precheck-blocks")
    api("ignore_alert", id=task, check="table-keys", ignored=True)
    assert api("read_precheck", id=task)["allows_start"]
    api("start_task", id=task)
    assert api.wait_for_stream(task)["rows_copied"] == 100
    assert api.refusal("define_task", definition, id=task) == (409, "already-started")

    source.execute("ALTER TABLE items ADD note INT", "UPDATE items SET note = 7 WHERE id = 1", database=database)
    wait_for_rows(destination, f"SELECT note FROM {database}.items WHERE id = 1", [(7,)])
    api.wait("read_ddl_history", task, lambda page: "ADD note" in str(page["items"]))
    assert api("list_tables", id=task, search="item")["total"] == 1
    api("read_history", id=task)
    assert task in str(api("read_topology"))

    api("set_settings", id=task, group="retail", tags=["eu"], throttle={"copy_rows_per_second": 9000})
    assert api.items("list_resource_groups") == ["retail"]
    assert [it["id"] for it in api.items("list_tasks", tag="eu", state="running")] == [task]
    api("set_settings", id=task, group=None)
    assert [api("read_task_file", id=task).get(it) for it in ("group", "tags")] == [None, ["eu"]]
    assert "Changed the settings" in str(api.items("list_events", id=task))

    objects = [{"database": database, "tables": [{"name": "items"}, {"name": "keyless"}]}]
    assert "later" in str(api("precheck_objects", id=task, objects=objects)["changes"])
    api("set_objects", id=task, objects=objects, accepted=["table-keys"])
    api.wait("list_tables", task, lambda page: page["total"] == 2)
    api.wait_for_stream(task)

    api("pause_task", id=task)
    assert api("read_task", id=task)["state"] == "paused"
    wrong = {"url": source.url.replace(PASSWORD, SECRET)}
    assert api.refusal("reconnect_task", id=task, source=wrong) == (424, "access-denied")
    api("reconnect_task", id=task, source={"url": source.url.replace(f":{PASSWORD}", "")})
    destination.execute(f"DELETE FROM {database}.items WHERE id = 5")
    api("recopy_table", **table)
    api("resume_task", id=task)
    wait_for_rows(destination, f"SELECT COUNT(*) FROM {database}.items", [(100,)])
    api.wait_for_stream(task)

    destination.execute(f"ALTER TABLE {database}.items PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN (500))")
    source.execute("INSERT INTO items (id) VALUES (101), (900)", database=database)
    api.wait("read_task", task, lambda it: "id = 900" in str(it))
    api("skip_row", **table, key="id = 900")
    wait_for_rows(destination, f"SELECT id FROM {database}.items WHERE id > 100", [(101,)])
    api.wait("download_skipped_rows", task, lambda text: "id = 900" in text)

    clone = api("clone_task", id=task)["id"]
    api("test_connectivity", id=clone)
    assert api("delete_task", id=task) == {"left_behind": None}
    assert [it["name"] for it in api.items("list_tasks")] == ["shop (copy)"]
    assert untried(api, "sync") == set()


def test_verification_the_cutover_and_the_way_back(api, source, database):
    with scratch_folder() as folder, Server("mariadb", Path(folder, "destination"), BINLOG) as destination:
        task = api.start(api("create_task", task_file(source, destination, database))["id"])
        api.wait_for_stream(task)
        destination.execute(f"UPDATE {database}.items SET label = 'strayed' WHERE id = 4")
        api("start_verification", id=task)
        found = await_verification(api, task)
        assert (found["found"]["verdict"], "strayed" in str(found)) == ("different", True)
        assert "item 4" in api("download_repair_script", id=task)
        reader = api.with_token(api("make_credential", kind="token", name="look", role="read_only")["secret"])
        without_rows = reader("read_verification", id=task)
        assert (without_rows["differing_rows"], "strayed" in str(without_rows)) == (1, False)
        api("stop_verification", id=task)

        assert api.refusal("complete_cutover", id=task) == (409, "not-verified")
        api("begin_cutover", id=task)
        await_verification(api, task)
        # It only begins the last steps, whose outcome is read.
        api("complete_cutover", id=task)
        await_verification(api, task)
        refused = api("read_cutover", id=task)
        assert (refused["problem"]["code"], refused["state"]) == ("not-equal", "running")
        api("begin_cutover", id=task, repair=True)
        await_verification(api, task)
        assert api("read_cutover", id=task)["step"] == "verified"
        source.execute(f"UPDATE {database}.items SET label = 'late' WHERE id < 4")
        api("complete_cutover", id=task)
        api.wait_for_state(task, "finished")
        report = api("read_cutover_report", id=task)
        assert report["task"] in api.ask("read_cutover_text", id=task).text
        assert destination.execute(f"SELECT label FROM {database}.items WHERE id IN (3, 4)") == [("late",), ("item 4",)]

        destination.execute(f"INSERT INTO {database}.items (label) VALUES ('from the new home')")
        reverse = api.start(api("create_reverse_task", id=task)["id"])
        wait_until_equal(destination, source, database)
        api("delete_task", id=reverse)
    assert untried(api, "cutover") == set()


def test_a_scheduled_migration(api, clock, source, destination, database):
    daily = {"every": "day", "at": "02:00", "time_zone": "UTC"}
    assert api("preview_schedule", daily)["next_runs"][0].startswith("2032-01-31 02:00")
    file = task_file(source, destination, database, schedule=daily, method={"type": "new_database"})
    task = api.start(api("create_task", file)["id"])
    api.wait_for_state(task, "scheduled")
    api("run_now", id=task)
    await_runs(api, task, "succeeded")
    assert api.refusal("set_schedule", id=task, schedule=None) == (422, "invalid-settings", "schedule")
    api("set_schedule", id=task, schedule=daily | {"at": "01:00"}, keep=1)
    api.wait_for_state(task, "scheduled")
    clock.set("2032-01-31T01:00Z")
    await_runs(api, task, "succeeded", "succeeded")
    wait_for_rows(destination, f"SHOW DATABASES LIKE '{database}%'", [(f"{database}_20320131_01_00_00",)])
    assert untried(api, "schedule") == set()


def test_a_job_with_dirty_rows(api, source, destination, database):
    destination.execute(
        f"CREATE DATABASE {database}",
        f"CREATE TABLE {database}.items (id INT PRIMARY KEY, label VARCHAR(40))",
        f"INSERT INTO {database}.items VALUES (2, 'taken')",
    )
    for name, server in [("shop", source), ("dw", destination)]:
        api("save_connection", name=name, url=f"{server.url}/{database}")
    assert api.refusal("create_job", name="load", script="{")[0] == 422
    assert api.items("list_tasks") == []
    task = api("create_job", name="load", script=job_script(where="id <= ${most}"), parameters=["most=10"])["id"]
    preview = api("preview_api_calls", id=task)
    assert api.send("POST", preview["rest_path"], preview["rest_body"].encode()).status == 201
    await_runs(api, api.start(task), "succeeded")
    assert api("download_dirty_rows", id=task, run=1).endswith(",2,item 2\n")
    assert api.refusal("download_dirty_rows", id=task, run=9) == (404, "no-such-run")

    api("set_job", id=task, script=job_script(where="id > ${least}"), parameters=["least=10"])
    assert api("preview_job", id=task) == {"parameters": {"least": "10"}, "notices": [], "mistake": None}
    api("run_now", id=task)
    await_runs(api, task, "succeeded", "succeeded")
    assert destination.execute(f"SELECT COUNT(*) FROM {database}.items") == [(100,)]
    assert untried(api, "job") == set()


def test_a_tracking_task(api, source, database):
    port, moved = unused_port(), unused_port()
    subscription = {"topic": "shop", "listen": f"127.0.0.1:{port}", "format": "json"}
    groups = [{"id": "g1", "user": "app", "password": f"{SECRET}-1"}]
    task = api("create_task", tracking_file(source, database, **subscription, groups=groups))["id"]
    api("define_task", api("read_task_file", id=task), id=task)
    api.wait("read_topic", api.start(task), lambda it: it["range"])
    source.execute(f"INSERT INTO {database}.items VALUES (101, 'fresh')")
    api.wait("download_records", task, lambda page: "fresh" in str(page["items"]))

    api("add_group", id=task, group="g2", user="app", password=f"{SECRET}-2")
    api("set_group_password", id=task, group="g2", password=f"{SECRET}-3")
    api("reset_group", id=task, group="g2", time="2001-01-01T00:00:00Z")
    renamed = subscription | {"topic": "other"}
    assert api.refusal("set_subscription", renamed, id=task) == (422, "invalid-settings", "topic")
    api("finish_task", id=task)
    api.wait_for_state(task, "finished")
    api("set_subscription", subscription | {"listen": f"127.0.0.1:{moved}"}, id=task)
    for group, password in [("g1", f"{SECRET}-1"), ("g2", f"{SECRET}-3")]:
        with Wire(moved, "shop") as wire:
            assert wire.sign_in(f"app-{group}", password) == 0
    api("delete_group", id=task, group="g1")
    assert api.refusal("delete_group", id=task, group="g1") == (404, "no-such-group")
    assert len(api("read_topic", id=task)["groups"]) == 1
    assert untried(api, "tracking") == set()


@pytest.mark.simulator_only
def test_the_mapping_of_an_oracle_source(api, oracle, destination):
    oracle.execute(
        "CREATE TABLE staff (id NUMBER(9) PRIMARY KEY, pay NUMBER(10, 4))", "CREATE SYNONYM people FOR staff"
    )
    task = api("create_task", task_file(oracle, destination, oracle.schema))["id"]
    assert "decimal(10,4)" in str(api.items("list_mapped_tables", id=task)).lower()
    assert "PEOPLE" in str(api.items("list_left_behind", id=task))
    api.wait_for_stream(api.start(task))
    types = [{"database": oracle.schema, "table": "STAFF", "column": "PAY", "type": "DECIMAL(12,4)"}]
    assert api.refusal("set_overrides", id=task, column_types=types) == (409, "not-stopped")
    api("pause_task", id=task)
    api("set_overrides", id=task, column_types=types)
    assert "decimal(12,4)" in str(api.items("list_mapped_tables", id=task)).lower()
    assert untried(api, "oracle") == set()


def test_connections_and_contacts(api, source, destination):
    wrong = source.url.replace(PASSWORD, SECRET)
    assert api.refusal("save_connection", name="shop", url=wrong) == (424, "access-denied")
    saved = api("save_connection", name="shop", url=source.url)
    api("update_connection", connection=saved["id"], name="east", url=saved["url"])
    api("test_connection", connection=saved["id"])
    task = api("create_task", task_file(destination, destination, "any"))["id"]
    api("reconnect_task", id=task, source={"connection": "east"})
    api("test_connectivity", id=task)
    assert [(it["name"], it["tasks"][0]["id"]) for it in api.items("list_connections")] == [("east", task)]
    west = api("save_task_connection", id=task, name="west", end="destination")
    assert f":{destination.port}" in west["url"]
    api("test_connection", connection=west["id"])
    api("delete_connection", connection=saved["id"])
    assert api.refusal("test_connection", connection=saved["id"]) == (404, "no-such-connection")

    with serving(Webhooks()) as hooks:
        api("try_contact", name="unsaved", type="webhook", url=hooks.url("unsaved"))
        assert len(hooks.received["unsaved"]) == 1
        api("add_contact", name="on call/1", type="webhook", url=hooks.url("plain"))
        api("change_contact", {"type": "webhook"}, name="on call/1")
        api("test_contact", name="on call/1")
        assert len(hooks.received["plain"]) == 1
        hooks.statuses["plain"].append(404)
        assert api.refusal("test_contact", name="on call/1") == (424, "alert-undelivered")
    assert api("list_contacts")["total"] == 1
    api("set_settings", id=task, alerts={"contacts": ["on call/1"]})
    assert api.refusal("delete_contact", name="on call/1") == (409, "contact-in-use")
    api("delete_task", id=task)
    api("delete_contact", name="on call/1")
    assert untried(api, "connections") == set()


def test_users_tokens_and_their_trail(api, console):
    api("add_user", name="kim", role="read_only", password=f"{SECRET}-one")
    api("set_user_role", name="kim", role="admin")
    api("reset_user_password", name="kim", password=f"{SECRET}-two")
    console.call("sign_in", name="kim", password=f"{SECRET}-two")
    api("delete_user", name="kim")
    assert [it["name"] for it in api.items("list_users")] == ["admin"]
    assert api.refusal("delete_user", name="admin") == (409, "last-admin")

    key = api("make_credential", kind="access_key", name="sdk", role="admin")
    assert key["secret"] not in str(api.items("list_credentials"))
    assert api.with_token(key["secret"]).refusal("list_tasks") == (401, "signed-out")
    api("revoke_credential", credential=key["id"])
    scraper = api.with_token(api("make_metrics_token")["token"])
    assert (scraper.send("GET", "/metrics").status, scraper.refusal("list_tasks")) == (200, (401, "signed-out"))
    api("revoke_metrics_token")
    assert scraper.send("GET", "/metrics").status == 401

    trail = api.items("read_audit")
    assert [(it["action"], it["detail"]) for it in reversed(trail) if it["user"] == "[tests]"] == [
        ("Added a read-only user", "kim"),
        ("Made a user an admin", "kim"),
        ("Reset a password", "kim"),
        ("Deleted a user", "kim"),
        ("Deleted a user", "admin"),
        ("Made an access key", "sdk"),
        ("Revoked a token or key", "sdk"),
        ("Made a metrics token", ""),
        ("Revoked the metrics token", ""),
    ]
    assert [it for it in (key["secret"], scraper.token, api.token) if it in str(trail)] == []
    assert untried(api, "access") == set()


def test_a_history_from_a_backup_does_not_make_a_run_seem_done(api, console, clock, source, destination, database):
    fields = {"schedule": {"every": "day", "at": "02:00", "time_zone": "UTC"}, "method": {"type": "same_database"}}
    fields["method"]["swap"] = True
    task = api.start(api("create_task", task_file(source, destination, database) | fields)["id"])
    api.wait_for_state(task, "scheduled")
    [history] = console.data_dir.glob("tasks/*/runs.json")
    backup = history.read_bytes()
    for rows in (101, 102):
        source.execute(f"INSERT INTO {database}.items VALUES ({rows}, 'new')")
        api("run_now", id=task)
        await_runs(api, task, "succeeded")
        assert destination.execute(f"SELECT COUNT(*) FROM {database}.items") == [(rows,)]
        console.stop()
        history.write_bytes(backup)
        clock.set("2032-01-30T13:00Z")
        console.start()
