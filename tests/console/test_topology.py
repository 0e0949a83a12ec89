import re
import time

import pytest
from playwright.sync_api import expect

from devtools.console import Refused
from devtools.servers import Server
from tests.console import steps
from tests.console.accessibility import assert_accessible
from tests.console.imports import imported, streaming
from tests.support.waiting import wait_for

HOSTILE = "<img src=x onerror=alert(1)>'; --"


def test_the_precheck_finds_clashes_and_cycles(console, source, destination, database):
    late = imported(console, source, destination, database, "late")
    steps.clear(console, late)
    first = streaming(console, source, destination, database, "first")
    with pytest.raises(Refused, match="precheck-blocks"):
        console.call("command_task", id=late, command="start")
    clash = console.call("read_setup", id=late)["precheck"]["findings"][-1]
    assert clash["details"] == [f"{database}.items is also written by first, and neither merges it."]

    back = imported(console, destination, source, database, "back")
    cycle = steps.precheck(console, back)["topology"]
    here, there = (f"{database}.* on 127.0.0.1:{server.port}" for server in (destination, source))
    assert (cycle["outcome"], cycle["details"]) == ("failed", [f"{here} → {there} (by back) → {here} (by first)"])
    console.call("delete_task", id=first)
    assert steps.precheck(console, back)["topology"]["outcome"] == "passed"


def test_a_fan_is_drawn_and_shares_its_shortest_retry_time(page, console, source, destination, database, tmp_path):
    with Server("mariadb", tmp_path / "second") as second:
        patient = streaming(console, source, second, database, "patient")
        hasty = streaming(console, source, destination, database, HOSTILE, retry={"connection_minutes": 30})
        page.goto("/topology")
        expect(page.get_by_role("heading", level=2)).to_have_text("One-to-many 2 tasks")
        expect(page.locator(".graph .server")).to_have_count(3)
        expect(page.get_by_role("row", name="patient")).to_contain_text(re.compile(f"30 min.*{re.escape(HOSTILE)}"))
        expect(page.locator("main img")).to_have_count(0)
        assert_accessible(page)
    source.execute("DELETE FROM items", database=database)
    retry = wait_for(lambda: steps.summary(console, patient)["retry"], "the outage")
    assert retry["gives_up_at_ms"] / 1000 <= time.time() + 30 * 60

    page.get_by_role("link", name="patient").click()
    expect(steps.region(page, "Overview")).to_contain_text("retried for 30 min")
    console.call("command_task", id=hasty, command="pause")
    expect(steps.region(page, "Overview")).not_to_contain_text("retried for")
