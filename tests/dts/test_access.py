"""Keys, signatures and passwords."""

import json
import urllib.error
import urllib.request

import pytest

from devtools.servers import PASSWORD
from tests.dts.support import KEY_SECRET, LEGACY, Dts, rest

both_signatures = pytest.mark.parametrize("signature", [None, LEGACY], ids=["acs3", "legacy"])


class Unsent(Exception):
    pass


def signed(dts, action, **parameters):
    """The request that the SDK would send."""
    requests = []

    def keep(_, request, **__):
        requests.append(request)
        raise Unsent

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("requests.Session.send", keep)
        with pytest.raises(Exception, match=r"Unsent|^$"):
            dts(action, **parameters)
    (request,) = requests
    return request


def send(console, request, old="", new=""):
    """The status and the code, after `old` has become `new` wherever it stands."""
    assert request.url.startswith(f"{console.url}/")
    body = request.body.decode() if isinstance(request.body, bytes) else request.body or ""
    headers = {name: it.replace(old, new) for name, it in request.headers.items() if name.lower() != "content-length"}
    assert old in f"{request.url} {body} {request.headers}"
    url = console.url + request.url.removeprefix(console.url).replace(old, new)
    try:
        with console.http.open(urllib.request.Request(url, body.replace(old, new).encode(), headers)) as reply:
            return reply.status, None
    except urllib.error.HTTPError as error:
        with error:
            answer = json.load(error)
        assert answer.keys() == {"RequestId", "HostId", "Code", "Message"}
        return error.code, answer["Code"]


def count_tasks(console):
    return rest(console, "GET", "/tasks")["total"]


@both_signatures
def test_only_a_valid_key_is_let_in(console, signature):
    def refusal(*key):
        refused = Dts(console, *key, signature).refusal("CreateDtsInstance", Type="SYNC")
        return refused.status, refused.code

    def make_key(role):
        made = rest(console, "POST", "/credentials", {"kind": "access_key", "name": role, "role": role})
        return made["id"], made["secret"]

    admin, reader = make_key("admin"), make_key("read_only")
    job = Dts(console, *admin, signature)("CreateDtsInstance", Type="SYNC")["JobId"]
    assert refusal(admin[0], reader[1]) == (400, "SignatureDoesNotMatch")
    assert refusal("unknown", admin[1]) == (404, "InvalidAccessKeyId.NotFound")

    reading = Dts(console, *reader, signature)
    assert reading.detail(job)["Status"] == reading.listed(job)["Status"] == "NotConfigured"
    assert reading("DescribePreCheckStatus", DtsJobId=job, JobCode="01")["State"] == "NotStarted"
    assert refusal(*reader) == (403, "Forbidden.RAM")
    changes = "ConfigureDtsJob ConfigureSubscription StartDtsJob SuspendDtsJob StopDtsJob DeleteDtsJob ModifyDtsJob"
    changes += " ModifyDynamicConfig SkipPreCheck CreateConsumerChannel ModifyConsumerChannel DeleteConsumerChannel"
    assert {reading.refusal(action, DtsJobId=job).code for action in changes.split()} == {"Forbidden.RAM"}

    rest(console, "DELETE", f"/credentials/{admin[0]}")
    assert refusal(*admin) == (404, "InvalidAccessKeyId.NotFound")
    assert count_tasks(console) == 1


@both_signatures
def test_a_request_counts_once_and_only_as_it_was_signed(console, shop, signature, monkeypatch):
    dts = Dts(console, signature=signature)
    request = signed(dts, "ConfigureDtsJob", **shop.job(DtsJobName="genuine"))
    assert "genuine" in request.url
    assert "autoStart" not in request.url
    for change in (("genuine", "altered"), ("autoStart", "autoBegin"), ("ConfigureDtsJob", "DeleteDtsJob")):
        assert send(console, request, *change) == (400, "SignatureDoesNotMatch")
    assert send(console, request, "Signature=", "Unsigned=") == (400, "IncompleteSignature")
    if signature is None:
        assert send(console, request, ";host;", ";host;host;") == (400, "IncompleteSignature")
    assert send(console, request) == (200, None)
    assert send(console, request) == (400, "SignatureNonceUsed")
    console.kill()
    console.start()
    assert send(console, request) == (400, "SignatureNonceUsed")

    for time in ("2020-01-01T00:00:00Z", "2999-01-01T00:00:00Z"):
        monkeypatch.setattr("alibabacloud_tea_openapi.utils.Utils.get_timestamp", lambda time=time: time)
        assert send(console, signed(dts, "CreateDtsInstance", Type="SYNC")) == (400, "InvalidTimeStamp.Expired")
    assert count_tasks(console) == 1


@pytest.mark.parametrize("environment", [{"RUST_LOG": "trace"}], ids=["trace"])
def test_no_password_is_shown_or_kept_in_clear(console, dts, shop, monkeypatch):
    import requests

    answers, really_send = [], requests.Session.send

    def send_and_note(*arguments, **options):
        answer = really_send(*arguments, **options)
        answers.append(answer.content)
        return answer

    monkeypatch.setattr(requests.Session, "send", send_and_note)
    wrong, of_channel = "Wrong-5-password", "Channel-6-password"
    key = rest(console, "POST", "/credentials", {"kind": "access_key", "name": "deploy", "role": "admin"})
    legacy = Dts(console, key["id"], key["secret"], LEGACY)
    job = legacy.configure(shop.job(JobType="MIGRATION", DataSynchronization=False))
    dts("StartDtsJob", DtsJobId=job)
    dts.await_status(job, "Finished")
    failing = dts.configure(shop.job(SourceEndpointPassword=wrong, Reserve=None))
    dts.await_status(failing, "PrecheckFailed")
    dts("DescribePreCheckStatus", DtsJobId=failing, JobCode="01")
    dts("DescribeDtsJobs", JobType="SYNC")
    subscription = dts("ConfigureSubscription", **shop.subscription())["DtsJobId"]
    account = {"ConsumerGroupName": "g", "ConsumerGroupUserName": "reader", "ConsumerGroupPassword": of_channel}
    dts("CreateConsumerChannel", DtsJobId=subscription, **account)
    dts("DescribeConsumerChannel", DtsJobId=subscription)
    dts.refusal("ConfigureDtsJob", **shop.job(SrcClientPassword=wrong))
    dts.refusal("ConfigureDtsJob", **shop.job(SourceEndpointPort="none"))
    for signature in (None, LEGACY):
        Dts(console, secret=wrong, signature=signature).refusal("ConfigureDtsJob", **shop.job())

    trail = json.dumps(rest(console, "GET", "/audit"))
    assert "[deploy]" in trail
    preview = json.dumps(rest(console, "GET", f"/tasks/{job}/api-preview"))
    console.kill()
    assert "DEBUG" in console.log.read_text()
    places = {path.name: path.read_bytes() for path in (console.log, *console.data_dir.rglob("*")) if path.is_file()}
    places |= {"answers": b"".join(answers), "audit trail": trail.encode(), "preview": preview.encode()}
    secrets = (PASSWORD, wrong, of_channel, KEY_SECRET, key["secret"])
    assert [(place, it) for place, data in places.items() for it in secrets if it.encode() in data] == []
