import random

import pymysql

from tests.support.workload import is_outage

TABLES = ["t0", "t1", "t2", "t3"]
COLUMNS = ["a", "b", "c", "d", "e"]
TYPES = [
    "INT",
    "INT",
    "INT UNSIGNED",
    "BIGINT NOT NULL DEFAULT 1",
    "CHAR(9) CHARSET latin1",
    "TEXT",
    "DECIMAL(8, 2)",
    "BIT(8)",
]


class Author:
    """Writes statements without much care, and lets the source refuse those that make no sense."""

    def __init__(self, cursor, seed):
        self.cursor, self.random = cursor, random.Random(seed)
        self.choose = self.random.choice

    def run(self, statement):
        try:
            self.cursor.execute(statement)
        except pymysql.MySQLError as error:
            if is_outage(error):
                raise

    def names(self, column, view, table):
        where = f"table_schema = DATABASE() AND table_name = '{table}'"
        self.cursor.execute(f"SELECT DISTINCT {column} FROM information_schema.{view} WHERE {where}")
        return sorted(name for (name,) in self.cursor.fetchall()) or ["none"]

    def create(self, table):
        key = self.choose(["PRIMARY KEY", "PRIMARY KEY", "NOT NULL UNIQUE", ""])
        return f"CREATE TABLE {table} (id INT {key}, a INT, b {self.choose(TYPES)}, KEY (a))"

    def alteration(self, table):
        columns = self.names("column_name", "columns", table)
        old, other, new, kind = self.choose(columns), self.choose(columns), self.choose(COLUMNS), self.choose(TYPES)
        place = self.choose(["", "FIRST", f"AFTER {other}"])
        index = self.choose(self.names("index_name", "statistics", table))
        return self.choose(
            [
                f"ADD {new} {kind} {place}",
                f"ADD {new} {kind}",
                f"DROP {old}",
                f"MODIFY {old} {kind} {place}",
                f"CHANGE {old} {new} {kind} {place}",
                f"RENAME COLUMN {old} TO {other}, RENAME COLUMN {other} TO {old}",
                f"ADD UNIQUE ({old})",
                f"ADD KEY ({old}, {other})",
                f"DROP KEY `{index}`",
                f"RENAME KEY `{index}` TO {new}",
                f"DROP PRIMARY KEY, ADD PRIMARY KEY ({old})",
                f"CONVERT TO CHARACTER SET {self.choose(['latin1', 'utf8mb4'])}",
                f"RENAME TO {self.choose(TABLES)}",
            ]
        )

    def change_schema(self):
        table, other = self.random.sample(TABLES, 2)
        alter = f"ALTER TABLE {table} " + ", ".join(self.alteration(table) for _ in range(self.random.randint(1, 3)))
        if alter.count("RENAME COLUMN") + alter.count("CHANGE") > 1:
            # Or MySQL 8.4.2 may damage the source's own rows; see `table_to_rebuild`.
            self.run(f"ALTER TABLE {table} FORCE")
        whole = [
            self.create(table),
            f"DROP TABLE {table}",
            f"TRUNCATE {table}",
            f"RENAME TABLE {table} TO spare, {other} TO {table}, spare TO {other}",
            f"CREATE TABLE {table} LIKE {other}",
            f"CREATE TABLE {table} AS SELECT * FROM {other}",
        ]
        self.run(alter if self.random.random() < 0.7 else self.choose(whole))

    def write(self):
        table = self.choose(TABLES)
        columns = self.names("column_name", "columns", table)

        def equals(column):
            return f"{column} = {self.random.randint(1, 9)}"

        for _ in range(3):
            self.run(f"REPLACE {table} SET " + ", ".join(map(equals, columns)))
        self.run(f"UPDATE {table} SET {equals(self.choose(columns))} WHERE {equals(self.choose(columns))}")
        self.run(f"DELETE FROM {table} WHERE {equals(self.choose(columns))}")
