"""A setting is honoured or refused by name, and the wizard's preview says the same in reverse."""

import contextlib
import json

import pytest

from devtools.servers import PASSWORD, unused_port
from tests.dts.support import PHASES, WAITS, Refusal, rest, task_file

INVALID, MISSING, UNSUPPORTED = "InvalidParameter", "MissingParameter", "UnsupportedParameter"


def refused_settings(shop):
    """The code, what the message names, and the parameters."""
    plain = [
        (MISSING, "DtsJobName", None),
        (MISSING, "DataInitialization", None),
        (MISSING, "SourceEndpointIP", None),
        (INVALID, "SourceEndpointPort", "70000"),
        (INVALID, "SourceEndpointEngineName", "PostgreSQL"),
        (INVALID, "DbList", "{"),
        (INVALID, "DbList", "{}"),
        (INVALID, "Reserve", "[]"),
        (INVALID, "DtsBisLabel", "staging"),
        (UNSUPPORTED, "JobType", "CHECK"),
        (UNSUPPORTED, "SynchronizationDirection", "Reverse"),
        (UNSUPPORTED, "DisasterRecoveryJob", True),
        (UNSUPPORTED, "FileOssUrl", "objects.json"),
        (UNSUPPORTED, "SrcCaCertificateOssUrl", "ca.pem"),
        (UNSUPPORTED, "DataCheckConfigure", {"fullDataCheck": True}),
        (INVALID, "DedicatedClusterId", "cluster-1"),
    ]
    for code, name, value in plain:
        yield code, name, {name: value}
    yield INVALID, "DestinationEndpoint", {"DestinationEndpointEngineName": "ORACLE"}
    yield UNSUPPORTED, "SourceEndpointInstanceID", {"SourceEndpointIP": None, "SourceEndpointInstanceID": "rm-1"}
    yield INVALID, "Checkpoint", {PHASES[0]: False, PHASES[1]: False, "Checkpoint": "1700000000000"}
    yield MISSING, "DelayPhone", {"DelayNotice": True}
    yield INVALID, "ErrorPhone", {"ErrorNotice": True, "ErrorPhone": "nobody"}
    in_reserve = [
        (UNSUPPORTED, "destKafkaPartitionKey", "none"),
        (UNSUPPORTED, "conflict", "ignore"),
        (UNSUPPORTED, "privilegeMigration", True),
        (UNSUPPORTED, "dbListCaseChangeMode", "dest_lower"),
        (INVALID, "targetTableMode", "1"),
        (INVALID, "maxRetryTime", "soon"),
        (INVALID, "maxRetryTime", 60),
        (INVALID, "dts.datamove.source.bps.max", 1000),
        (INVALID, "etlOperatorSetting", "e_set("),
    ]
    for code, name, value in in_reserve:
        yield code, name, {"Reserve": WAITS | {name: value}}
    yield UNSUPPORTED, f"DbList.{shop.name}.View", {"DbList": shop.objects(View={"v": {"name": "v"}})}
    yield INVALID, f"DbList.{shop.name}.dml_op", {"DbList": shop.objects(dml_op="i,x")}
    yield UNSUPPORTED, "Table.items.part_key", {"DbList": shop.objects(Table={"items": {"part_key": "id"}})}


def test_a_refusal_names_the_setting_and_changes_nothing(console, dts, shop):
    job = dts.configure(shop.job())
    before, wrong = (task_file(console, job), dts.listed(job)), []

    def expect(code, name, action, **parameters):
        refusal = dts.refusal(action, **parameters)
        if (refusal.status, refusal.code) != (400, code) or name not in refusal.message:
            wrong.append((name, refusal.code, refusal.message))

    for code, name, parameters in refused_settings(shop):
        for existing in (None, job):
            expect(code, name, "ConfigureDtsJob", **shop.job(DtsJobName="other", DtsJobId=existing) | parameters)
    expect(UNSUPPORTED, "SyncArchitecture", "CreateDtsInstance", Type="SYNC", SyncArchitecture="bidirectional")
    expect(UNSUPPORTED, "Quantity", "CreateDtsInstance", Type="SYNC", Quantity=2)
    expect(INVALID, "InstanceClass", "CreateDtsInstance", JobId=job, InstanceClass="huge")
    expect(INVALID, "JobType", "ConfigureDtsJob", **shop.job(DtsJobId=job, JobType="MIGRATION"))
    expect(INVALID, "DbList", "ConfigureSubscription", **shop.subscription(DbList=shop.objects(name="renamed")))
    expect(UNSUPPORTED, PHASES[1], "ModifyDtsJob", DtsJobId=job, DbList=shop.objects(), DataInitialization=False)
    reserved = {"ModifyTypeEnum": "UPDATE_RESERVED", "Reserved": {"maxRetryTime": 7200, "eventMove": True}}
    expect(UNSUPPORTED, "Reserved.eventMove", "ModifyDtsJob", DtsJobId=job, **reserved)
    limits = {"dts.datamove.source.rps.max": 10, "dts.datamove.blaster.qps.max": 10}
    expect(UNSUPPORTED, "qps.max", "ModifyDynamicConfig", DtsJobId=job, JobCode="07", ConfigList=limits)
    expect(UNSUPPORTED, "ZeroEtlJob", "DeleteDtsJob", DtsJobId=job, ZeroEtlJob=True)
    assert dts.refusal("ResetDtsJob", DtsJobId=job).code == "InvalidAction.NotFound"
    assert (task_file(console, job), dts.listed(job)) == before
    assert rest(console, "GET", "/tasks")["total"] == 1
    assert wrong == []


def modify_reserved(dts, job, **settings):
    dts("ModifyDtsJob", DtsJobId=job, ModifyTypeEnum="UPDATE_RESERVED", Reserved=settings)


@pytest.mark.parametrize(("key", "on", "off"), [("filterDDL", True, False), ("srcSSL", "1", "0")])
def test_a_setting_that_is_turned_off_goes_or_is_refused(console, dts, shop, key, on, off):
    plain, job = (dts.configure(shop.job(Reserve=WAITS | {key: value})) for value in (off, on))
    before = task_file(console, job)
    assert before != task_file(console, plain)
    with contextlib.suppress(Refusal):
        modify_reserved(dts, job, **{key: off})
    is_off = json.loads(dts.detail(job)["Reserved"])[key] == off
    assert task_file(console, job) == (task_file(console, plain) if is_off else before)


def test_a_change_that_the_precheck_refuses_is_not_half_made(console, dts, shop):
    job = dts.configure(shop.job())
    dts("StartDtsJob", DtsJobId=job)
    dts.await_status(job, "Synchronizing")
    before = task_file(console, job)
    with pytest.raises(Refusal):
        modify_reserved(dts, job, filterDDL=True, etlOperatorSetting="e_set(`id`, 1)")
    assert task_file(console, job) == before


def sent_back(console, dts, file):
    """The file of a task, that of the job which its preview makes, and the fields that the preview leaves out."""
    task = rest(console, "POST", "/tasks", file)["id"]
    preview = rest(console, "GET", f"/tasks/{task}/api-preview")
    assert PASSWORD not in json.dumps(preview)
    given = {name: PASSWORD if name.endswith("Password") else it for name, it in preview["dts_parameters"].items()}
    files = [task_file(console, it) for it in (task, dts(preview["dts_action"], **given)["DtsJobId"])]
    return *({name: it for name, it in file.items() if name != "id"} for file in files), preview["not_in_dts"]


def test_the_preview_makes_the_same_task(console, dts, shop):
    rest(console, "POST", "/contacts", {"name": "138", "type": "webhook", "url": f"{console.url}/unused"})
    orders = {"name": "orders", "rename": "sales", "where": "note <> 'a+b 字'", "operations": ["insert"]}
    orders["columns"] = [{"name": "id"}, {"name": "total", "rename": "amount"}]
    ends = {"name": "shop", "source": shop.source.url, "destination": shop.destination.url}
    plain = ends | {"objects": [{"database": shop.name}]}
    rich = ends | {
        "objects": [{"database": shop.name, "rename": "copy", "ddl_operations": [], "tables": [orders]}],
        "existing_tables": "proceed",
        "retry": {"connection_minutes": 30, "other_minutes": 3},
        "etl": "e_set(`total`, op_mul(`total`, 2))",
        "throttle": {"copy_rows_per_second": 100, "copy_mb_per_second": 3, "stream_rows_per_second": 50},
        "alerts": {"contacts": ["138"], "lag_seconds": 45},
        "environment": "production",
    }
    oracle = {"source": f"oracle://sync:{PASSWORD}@127.0.0.1:{unused_port()}/PDB1", "oracle": {"name_case": "upper"}}
    from_oracle = plain | oracle | {"objects": [{"database": "HR"}]}
    for file in (plain, rich, plain | {"phases": ["schema", "full"]}, from_oracle):
        original, again, left_out = sent_back(console, dts, file)
        assert (again, left_out) == (original, [])

    original, again, left_out = sent_back(console, dts, plain | {"consistency": "row", "tags": ["a"]})
    assert left_out == sorted(name for name in original if original[name] != again.get(name)) == ["consistency", "tags"]
