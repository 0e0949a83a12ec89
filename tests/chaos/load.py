"""What goes on beside the faults: DDL at the source, and a reader at the destination."""

import json
import random

import oracledb
import pymysql

from tests.oracle.support.workload import fill
from tests.support.background import InThread
from tests.support.random_ddl import TABLES, Author
from tests.support.workload import is_outage


class Background(InThread):
    """Repeats `act` for as long as the `with` block lasts, through outages."""

    pause = 0.15

    def run(self):
        while not self.stopping.wait(self.pause) and not self.failure:
            try:
                self.act()
            except Exception as error:
                if not self.is_expected(error):
                    self.failure = error

    def is_expected(self, error):
        return isinstance(error, pymysql.MySQLError) and is_outage(error)


class MysqlDdl(Background):
    def __init__(self, task, seed):
        self.task, self.author = task, Author(None, seed)
        task.at_source(*map(self.author.create, TABLES))

    def act(self):
        with self.task.source.connect(self.task.database) as connection, connection.cursor() as self.author.cursor:
            self.author.change_schema()
            self.author.write()


class OracleDdl(Background):
    pause = 0.3

    def __init__(self, task, seed):
        self.task, self.random = task, random.Random(seed)
        task.at_source(*map(self.create, TABLES))

    def create(self, table):
        return f"CREATE TABLE {table} (id NUMBER(9) {self.random.choice(['PRIMARY KEY', ''])}, a NUMBER(9))"

    def act(self):
        (table, other), (old, new) = self.random.sample(TABLES, 2), self.random.sample("abcd", 2)
        changes = [
            self.create(table),
            f"DROP TABLE {table} PURGE",
            f"TRUNCATE TABLE {table}",
            f"ALTER TABLE {table} RENAME TO {other}",
            f"ALTER TABLE {table} ADD ({new} NUMBER(9))",
            f"ALTER TABLE {table} ADD ({new} VARCHAR2(9) DEFAULT '7')",
            f"ALTER TABLE {table} DROP COLUMN {old}",
            f"ALTER TABLE {table} RENAME COLUMN {old} TO {new}",
        ]
        key = self.random.randint(1, 30)
        writes = [
            f"INSERT INTO {table} (id) VALUES ({key})",
            f"UPDATE {table} SET {new} = {key} WHERE id < {key}",
            f"DELETE FROM {table} WHERE id = {key + 1}",
        ]
        self.task.at_source(self.random.choice(writes))
        self.task.at_source(self.random.choice(changes))
        self.task.at_source(*writes[:2])

    def is_expected(self, error):
        """The source refuses what makes no sense."""
        return isinstance(error, oracledb.Error) and "ORA-00600" not in str(error)


class OracleBank(Background):
    """The general workload's accounts do not keep their sum."""

    pause = 0.05

    def __init__(self, task, seed):
        self.task, self.random = task, random.Random(seed)
        task.at_source("CREATE TABLE bank (id NUMBER(9) PRIMARY KEY, balance NUMBER(9))")
        fill(task.source, "bank", "n, 0", 300)

    def act(self):
        payer, payee = self.random.sample(range(1, 301), 2)
        update = "UPDATE bank SET balance = balance + {} WHERE id = {}"
        self.task.at_source(update.format(-payee, payer), update.format(payee, payee))

    def is_expected(self, error):
        return isinstance(error, oracledb.Error)


class Auditor(Background):
    """Sums the balances, which every transaction leaves as they were, whenever their table has caught up."""

    pause = 0.02

    def __init__(self, task, table):
        self.task, self.table, self.audits = task, task.destination_name(table), 0

    def act(self):
        task, table = self.task, self.table
        entry = "table/" + json.dumps([task.database, table], separators=(",", ":")) + "/state"
        is_live = f"""SELECT value LIKE '%"state":"live"%' FROM penstock_meta.checkpoints
                      WHERE task = '{task.settings["name"]}' AND name = '{entry}'"""
        [(total, was_live)] = task.destination.execute(f"SELECT SUM(balance), ({is_live}) FROM {task.database}.{table}")
        self.audits += bool(was_live)
        assert not was_live or total == 0, "a reader has seen part of a transaction"

    def is_expected(self, error):
        """The table is gone, or being made."""
        return super().is_expected(error) or error.args[0] in (1049, 1146, 1412)
