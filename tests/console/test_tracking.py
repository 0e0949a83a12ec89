import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from devtools.console import Refused, connection_form
from devtools.servers import PASSWORD as SOURCE_PASSWORD
from devtools.servers import unused_port
from tests.console import steps
from tests.console.accessibility import assert_accessible
from tests.console.steps import button, confirm, expect_status, region
from tests.support.clock import Clock
from tests.support.kafka_wire import EARLIEST, LATEST, Wire
from tests.support.waiting import wait_for

PASSWORD = "Sluice-7-pw"
SASL_AUTHENTICATION_FAILED, TOPIC_AUTHORIZATION_FAILED, OFFSET_OUT_OF_RANGE = 58, 29, 1


@pytest.fixture
def clock(tmp_path):
    return Clock(tmp_path, "2020-01-01T00:00Z")


def sign_in(port, topic, group="g1", password=PASSWORD):
    wire = Wire(port, topic)
    assert wire.sign_in(f"app-{group}", password) == 0
    return wire


def draft(console, source, database, topic, port):
    task = console.call("create_draft")
    for part in (
        {"kind": "tracking"},
        {"connections": {"name": topic, "source": connection_form(source)}},
        {"objects": {"phases": ["incremental"], "selection": [{"database": database}]}},
        {"subscription": {"topic": topic, "listen": f"127.0.0.1:{port}", "format": "json"}},
    ):
        console.call("save_draft", id=task, part=part)
    return task


def start(console, *arguments):
    task = steps.start(console, draft(console, *arguments))
    wait_for(lambda: console.call("read_topic", id=task)["range"], "the first heartbeat")
    return task


def run_snippet(page, client, *interpreter):
    """Returns its first lines, up to the row that the test has inserted."""
    page.get_by_label("Client").select_option(label=client)
    code = region(page, "Connect a consumer").locator("pre")
    expect(code).to_contain_text("kcat -b" if client == "kcat" else "KafkaConsumer")
    command = [*interpreter, ("exec " if client == "kcat" else "") + code.inner_text()]
    with subprocess.Popen(command, env=os.environ | {"PASSWORD": PASSWORD}, stdout=subprocess.PIPE, text=True) as it:
        try:
            return next(line for line in it.stdout if "fresh" in line)
        finally:
            it.kill()


def test_the_wizard_makes_a_topic_that_its_snippets_read(page, console, source, database):
    port = unused_port()
    page.goto("/")
    button(page, "New task").click()
    page.get_by_role("group", name="Kind of task").get_by_role("button", name="Change tracking").click()
    expect(region(page, "Destination")).to_contain_text("Kafka client")
    steps.fill_connection(region(page, "Source"), source)
    button(page, "Test connectivity and proceed").click()
    steps.pick_database(page, database)
    expect(button(page, "Batch edit")).to_be_hidden()
    button(page, "Next: Subscription").click()
    page.get_by_label("Listen on").fill(f"127.0.0.1:{port}")
    page.get_by_label("JSON").check()
    page.get_by_label("Topic").fill("the shop")
    button(page, "Next: Advanced settings").click()
    expect(page.get_by_label("Topic")).to_have_attribute("aria-invalid", "true")
    page.get_by_label("Topic").fill("shop")
    assert_accessible(page)
    for label in ("Next: Advanced settings", "Next: Precheck", "Next: Review", "Start task"):
        button(page, label).click()

    expect_status(page, "Running")
    for group in ("g1", "g2"):
        button(page, "New group").click()
        for label, text in {"Group id": group, "User": "app", "Password": PASSWORD}.items():
            page.get_by_role("dialog").get_by_label(label, exact=True).fill(text)
        confirm(page, "Add group")
    expect(page.get_by_role("group", name="Oldest record")).to_contain_text("Offset 0")
    source.execute(f"INSERT INTO {database}.items VALUES (101, '<b>fresh</b>')")
    expect(region(page, "Latest records").get_by_role("row", name="INSERT")).to_contain_text('"label":"<b>fresh</b>"')
    assert_accessible(page)
    page.get_by_label("As group").select_option(label="g2")
    offset, _, value = run_snippet(page, "kcat", "sh", "-c").split(" ", 2)
    assert json.loads(value)["after"] == {"id": 101, "label": "<b>fresh</b>"}
    page.get_by_label("As group").select_option(label="g1")
    assert run_snippet(page, "Python", sys.executable, "-c").startswith(f"{offset} ")

    button(page, "Finish").click()
    confirm(page, "Finish task")
    expect_status(page, "Finished")
    row = region(page, "Consumer groups").get_by_role("row", name="app-g1")
    with sign_in(port, "shop") as wire:
        end = wire.seek(LATEST)[1]
        button(row, "Reset position").click()
        button(page.get_by_role("dialog"), "Reset position").click()
        expect(page.get_by_role("dialog")).to_contain_text("consumers are connected")
    expect(row.get_by_role("cell").nth(2)).to_have_text("0")
    confirm(page, "Reset position")
    expect(row.get_by_role("cell").nth(5)).to_have_text(str(end - int(offset) + 1))
    with sign_in(port, "shop") as wire:
        begin = wire.fetch(int(offset) - 1)[1][0]
        assert wire.committed("g1") == (0, (begin.offset, str(begin.timestamp // 1000)))
        button(row, "Change password").click()
        page.get_by_role("dialog").get_by_label("Password").fill("another")
        confirm(page, "Change password")
        with pytest.raises(ConnectionError):
            wire.seek(LATEST)
    sign_in(port, "shop", password="another").socket.close()
    button(row, "Delete group").click()
    confirm(page, "Delete group")
    with Wire(port, "shop") as wire:
        assert wire.sign_in("app-g1", "another") == SASL_AUTHENTICATION_FAILED

    moved = unused_port()
    page.get_by_role("link", name="Edit subscription").click()
    page.get_by_label("Listen on").fill(f"127.0.0.1:{moved}")
    button(page, "Save").click()
    expect(region(page, "Connect a consumer")).to_contain_text(f"127.0.0.1:{moved}")
    with sign_in(moved, "shop", "g2") as wire:
        assert wire.seek(LATEST)[1] == end
    stored = b"".join(file.read_bytes() for file in console.data_dir.rglob("*") if file.is_file())
    assert not re.search(f"{PASSWORD}|{SOURCE_PASSWORD}".encode(), stored + console.log.read_bytes())


def test_tasks_share_a_port_and_a_finished_one_serves_until_retention_ends(console, clock, source, database):
    port = unused_port()
    first, second = (start(console, source, database, topic, port) for topic in ("one", "two"))
    twin = draft(console, source, database, "one", port)
    assert "Another task has the topic one" in steps.precheck(console, twin)["listener"]["found"]
    for task, group in [(first, "g1"), (second, "g2")]:
        console.call("add_group", id=task, group=group, user="app", password=PASSWORD)
    with pytest.raises(Refused, match="wrong-kind"):
        console.call("begin_cutover", id=first, repair=False)
    with sign_in(port, "two") as stranger, sign_in(port, "one") as wire:
        assert stranger.fetch(0)[0] == TOPIC_AUTHORIZATION_FAILED
        assert wire.commit("g1", 0, "kept") == 0
    source.execute(f"DELETE FROM {database}.items WHERE id = 7")
    console.call("command_task", id=first, command="finish")
    wait_for(lambda: steps.summary(console, first)["state"] == "finished", "the finish")

    console.kill()
    console.start()
    with sign_in(port, "one") as wire:
        assert wire.committed("g1") == (0, (0, "kept"))
        assert [json.loads(it.key) for it in wire.fetch(0)[1] if it.key] == [{"id": 7}]
        end = wire.seek(LATEST)[1]
        clock.set("2090-01-01T00:00Z")
        wait_for(lambda: len(list(console.data_dir.glob(f"tasks/{first}*/feed/*.log"))) == 2, "the segment to close")
        clock.set("2090-01-07T00:00Z")
        wait_for(lambda: "g1 is about to fall out" in console.log.read_text(), "the warning")
        assert steps.summary(console, first)["groups_behind"] == ["g1"]
        assert wire.fetch(0)[0] == 0
        clock.set("2090-01-08T00:00Z")
        wait_for(lambda: wire.seek(EARLIEST)[1] == end, "retention")
        assert wire.fetch(0)[0] == OFFSET_OUT_OF_RANGE
        assert console.call("read_topic", id=first)["groups"][0]["standing"] == "out_of_range"

    assert console.call("delete_task", id=first) is None
    with sign_in(port, "two", "g2") as wire:
        assert wire.seek(LATEST)[1] > 0
    assert console.call("delete_task", id=second) is None
    with pytest.raises(ConnectionRefusedError):
        Wire(port, "two")
    assert list((console.data_dir / "tasks").iterdir()) == []


def test_a_task_whose_records_are_gone_does_not_begin_again(console, source, database):
    task = start(console, source, database, "shop", unused_port())
    console.stop()
    shutil.rmtree(console.data_dir / "tasks")
    console.start()

    def problem():
        return console.call("read_task", id=task, query={"search": "", "page": 0})["summary"]["problem"]

    wait_for(problem, "the failure")
    assert problem()["code"] == "records-lost"
