import contextlib

import pytest

from tests.engine.test_tls import certificates
from tests.support.contacts import SECRET, MailServer, Webhooks, server_tls, serving
from tests.support.task import Task

__all__ = ["certificates"]

NAME = "<!channel> 订单 & co"


@pytest.fixture
def hooks():
    with serving(Webhooks()) as hooks:
        yield hooks


@pytest.fixture
def task(penstock, tmp_path, source, destination, database):
    task = Task(penstock, tmp_path, source, destination, f"{database}_run")
    yield task
    task.kill()


def test_a_run_tells_every_contact_of_each_trouble_once_and_of_its_end(task, hooks, monkeypatch):
    task.at_source("CREATE TABLE notes (id INT PRIMARY KEY, body TEXT)", "CREATE TABLE keyless (n INT)")
    task.at_source("INSERT INTO keyless VALUES (1)")
    monkeypatch.setenv("SIGNING_SECRET", SECRET)
    monkeypatch.setenv("SLACK_URL", hooks.url("slack"))
    hooks.statuses["plain"] = [503]
    with serving(MailServer()) as mail:
        contacts = [
            {"name": "plain", "type": "webhook", "url": hooks.url("plain")},
            {"name": "slack", "type": "slack", "url": "${SLACK_URL}"},
            {"name": "robot", "type": "dingtalk", "url": hooks.url("dingtalk"), "secret": "${SIGNING_SECRET}"},
            mail.contact(tls="none"),
        ]
        quick = {"contacts": contacts, "lag_seconds": None, "change_log_percent": None, "hold_seconds": 0}
        thresholds = {"lag_seconds": 1, "change_log_percent": 10}
        task.start(id=task.database, name=NAME, tuning={"change_log_mb": 16}, alerts=quick | thresholds)
        task.await_mark()
        with task.destination.connect(task.database) as blocker, blocker.cursor() as cursor:
            cursor.execute("LOCK TABLES notes WRITE")
            task.at_source("INSERT INTO notes SELECT seq, REPEAT('x', 10000) FROM seq_1_to_300")
            task.await_running(lambda: {("lag", "firing"), ("change_log", "firing")} <= {*hooks.alerts()}, "alerts")
        task.await_running(lambda: len(hooks.alerts()) == 4, "both recoveries")
        assert "HTTP status 503. It will be tried again." in task.log

        task.at_destination("DELETE FROM keyless")
        task.at_source("UPDATE keyless SET n = 2")
        assert task.await_exit() == 1
        assert hooks.alerts()[4:] == [("failure", "firing")]
        [failure] = hooks.received["plain"][-1]["alerts"]
        assert (failure["task"], failure["task_id"], "keyless" in failure["detail"]) == (NAME, task.database, True)
        assert "&lt;!channel&gt; 订单 &amp; co has failed" in hooks.received["slack"][-1]["text"]
        assert f"{NAME} has failed" in hooks.received["dingtalk"][-1]["text"]["content"]
        recipients, letter = mail.letters[-1]
        assert (recipients, letter["Subject"]) == (["a@a.test", "b@a.test"], f"Penstock: {NAME} has failed")
        assert failure["detail"].splitlines()[0] in letter.get_content()

        # As under a supervisor that starts it again and again.
        assert task.start(alerts=quick | {"hold_seconds": 3600}).await_exit() == 1
        assert len(hooks.alerts()) == 5
        task.at_destination("INSERT INTO keyless VALUES (1)")
        task.start(alerts=quick)
        task.await_running(lambda: hooks.alerts()[5:] == [("failure", "resolved")], "the recovery")
        task.stop()
    assert "hunter2" not in task.log


def test_the_test_command_says_who_was_reached_and_why_not_the_others(cli, task_file, hooks, certificates):
    tls, trusting = server_tls(certificates), {"ca_file": str(certificates / "ca.pem")}
    servers = Webhooks(tls), MailServer(tls), MailServer(tls, wrapped=True), MailServer()
    hooks.statuses["moved"] = [307]
    with contextlib.ExitStack() as stack:
        https, starttls, wrapped, bare = (stack.enter_context(serving(server)) for server in servers)
        outcomes = [
            ({"url": https.url("plain"), **trusting}, "SENT"),
            ({"url": https.url("plain")}, "certificate"),
            ({"url": https.url("plain"), "ca_file": "nothing.pem"}, "no such file"),
            ({"url": hooks.url("moved")}, "HTTP status 307"),
            ({"type": "dingtalk", "url": hooks.url("dingtalk"), "secret": "other"}, "310000: sign not match"),
            (starttls.contact(**trusting), "SENT"),
            (wrapped.contact(tls="tls", **trusting), "SENT"),
            (starttls.contact(ca_file=str(certificates / "stranger.pem")), "invalid peer certificate"),
            (starttls.contact(password="wrong", **trusting), "535"),
            (bare.contact(), "STARTTLS"),
        ]
        contacts = [contact | {"name": f"c{number}"} for number, (contact, _) in enumerate(outcomes)]
        result = cli("test-alerts", task_file(alerts={"contacts": contacts}))
    for line, (_, expected) in zip(result.stdout.splitlines(), outcomes, strict=True):
        assert expected in line
    assert (result.returncode, "hunter2" in result.stdout + result.stderr) == (1, False)
    assert (https.alerts(), hooks.received["elsewhere"]) == ([(None, "test")], [])
    assert [len(server.letters) for server in (starttls, wrapped, bare)] == [1, 1, 0]


@pytest.mark.parametrize(
    ("contact", "expected"),
    [
        ("ops", "alerts.contacts[0]: penstock-data holds no console's data"),
        ({"name": "a", "url": "${NOT_SET_ANYWHERE}"}, "NOT_SET_ANYWHERE is not set"),
        ({"name": "a", "url": "ftp://hunter2"}, "alerts.contacts[0].url"),
        ({"name": "a", "type": "pager"}, "unknown variant `pager`"),
    ],
)
def test_a_run_does_not_start_with_a_contact_that_it_could_not_alert(cli, task_file, contact, expected):
    result = cli("run", task_file(alerts={"contacts": [contact]}))
    assert (result.returncode, expected in result.stderr, "hunter2" in result.stderr) == (2, True, False), result.stderr
