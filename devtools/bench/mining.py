"""LogMiner's rows, from memory into the change log. The simulated Oracle only describes the table."""

from __future__ import annotations

import json

from devtools.bench.lab import Lab, run, url
from devtools.console import BINARY
from devtools.oracle import SimulatedOracle
from devtools.servers import PASSWORD

TABLE = "CREATE TABLE sbtest (id NUMBER(10) PRIMARY KEY, k NUMBER(10), c VARCHAR2(120), pad VARCHAR2(60))"


def rows_per_second(lab: Lab) -> float:
    lab.restore("empty")
    with SimulatedOracle() as oracle:
        oracle.create_account("BENCH", "CREATE SESSION, CREATE TABLE")
        with oracle.connect("BENCH", PASSWORD) as connection:
            cursor = connection.cursor()
            cursor.execute(TABLE)
            cursor.execute("ALTER TABLE sbtest ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS")
        ends = {"source": oracle.url(), "destination": url(lab.destination.port)}
        task = json.dumps({"name": "bench", **ends, "objects": [{"database": "BENCH"}]})
        program, folder = BINARY.parent / "examples" / "logminer", lab.destination.folder / "penstock"
        return float(run("taskset", "--cpu-list", "0", str(program), str(folder), input=task))
