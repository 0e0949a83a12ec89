"""A subscription and its consumer channels."""

from tests.dts.support import DATE
from tests.support.kafka_wire import EARLIEST, Wire
from tests.support.tracking import decode
from tests.support.waiting import wait_for

FIRST, SECOND = "Weir-3-first", "Weir-4-second"


def await_insert(wire, mark):
    """The records up to the insert that holds `mark`."""

    def records():
        error, messages = wire.fetch(wire.seek(EARLIEST)[1])
        assert error == 0
        return any(mark.encode() in it.value for it in messages) and [decode(it) for it in messages]

    return wait_for(records, f"the record with {mark}")


def test_a_subscription_through_its_whole_life(console, dts, shop, topic_port):
    made = dts("CreateDtsInstance", Type="SUBSCRIBE", PayType="PostPaid", SourceEndpointEngineName="MySQL")
    job, instance = made["JobId"], made["InstanceId"]
    assert dts.detail(job)["Status"] == "NotConfigured"
    given = shop.subscription(DbList=shop.objects(Table={"items": {"name": "items", "all": True}}))
    network = {"SubscriptionInstanceNetworkType": "vpc", "SubscriptionInstanceVPCId": "vpc-1"}
    dts("ConfigureSubscription", DtsInstanceId=instance, SubscriptionDataTypeDDL=False, **given, **network)
    account = {"ConsumerGroupName": "billing", "ConsumerGroupUserName": "reader", "ConsumerGroupPassword": FIRST}
    group = dts("CreateConsumerChannel", DtsInstanceId=instance, **account)["ConsumerGroupID"]
    dts("StartDtsJob", DtsJobId=job)
    detail = dts.await_status(job, "Normal")
    assert detail["SubscriptionHost"] == dict.fromkeys(
        ("PublicHost", "PrivateHost", "VpcHost"), f"127.0.0.1:{topic_port}"
    )
    assert detail["SubscriptionDataType"] == {"Dml": True, "Ddl": False}

    def channels():
        return dts("DescribeConsumerChannel", DtsJobId=job)["ConsumerChannels"]

    def is_admitted(user, password, group=group):
        with Wire(topic_port, detail["SubscribeTopic"]) as wire:
            return wire.sign_in(f"{user}-{group}", password) == 0

    (idle,) = channels()
    assert (idle["ConsumerGroupId"], idle["ConsumerGroupName"], idle["UnconsumedData"]) == (group, "billing", -1)
    shop.at_source("DELETE FROM orders", "ALTER TABLE items COMMENT 'x'", "INSERT INTO items VALUES (2, 'washer')")
    with Wire(topic_port, detail["SubscribeTopic"]) as wire:
        assert wire.sign_in(f"reader-{group}", FIRST) == 0
        records = await_insert(wire, "washer")
        (change,) = (it for it in records if it["operation"] not in ("BEGIN", "COMMIT", "HEARTBEAT"))
        assert (change["operation"], change["objectName"]) == ("INSERT", f"{shop.name}.items")
        assert wire.commit(group, change["id"]) == 0
        (busy,) = channels()
        assert DATE.fullmatch(busy["ConsumptionCheckpoint"])
        assert busy["UnconsumedData"] > 0
        assert busy["MessageDelay"] >= 0
    detail = dts.detail(job)
    assert detail["BeginTimestamp"] <= detail["ConsumptionCheckpoint"] <= detail["EndTimestamp"]

    changed = {"ConsumerGroupName": "audit", "ConsumerGroupUserName": "auditor", "ConsumerGroupPassword": SECOND}
    dts("ModifyConsumerChannel", DtsJobId=job, ConsumerGroupId=group, **changed)
    assert [(it["ConsumerGroupName"], it["ConsumerGroupUserName"]) for it in channels()] == [("audit", "auditor")]
    assert channels()[0]["ConsumptionCheckpoint"] == busy["ConsumptionCheckpoint"]
    assert (is_admitted("reader", FIRST), is_admitted("auditor", SECOND)) == (False, True)
    for name, value in (("ConsumerGroupPassword", "short"), ("ConsumerGroupUserName", "a-b")):
        assert name in dts.refusal("CreateConsumerChannel", DtsJobId=job, **account | {name: value}).message
    assert "DbList" in dts.refusal("ModifyDtsJob", DtsInstanceId=instance, DbList=shop.objects()).message

    other = dts("CreateConsumerChannel", DtsJobId=job, **account)["ConsumerGroupID"]
    dts("DeleteConsumerChannel", DtsJobId=job, ConsumerGroupId=group)
    assert [it["ConsumerGroupId"] for it in channels()] == [other]
    assert not is_admitted("auditor", SECOND)
    gone = dts.refusal("DeleteConsumerChannel", DtsJobId=job, ConsumerGroupId=group)
    assert (gone.status, gone.code) == (404, "InvalidConsumerGroupId.NotFound")

    dts("SuspendDtsJob", DtsJobId=job)
    assert dts.detail(job)["Status"] == "Suspending"
    shop.at_source("INSERT INTO items VALUES (3, 'rivet')")
    dts("StartDtsJob", DtsJobId=job)
    with Wire(topic_port, detail["SubscribeTopic"]) as wire:
        assert wire.sign_in(f"reader-{other}", FIRST) == 0
        assert [it["operation"] for it in await_insert(wire, "rivet")].count("INSERT") == 2
    dts("StopDtsJob", DtsJobId=job)
    dts.await_status(job, "Finished")
    dts("DeleteDtsJob", DtsJobId=job)
    assert dts("DescribeDtsJobs", JobType="SUBSCRIBE")["TotalRecordCount"] == 0
