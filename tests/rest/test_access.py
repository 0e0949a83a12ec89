"""Who may call what."""

import re
import subprocess

from tests.support.rest import ADMIN_PASSWORD, ROOT, SECRET, make_token

SIGNED_OUT, READ_ONLY = (401, "signed-out"), (403, "read-only")
ROWS = {"download_records", "download_skipped_rows", "download_dirty_rows", "download_repair_script"}


def call_blindly(api, operation):
    path = re.sub(r"\{\w+\}", "1", operation["path"].replace("{check}", "table-keys"))
    return api.send(operation["method"], path)


def test_nothing_answers_without_credentials(api):
    page = api.send("GET", f"{ROOT}/docs").text
    files = [*re.findall(r'"(/api/[^"]+)"', page), f"{ROOT}/openapi.json", f"{ROOT}/task.schema.json"]
    assert [api.send("GET", path).status for path in files] == [200] * 5
    for token in (None, "", "wrong", api.token[:-1]):
        stranger = api.with_token(token)
        for operation in api.operations.values():
            answer = call_blindly(stranger, operation)
            assert (api.problem(answer), answer.headers["WWW-Authenticate"]) == (SIGNED_OUT, "Bearer"), answer.url
        for path in [*files, f"{ROOT}/docs/ui", f"{ROOT}/nothing"]:
            assert api.problem(stranger.send("GET", path)) == SIGNED_OUT, path
    assert "/sign-in?next=" in api.with_token(None).send("GET", f"{ROOT}/docs").url


def test_a_read_only_token_changes_nothing_and_sees_no_rows(api, console):
    reader = api.with_token(make_token(console, "dashboard", "--read-only"))
    answers = {name: call_blindly(reader, operation) for name, operation in api.operations.items()}
    refused = {name for name, answer in answers.items() if answer.status == 403}
    changing = {name for name, it in api.operations.items() if it["method"] != "GET"} - {"preview_schedule"}
    assert refused == changing | ROWS
    assert refused == {name for name, it in api.operations.items() if "admin's token" in it["description"]}
    assert {api.problem(answers[name]) for name in refused} == {READ_ONLY}
    assert {it["outcome"] for it in api.items("read_audit") if it["user"] == "[dashboard]"} == {"denied"}


def test_a_token_opens_only_the_api(api):
    assert api.send("POST", "/console/list_tasks", {}).status == 401
    assert [api.send("GET", path).status for path in ("/metrics", "/console/read_task_file?id=1")] == [401, 401]
    assert "/sign-in" in api.send("GET", "/users").url


def test_a_session_will_do_but_not_from_another_site(api, console):
    console.call("sign_in", name="admin", password=ADMIN_PASSWORD)
    visitor = api.with_token(None)
    visitor.caller = console
    visitor("revoke_metrics_token")
    assert api.problem(visitor.send("DELETE", f"{ROOT}/metrics-token", Origin="http://other.test"))[0] == 403
    visitor.token = "wrong"
    assert visitor.refusal("list_tasks") == SIGNED_OUT


def test_a_token_follows_its_maker_and_ends_when_revoked(api, console):
    api("add_user", name="kim", role="admin", password=f"{SECRET}-one")
    console.call("sign_in", name="kim", password=f"{SECRET}-one")
    kims = api.with_token(console.call("make_credential", kind="token", name="deploy", role="admin")["secret"])
    made = [kims("make_credential", kind="token", name=name, role="admin") for name in ("child", "leaked")]
    child, leaked = (api.with_token(it["secret"]) for it in made)
    leaked("list_tasks")
    api("revoke_credential", credential=made[1]["id"])
    assert leaked.refusal("list_tasks") == SIGNED_OUT
    assert api.refusal("revoke_credential", credential=made[1]["id"]) == (404, "no-such-credential")

    console.kill()
    console.start()
    child("revoke_metrics_token")
    assert api.items("read_audit")[0]["user"] == "kim [child]"
    api("set_user_role", name="kim", role="read_only")
    assert [it.refusal("revoke_metrics_token") for it in (kims, child)] == [READ_ONLY] * 2
    child("list_tasks")
    api("delete_user", name="kim")
    assert [it.refusal("list_tasks") for it in (kims, child)] == [SIGNED_OUT] * 2
    assert [it["name"] for it in api.items("list_credentials")] == ["tests"]


def test_the_command_makes_no_data_directory_by_mistake(penstock, tmp_path):
    result = subprocess.run([penstock, "token", "ci", f"--data-dir={tmp_path}/typo"], capture_output=True, text=True)
    assert (result.returncode != 0, result.stdout, "typo" in result.stderr) == (True, "", True)
    assert list(tmp_path.iterdir()) == []
