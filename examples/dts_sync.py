"""Starts a synchronization of one database through Alibaba Cloud's DTS SDK, and waits until it streams.

pip install alibabacloud-dts20200101
export PENSTOCK_ACCESS_KEY=id:secret SOURCE_PASSWORD=... DESTINATION_PASSWORD=...
python dts_sync.py http://127.0.0.1:3000 sync@db1:3306 sync@db2:3306 shop
"""

import argparse
import json
import os
import sys
import time
from urllib.parse import urlsplit

from alibabacloud_dts20200101 import models
from alibabacloud_dts20200101.client import Client
from alibabacloud_tea_openapi.models import Config

UNDER_WAY = ("NotStarted", "Prechecking", "PreCheckPass", "Initializing", "Retrying")


def connect(url: str) -> Client:
    """The only part that differs from a script for DTS."""
    key_id, _, secret = os.environ["PENSTOCK_ACCESS_KEY"].partition(":")
    server = urlsplit(url)
    place = {"endpoint": server.netloc, "protocol": server.scheme}
    return Client(Config(access_key_id=key_id, access_key_secret=secret, read_timeout=60_000, **place))


def endpoint(side: str, account: str) -> dict[str, str | None]:
    server = urlsplit(f"//{account}")
    return {
        f"{side}_endpoint_instance_type": "OTHER",
        f"{side}_endpoint_engine_name": "MYSQL",
        f"{side}_endpoint_ip": server.hostname,
        f"{side}_endpoint_port": str(server.port or 3306),
        f"{side}_endpoint_user_name": server.username,
        f"{side}_endpoint_password": os.environ[f"{side.upper()}_PASSWORD"],
    }


def start(client: Client, source: str, destination: str, database: str) -> str:
    instance = models.CreateDtsInstanceRequest(type="SYNC", instance_class="large", pay_type="PostPaid")
    job: str = client.create_dts_instance(instance).body.job_id
    configuration = models.ConfigureDtsJobRequest(
        dts_job_id=job,
        dts_job_name=database,
        job_type="SYNC",
        structure_initialization=True,
        data_initialization=True,
        data_synchronization=True,
        db_list=json.dumps({database: {"name": database, "all": True}}),
        reserve=json.dumps({"targetTableMode": "0", "autoStartModulesAfterConfig": "none"}),
        **endpoint("source", source),
        **endpoint("destination", destination),
    )
    client.configure_dts_job(configuration)
    client.start_dts_job(models.StartDtsJobRequest(dts_job_id=job))
    return job


def follow(client: Client, job: str, skipped: list[str]) -> None:
    last = None
    while True:
        detail = client.describe_dts_job_detail(models.DescribeDtsJobDetailRequest(dts_job_id=job)).body
        if detail.status != last:
            last = detail.status
            print(job, last, flush=True)
        if last == "Synchronizing":
            return
        if last == "PrecheckFailed" and skipped:
            items, skipped = json.dumps(skipped), []
            client.skip_pre_check(models.SkipPreCheckRequest(dts_job_id=job, skip=True, skip_pre_check_items=items))
        elif last not in UNDER_WAY:
            sys.exit(detail.error_message or last)
        time.sleep(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("url", help="Penstock's own")
    parser.add_argument("source", help="USER@HOST:PORT")
    parser.add_argument("destination", help="USER@HOST:PORT")
    parser.add_argument("database")
    parser.add_argument("--skip", action="append", default=[], metavar="ITEM", help="a precheck's warning to accept")
    given = parser.parse_args()
    client = connect(given.url)
    follow(client, start(client, given.source, given.destination, given.database), given.skip)


if __name__ == "__main__":
    main()
