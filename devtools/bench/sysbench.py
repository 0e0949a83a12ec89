"""The first workload: sysbench's tables and its `oltp_write_only` transactions."""

from __future__ import annotations

from dataclasses import dataclass

from devtools.bench.lab import DATABASE, run
from devtools.servers import PASSWORD, USER, Server

TRANSACTIONS = 40_000
# Two updates, a delete and an insert.
CHANGES_PER_TRANSACTION = 4


@dataclass
class Sysbench:
    tables: int = 4
    rows: int = 250_000

    def command(self, server: Server, *options: str) -> list[str]:
        account = [f"--mysql-port={server.port}", f"--mysql-user={USER}", f"--mysql-password={PASSWORD}"]
        shape = [f"--mysql-db={DATABASE}", f"--tables={self.tables}", f"--table-size={self.rows}"]
        return ["sysbench", "oltp_write_only", "--mysql-host=127.0.0.1", *account, *shape, "--threads=4", *options]

    def fill(self, server: Server) -> int:
        """Returns the number of rows."""
        run(*self.command(server, "prepare"))
        return self.tables * self.rows

    def change(self, server: Server) -> int:
        """Returns the number of changes."""
        run(*self.command(server, "--rand-type=uniform", f"--events={TRANSACTIONS}", "--time=0", "run"))
        return TRANSACTIONS * CHANGES_PER_TRANSACTION
