"""Synchronizations and migrations, from their making to their end."""

import json
import os
import subprocess
import sys

import pytest

from devtools.servers import PASSWORD, USER
from tests.dts.support import DATE, DISK, KEY_ID, KEY_SECRET, LEGACY, PHASES, WAITS, Dts, endpoint, rest, task_file
from tests.oracle.simulator import Simulator
from tests.oracle.support.server import Oracle
from tests.support.comparison import differences
from tests.support.proxy import Proxy
from tests.support.tracking import EXAMPLES
from tests.support.waiting import wait_for

ROWS, BYTES, QUERIES = "dts.datamove.source.rps.max", "dts.datamove.source.bps.max", "dts.datamove.blaster.qps.max"
# What Alibaba's MCP server sends with every job.
MCP_RESERVE = WAITS | {
    "a2aFlag": "2.0",
    "channelInfo": "mcp",
    "dbListCaseChangeMode": "default",
    "definer": False,
    "destSSL": "0",
    "eventMove": False,
    "isAnalyzer": False,
    "maxRetryTime": 43200,
    "privilegeDbList": "[]",
    "privilegeMigration": False,
    "retry.blind.seconds": 600,
    "sqlparser.dms.original.ddl": True,
    "sqlparser.ghost.original.ddl": False,
    "srcMySQLType": "HighAvailability",
    "srcSSL": "0",
    "tableAnalyze": False,
    "targetTableMode": "0",
    "whitelist.dms.online.ddl.enable": False,
    "whitelist.ghost.online.ddl.enable": False,
}


def precheck(dts, job):
    return dts("DescribePreCheckStatus", DtsJobId=job, JobCode="01", PageSize="100")


def skip_the_warning_about_keys(dts, job):
    assert "CHECK_TABLE_KEYS" in dts.await_status(job, "PrecheckFailed")["ErrorMessage"]
    report = precheck(dts, job)
    warning, *others = report["JobProgress"]
    assert (report["State"], report["JobId"], report["ErrorItem"]) == ("Failed", job, 1)
    assert report["Total"] == len(others) + 1
    assert (warning["State"], warning["CanSkip"], warning["Skip"]) == ("Warning", True, False)
    assert "visits" in warning["ErrMsg"]
    assert warning["RepairMethod"]
    assert {it["State"] for it in others if it["Item"] != DISK} == {"Success"}
    known = "CONN_SRC CONN_DEST AUTH_SRC AUTH_DEST SRC BINLOG_ON BINLOG_MODE BINLOG_ROW_IMAGE ENGINE SAME_OBJ"
    assert {f"CHECK_{it}" for it in known.split()} <= {it["Item"] for it in others}
    named = {"SkipPreCheckItems": [warning["Item"]], "SkipPreCheckNames": [warning["Names"]]}
    dts("SkipPreCheck", DtsJobId=job, JobId=report["JobId"], Skip=True, **named)
    assert precheck(dts, job)["State"] == "Finished"


def assert_described(dts, job, instance, given):
    """Of a job that has caught up."""

    def caught_up():
        listed = dts.listed(job)
        return listed["DataSynchronizationStatus"]["Status"] == "Catched" and listed

    listed = wait_for(caught_up, "the stream to catch up")
    for described in (listed, dts("DescribeDtsJobDetail", DtsInstanceID=instance)):
        assert (described["DtsJobId"], described["DtsInstanceID"]) == (job, instance)
        assert (described["DtsJobName"], described["DtsJobClass"]) == (given["DtsJobName"], "small")
        assert (described["Status"], described.get("ErrorMessage")) == ("Synchronizing", None)
        assert described["Delay"] >= 0
        assert 10**9 < int(described["Checkpoint"]) < 10**10
        assert DATE.fullmatch(described["CreateTime"])
        assert described["DbObject"] == json.dumps(given["DbList"])
        assert json.loads(described["Reserved"]) == given["Reserve"]
        assert described["MigrationMode"] == dict.fromkeys(PHASES, True)
        for side in ("SourceEndpoint", "DestinationEndpoint"):
            end = {"EngineName": "MySQL", "InstanceType": "OTHER", "Ip": "127.0.0.1", "UserName": USER}
            assert described[side] == end | {"Port": given[f"{side}Port"]}
    schema, copy, stream = (listed[f"{phase}Status"] for phase in PHASES)
    assert (schema["Status"], schema["Percent"]) == (copy["Status"], copy["Percent"]) == ("Finished", "100")
    assert (copy["Progress"], stream["Percent"]) == ("3", "100")
    assert float(listed["Performance"]["Rps"]) >= 0
    assert (listed["PrecheckStatus"]["Status"], listed["PrecheckStatus"]["Percent"]) == ("Finished", "100")
    assert {it["CheckResult"] for it in listed["PrecheckStatus"]["Detail"]} == {"Success", "Warning"}
    for code, state in (("02", "Finished"), ("03", "Finished"), ("04", "Catched")):
        module = dts("DescribePreCheckStatus", DtsJobId=job, JobCode=code)
        assert {it["Item"]: it["State"] for it in module["JobProgress"]} == {"orders": state, "visits": state}


def test_a_synchronization_through_its_whole_life(console, dts, shop):
    shop.at_source("CREATE TABLE visits (page INT)", "INSERT INTO visits VALUES (7)")
    made = dts("CreateDtsInstance", Type="SYNC", InstanceClass="small", PayType="PostPaid", SyncArchitecture="oneway")
    job, instance, copy = made["JobId"], made["InstanceId"], f"{shop.name}_copy"
    assert dts.detail(job)["Status"] == "NotConfigured"
    assert dts.refusal("StartDtsJob", DtsJobId=job).code == "InvalidJobStatus"

    columns = {"id": {"name": "id"}, "total": {"name": "amount"}}
    tables = {
        "orders": {"name": "sales", "all": False, "filter": "total + 1 > 10", "Column": columns},
        "visits": {"name": "visits", "all": True, "dml_op": "i,u", "ddl_op": "at"},
    }
    reserve = WAITS | {"targetTableMode": "0", "maxRetryTime": "3600", "retry.blind.seconds": 120, ROWS: "5000"}
    given = shop.job(DtsJobName="订单 a+b*~&=", DbList=shop.objects(name=copy, Table=tables), Reserve=reserve)
    configured = dts("ConfigureDtsJob", DtsInstanceId=instance, **given)
    assert (configured["DtsJobId"], configured["DtsInstanceId"]) == (job, instance)
    assert dts.detail(job)["Status"] == precheck(dts, job)["State"] == "NotStarted"
    assert task_file(console, job)["retry"] == {"connection_minutes": 60, "other_minutes": 2}

    dts("StartDtsJob", DtsJobId=job)
    skip_the_warning_about_keys(dts, job)
    dts.await_status(job, "Synchronizing")
    assert_described(dts, job, instance, given)
    assert shop.destination.execute(f"SELECT id, amount FROM {copy}.sales ORDER BY id") == [(2, 20), (3, 30)]
    shop.at_source("DELETE FROM visits", "TRUNCATE visits", "INSERT INTO visits VALUES (8)")
    shop.at_source("UPDATE orders SET total = 35 - total")
    shop.await_rows("sales", [(1, 30), (2, 15)], copy)
    assert shop.arrived("visits", copy) == [(7,), (8,)]

    for _ in range(2):
        dts("SuspendDtsJob", DtsInstanceId=instance)
    shop.at_source("INSERT INTO orders VALUES (4, 40, 'four')")
    paused = dts.listed(job)
    assert [paused[f"{it}Status"]["Status"] for it in PHASES] == ["Finished", "Finished", "Suspending"]
    assert paused["Status"] == "Suspending"
    assert shop.arrived("sales", copy) == [(1, 30), (2, 15)]
    dts("StartDtsJob", DtsJobId=job)
    shop.await_rows("sales", [(1, 30), (2, 15), (4, 40)], copy)

    objects = shop.objects(name=copy, Table={"orders": tables["orders"], "items": {"name": "items", "all": True}})
    assert dts("ModifyDtsJob", DtsInstanceId=instance, DbList=objects)["DtsJobId"] == job
    shop.await_rows("items", [(1, "bolt")], copy)
    assert json.loads(dts.detail(job)["DbObject"]) == objects
    dts("ModifyDtsJob", DtsInstanceId=instance, ModifyTypeEnum="UPDATE_RESERVED", Reserved={"maxRetryTime": 7200})
    assert json.loads(dts.detail(job)["Reserved"]) == reserve | {"maxRetryTime": 7200}
    dts("ModifyDynamicConfig", DtsJobId=job, JobCode="03", EnableLimit=True, ConfigList={QUERIES: 50, ROWS: -1})
    dts("ModifyDynamicConfig", DtsJobId=job, JobCode="07", ConfigList={ROWS: 900, BYTES: 2_500_000})
    file = task_file(console, job)
    assert file["retry"] == {"connection_minutes": 120, "other_minutes": 2}
    assert file["throttle"] == {"copy_queries_per_second": 50, "stream_rows_per_second": 900, "stream_mb_per_second": 2}
    echoed = json.loads(dts.detail(job)["Reserved"])
    assert ROWS not in echoed
    dts("ModifyDtsJob", DtsJobId=job, ModifyTypeEnum="UPDATE_RESERVED", Reserved=echoed)
    assert task_file(console, job) == file

    fixed = dts.refusal(
        "ModifyDtsJob", DtsInstanceId=instance, ModifyTypeEnum="UPDATE_RESERVED", Reserved={"targetTableMode": 2}
    )
    assert (fixed.code, "targetTableMode" in fixed.message) == ("UnsupportedParameter", True)
    assert dts.refusal("ConfigureDtsJob", DtsJobId=job, **given).code == "InvalidJobStatus"
    assert task_file(console, job) == file

    shop.at_source("INSERT INTO items VALUES (2, 'nut')", "INSERT INTO visits VALUES (9)")
    dts("StopDtsJob", DtsJobId=job)
    dts.await_status(job, "Finished")
    assert dts.refusal("StartDtsJob", DtsJobId=job).code == "InvalidJobStatus"
    dts("DeleteDtsJob", DtsJobId=job)
    gone = dts.refusal("DescribeDtsJobDetail", DtsJobId=job)
    assert (gone.status, gone.code) == (404, "Forbidden.InstanceNotFound")
    assert shop.arrived("items", copy) == [(1, "bolt"), (2, "nut")]
    assert shop.arrived("sales", copy) == [(1, 30), (2, 15), (4, 40)]
    assert shop.arrived("visits", copy) == [(7,), (8,)]


def test_a_migration_that_is_configured_first_under_the_legacy_signature(console, shop):
    dts = Dts(console, signature=LEGACY)
    given = shop.job(DtsJobName="迁移 a+b*~&=", JobType="MIGRATION", DataSynchronization=False, Reserve=None)
    job = dts.configure(given)
    assert dts.await_status(job, "PreCheckPass")["DtsJobName"] == given["DtsJobName"]
    assert shop.arrived("orders") is None
    assert dts("CreateDtsInstance", JobId=job, AutoStart=True, InstanceClass="xxlarge")["JobId"] == job
    assert dts.await_status(job, "Finished")["DtsJobClass"] == "xxlarge"
    assert differences(shop.source, shop.destination, shop.name) == []
    assert dts.listed(job, "MIGRATION")["DataInitializationStatus"]["Progress"] == "4"

    second = dts.configure(given)
    assert "CHECK_SAME_OBJ" in dts.await_status(second, "PrecheckFailed")["ErrorMessage"]
    assert precheck(dts, second)["JobProgress"][0]["CanSkip"] is False
    assert dts.refusal("SkipPreCheck", DtsJobId=second, Skip=True).code == "PrecheckFailed"


def test_the_calls_of_alibabas_mcp_server(console, dts, shop):
    """It names instances and no addresses, and asks for a synchronization without DataSynchronization."""
    given = shop.job(DataSynchronization=False, Reserve=MCP_RESERVE, RegionId="cn-hangzhou")
    given["DbList"] = shop.objects(Table={"items": {"name": "items", "all": True}})
    purchase = {"Type": "SYNC", "PayType": "PostPaid", "Quantity": 1, "MinDu": 1, "MaxDu": 16, "InstanceClass": "micro"}
    for side, server in (("Source", shop.source), ("Destination", shop.destination)):
        rest(console, "POST", "/connections", {"name": f"rm-{side}", "url": server.url})
        fields = {"InstanceType": "RDS", "InstanceID": f"rm-{side}", "Region": "cn-hangzhou", "IP": None, "Port": None}
        given |= {f"{side}Endpoint{name}": value for name, value in fields.items()}
        purchase |= {f"{side}Region": "cn-hangzhou", f"{side}EndpointEngineName": "MySQL"}
    job = dts("CreateDtsInstance", RegionId="cn-hangzhou", **purchase)["JobId"]
    dts("ConfigureDtsJob", DtsJobId=job, **given)
    dts("StartDtsJob", DtsJobId=job, RegionId="cn-hangzhou")
    source = dts.await_status(job, "Synchronizing")["SourceEndpoint"]
    assert (source["InstanceType"], source["InstanceID"], source["Region"]) == ("RDS", "rm-Source", "cn-hangzhou")
    shop.at_source("INSERT INTO items VALUES (2, 'nut')")
    shop.await_rows("items", [(1, "bolt"), (2, "nut")])


def test_the_calls_of_the_terraform_example(dts, shop):
    """It never calls StartDtsJob, and compares the DbList's text."""
    instance = dts("CreateDtsInstance", Type="SYNC", SourceEndpointEngineName="PolarDB", AutoPay=False)["InstanceId"]
    objects = f'{{"{shop.name}":{{"name":"{shop.name}","all":true,"state":"normal"}}}}'
    databases = {"SourceEndpointDatabaseName": shop.name, "DestinationEndpointDataBaseName": shop.name}
    given = shop.job(DbList=objects, Reserve=None, SynchronizationDirection="", **databases)
    detail = dts.await_status(dts.configure(given | {"DtsInstanceId": instance}), "Synchronizing")
    assert (detail["DbObject"], detail["DestinationEndpoint"]["DatabaseName"]) == (objects, shop.name)


def test_an_oracle_source(dts, shop):
    with Simulator() as simulator, Oracle(None, simulator) as oracle:
        oracle.execute("CREATE TABLE parts (id NUMBER(9) PRIMARY KEY)", "INSERT INTO parts VALUES (1)")
        source = endpoint("Source", oracle.port, oracle.user, oracle.password, "Oracle")
        given = shop.job(**source, SourceEndpointOracleSID=oracle.service, DbList={oracle.schema: {"all": True}})
        job = dts.configure(given | {"Reserve": {"srcOracleType": "sid", "dbListCaseChangeMode": "dest_lower"}})
        dts("CreateDtsInstance", JobId=job, AutoStart=True)
        assert dts.await_status(job, "Synchronizing")["SourceEndpoint"]["OracleSID"] == oracle.service
        oracle.execute("INSERT INTO parts VALUES (2)")
        shop.await_rows("parts", [(1,), (2,)], oracle.schema.lower())
        dts("DeleteDtsJob", DtsJobId=job)


@pytest.fixture
def prechecking(dts, shop):
    """A job that is to start, and the proxy that holds its precheck up."""
    proxy = Proxy(shop.source)
    job = dts.configure(shop.job(SourceEndpointPort=str(proxy.listener.getsockname()[1])))
    proxy.hold_at(b"SELECT")
    dts("StartDtsJob", DtsJobId=job)
    proxy.await_hold()
    assert dts.detail(job)["Status"] == "Prechecking"
    yield job, proxy
    proxy.close()


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_a_wanted_start_outlives_the_server(console, dts, shop, prechecking, end):
    job, proxy = prechecking
    getattr(console, end)()
    proxy.cut()
    console.start()
    dts.await_status(job, "Synchronizing")
    assert shop.arrived("items") == [(1, "bolt")]


@pytest.mark.parametrize("meanwhile", ["edited", "edited back", "stopped"])
def test_a_wanted_start_lapses(console, dts, shop, prechecking, meanwhile):
    job, proxy = prechecking
    if meanwhile != "stopped":
        rest(console, "PATCH", f"/tasks/{job}/settings", {"throttle": {"copy_rows_per_second": 10}})
        if meanwhile == "edited back":
            rest(console, "PATCH", f"/tasks/{job}/settings", {"throttle": {}})
        proxy.release()
        rest(console, "POST", f"/tasks/{job}/precheck")
    else:
        dts("StopDtsJob", DtsJobId=job)
        proxy.release()
    dts.await_status(job, "PreCheckPass")
    # A server makes the starts that it owes before it answers.
    console.stop()
    console.start()
    assert dts.detail(job)["Status"] == "PreCheckPass"
    assert shop.arrived("items") is None


def test_jobs_are_filtered_and_paged(console, dts, shop):
    names = ("Alpha", "beta", "alphabet")
    syncs = [dts.configure(shop.job(DtsJobName=it, DtsBisLabel="online" if it == "beta" else None)) for it in names]
    empty = dts("CreateDtsInstance", Type="SYNC")
    migration = dts.configure(shop.job(JobType="MIGRATION"))
    subscription = dts("ConfigureSubscription", **shop.subscription())["DtsJobId"]

    def found(**filters):
        return [it["DtsJobId"] for it in dts("DescribeDtsJobs", **{"JobType": "SYNC"} | filters)["DtsJobList"]]

    assert found(JobType=None) == [migration]
    assert found(JobType="subscribe") == [subscription]
    assert found(Region="cn-hangzhou") == [*syncs, empty["JobId"]]
    assert found(OrderColumn="CreateTime", OrderDirection="DESC") == [empty["JobId"], *reversed(syncs)]
    assert found(Status="NotStarted") == syncs
    assert found(Type="name", Params="ALPHA") == [syncs[0], syncs[2]]
    assert found(Type="instance", Params=empty["InstanceId"]) == found(Status="NotConfigured") == [empty["JobId"]]
    assert found(DtsJobId=f"{syncs[2]},{syncs[1]},{migration}") == syncs[1:]
    assert found(DtsBisLabel="online") == [syncs[1]]
    assert found(PageSize=3, PageNumber=3) == []
    page = dts("DescribeDtsJobs", JobType="SYNC", PageSize=3, PageNumber=2, WithoutDbList=True)
    assert (page["TotalRecordCount"], page["PageNumber"], page["PageRecordCount"]) == (4, 2, 1)
    assert [(it["DtsJobId"], it.get("DbObject")) for it in page["DtsJobList"]] == [(empty["JobId"], None)]
    for name, value in (("PageSize", 31), ("PageNumber", 0), ("OrderColumn", "FinishTime"), ("Type", "rds")):
        assert name in dts.refusal("DescribeDtsJobs", **{name: value}).message


def test_the_example(console, shop):
    ends = [f"{USER}@127.0.0.1:{server.port}" for server in (shop.source, shop.destination)]
    secrets = {"PENSTOCK_ACCESS_KEY": f"{KEY_ID}:{KEY_SECRET}", "SOURCE_PASSWORD": PASSWORD}
    environment = os.environ | secrets | {"DESTINATION_PASSWORD": PASSWORD}
    command = [sys.executable, EXAMPLES / "dts_sync.py", console.url, *ends, shop.name, f"--skip={DISK}"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout.split()[-1:]) == (0, ["Synchronizing"]), done.stderr
    assert shop.arrived("items") == [(1, "bolt")]


def test_a_stream_without_a_copy_begins_at_its_checkpoint(dts, shop):
    ((now,),) = shop.at_source("SELECT UNIX_TIMESTAMP()")
    start = now + 55
    shop.at_source(
        "FLUSH BINARY LOGS",
        "INSERT INTO items VALUES (2, 'early')",
        f"SET timestamp = {start}",
        "INSERT INTO items VALUES (3, 'in time')",
        "SET timestamp = DEFAULT",
    )
    job = dts.configure(shop.job(DataInitialization=False, Checkpoint=str(start)))
    dts("StartDtsJob", DtsJobId=job)
    dts.await_status(job, "Synchronizing")
    shop.await_rows("items", [(3, "in time")])
