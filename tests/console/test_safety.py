import http.client
import json

import pytest
from playwright.sync_api import expect

from devtools.console import Refused, connection_form
from devtools.servers import PASSWORD
from tests.console import steps


def request(console, method, path, headers=None, body=None):
    connection = http.client.HTTPConnection("127.0.0.1", console.port)
    connection.request(method, path, body, {"Content-Type": "application/json", **(headers or {})})
    reply = connection.getresponse()
    return reply.status, reply.headers, reply.read().decode()


def test_a_password_is_in_no_page_reply_log_or_file(console, source, destination, database):
    console.call("save_connection", name="shop", form=connection_form(source))
    draft = steps.draft(console, source, destination, database)
    steps.precheck(console, draft)
    task = steps.streaming_task(console, source, destination, database)
    console.call("command_task", id=task, command="pause")

    pages = ["/", "/connections", f"/tasks/{task}", f"/tasks/{task}/connections"]
    pages += [f"/tasks/{draft}/setup/{step}" for step in ("connections", "objects", "settings", "precheck", "review")]
    for path in pages:
        status, _, html = request(console, "GET", path, {"Accept": "text/html"})
        assert (status, str(source.port) in html, PASSWORD in html) == (200, True, False), path
    replies = [console.call(name) for name in ("list_tasks", "list_connections")]
    replies += [console.call("read_setup", id=task), steps.summary(console, task)]
    assert PASSWORD not in json.dumps(replies)
    files = [console.log, *(path for path in console.data_dir.rglob("*") if path.is_file())]
    assert console.data_dir / "penstock.db" in files
    assert [path for path in files if PASSWORD.encode() in path.read_bytes()] == []
    assert (console.data_dir / "secret.key").stat().st_mode & 0o777 == 0o600


def test_a_stored_password_serves_only_its_own_account(console, source, destination):
    # Both servers accept the same password, so a reuse would succeed.
    console.call("save_connection", name="shop", form=connection_form(source))
    [saved] = console.call("list_connections")
    moved = json.loads(json.dumps(saved["form"]).replace(str(source.port), str(destination.port)))
    with pytest.raises(Refused, match="Enter the password again"):
        console.call("save_connection", name="moved", form=moved)

    task = console.call("create_draft")
    console.call(
        "save_draft", id=task, part={"connections": {"name": "n", "source": saved["form"], "destination": moved}}
    )
    with pytest.raises(Refused, match=r"destination\.password"):
        console.call("test_connectivity", id=task)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "rebound.example", "Origin": "http://rebound.example", "Sec-Fetch-Site": "same-origin"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_strangers_are_refused(console, headers):
    assert request(console, "POST", "/console/create_draft", headers, "{}")[0] == 403
    assert console.call("list_tasks") == []


def test_another_site_may_link_to_a_page_but_not_embed_it(console):
    status, headers, _ = request(console, "GET", "/", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})
    assert status == 200
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    assert request(console, "GET", "/", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"})[0] == 403
    assert request(console, "GET", "/", {"Host": "rebound.example", "Sec-Fetch-Dest": "document"})[0] == 403
    assert request(console, "GET", "/", {"Host": "localhost:8080"})[0] == 200


def test_bad_requests_are_refused_and_the_server_goes_on(console):
    assert request(console, "POST", "/console/save_draft", {"Content-Length": str(9 << 20)})[0] == 413
    assert request(console, "POST", "/console/save_draft", body="{")[0] >= 400
    for path in ("/nothing", "/tasks/nothing", "/tasks/%FF%00/setup/review"):
        status, _, html = request(console, "GET", path, {"Accept": "text/html"})
        assert (status, "Not found" in html) == (404, True), path
    assert console.call("list_tasks") == []


def test_a_page_says_when_the_server_is_gone_and_recovers(browser, console):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(console.url)
        expect(steps.button(page, "New task")).to_be_enabled()
        console.kill()
        expect(page.get_by_role("alert")).to_contain_text("did not answer")
        console.start()
        expect(page.get_by_role("alert")).to_have_count(0)
