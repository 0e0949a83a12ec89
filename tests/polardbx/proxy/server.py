"""Connections, and the statements that the compute node answers itself."""

import contextlib
import re
import socket
import threading

from tests.polardbx.proxy.binlog import Cdc, tagged, tso
from tests.polardbx.proxy.catalog import NAME, TABLE, Catalog, plain
from tests.polardbx.proxy.wire import Refused, Wire, bare, closing, from_data_node, selecting, split, unsupported

VERSION = "5.7.25-TDDL-5.4.19-20241031"
QUIT, INIT_DB, QUERY, BINLOG_DUMP = 1, 2, 3, 18
# Compression, local files and TLS; then session tracking and the end of results without EOF.
LOW_FLAGS_OFF, HIGH_FLAGS_OFF = 0x20 | 0x80 | 0x800, 0x80 | 0x100
NOTHING = "DO 0"
UNKNOWN_VARIABLES = r"\b(check_constraint_checks|sql_generate_invisible_primary_key|restrict_fk_on_non_standard_key)\b"


class PolardbxProxy:
    def __init__(self, server):
        self.server, self.version = server, VERSION
        self.catalog, self.cdc = Catalog(), Cdc(server)
        self.faults, self.largest_batch, self.ddl_jobs = [], 0, []
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self.accept, daemon=True).start()

    def close(self):
        self.cdc.closed.set()
        self.cdc.thread.join()
        with contextlib.suppress(OSError):
            self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def inject(self, pattern, code, name, *, number=None, after_running=False):
        """Fails the next statement that matches, and rolls its transaction back unless the statement is to run."""
        self.faults.append((re.compile(pattern), Refused(code, name, "injected", number), after_running))

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self.serve, args=(self.listener.accept()[0],), daemon=True).start()

    def serve(self, client):
        with (
            contextlib.suppress(OSError),
            client,
            socket.create_connection(("127.0.0.1", self.server.port)) as upstream,
        ):
            for end in (client, upstream):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            session = Session(self, Wire(client), Wire(upstream))
            with session.client.reader, session.upstream.reader:
                session.run()


class Session:
    def __init__(self, proxy, client, upstream):
        self.proxy, self.client, self.upstream, self.database = proxy, client, upstream, None

    def sign_in(self):
        greeting = self.upstream.read()
        rest = bytearray(greeting[greeting.index(0) :])
        for at, off in ((14, LOW_FLAGS_OFF), (19, HIGH_FLAGS_OFF)):
            rest[at : at + 2] = (int.from_bytes(rest[at : at + 2], "little") & ~off).to_bytes(2, "little")
        # Without MariaDB's own capabilities.
        rest[14], rest[28:32] = rest[14] | 1, bytes(4)
        self.client.write(b"\x0a" + self.proxy.version.encode() + rest)
        answer = bytearray(self.client.read())
        flags = int.from_bytes(answer[:4], "little") & ~(LOW_FLAGS_OFF | HIGH_FLAGS_OFF << 16) | 1
        answer[:4] = flags.to_bytes(4, "little")
        self.upstream.write(bytes(answer))
        while (reply := self.upstream.read())[0] not in (0, 0xFF):
            self.client.write(reply)
            self.upstream.write(self.client.read())
        self.client.write(reply)
        self.database = self.upstream.rows("SELECT DATABASE()")[0][0] or None

    def run(self):
        self.sign_in()
        while (command := self.client.read())[0] != QUIT:
            text = command[1:].decode("latin1")
            if command[0] in (QUERY, INIT_DB):
                self.answer(split(text, ";") if command[0] == QUERY else [f"USE `{text}`"])
                continue
            self.upstream.command(command)
            if command[0] == BINLOG_DUMP:
                return self.proxy.cdc.relay(self.upstream, self.client)
            self.client.write(self.upstream.read())
        return None

    def answer(self, statements):
        replies = []
        for number, sql in enumerate(statements, 1):
            try:
                *packets, last = self.execute(sql)
            except Refused as refusal:
                replies.append(refusal.packet())
                break
            more = number < len(statements)
            replies += [*packets, closing(last, more)]
        self.client.write(*replies)

    def execute(self, sql):
        fault = next((fault for fault in self.proxy.faults if fault[0].match(sql)), None)
        if fault:
            self.proxy.faults.remove(fault)
            self.upstream.query(sql if fault[2] else "ROLLBACK")
            raise fault[1]
        sql, note = self.translate(sql)
        packets = self.upstream.query(sql)
        if packets[-1][0] == 0xFF:
            raise from_data_node(packets[-1])
        note()
        return packets

    def translate(self, sql):
        if sql.startswith("/*TDDL:FORBID_EXECUTE_DML_ALL=FALSE*/"):
            return sql, lambda: None
        verb = re.match(r"\w*", sql)[0].upper()
        if found := re.match(rf"ALTER TABLE ({TABLE})\s+TRUNCATE PARTITION", sql, re.I):
            for step in ("SET sql_log_bin = 0", f"DELETE FROM {found[1]} LIMIT 2", "SET sql_log_bin = 1"):
                self.upstream.query(step)
            return tagged(f"ALTER TABLE {found[1]} FORCE", sql, alone=True), lambda: None
        if verb in ("CREATE", "ALTER", "DROP", "RENAME", "TRUNCATE"):
            for_mariadb, note = self.proxy.catalog.translate(sql, self.database)
            return tagged(for_mariadb, sql), note
        if verb == "USE":
            return sql, lambda: setattr(self, "database", plain(sql[3:]))
        handle = {"SHOW": self.show, "SET": self.set, "SELECT": self.select}.get(verb)
        if verb in ("INSERT", "REPLACE") and "),(" in sql:
            self.proxy.largest_batch = max(self.proxy.largest_batch, len(sql))
        if verb in ("UPDATE", "DELETE") and not re.search(r"\bWHERE\b", sql, re.I):
            raise Refused(4620, "ERR_FORBID_EXECUTE_DML_ALL", "Forbid execute DELETE ALL or UPDATE ALL sql")
        if verb in ("DO", "LOAD", "XA"):
            raise unsupported(verb)
        return (handle(sql) if handle else NOTHING if verb in ("LOCK", "UNLOCK") else sql), lambda: None

    def select(self, sql):
        if sql.upper() == "SELECT TSO_TIMESTAMP()":
            return selecting([tso()])
        return re.sub(r"^SELECT VERSION\(\)", f"SELECT '{self.proxy.version}'", sql, flags=re.I)

    def set(self, sql):
        if found := re.match(r"SET GLOBAL ENABLE_FOREIGN_KEY = (\w+)", sql, re.I):
            self.proxy.catalog.foreign_keys = found[1].lower() == "true"
            return NOTHING
        if re.search(r"@\w+\s*(:=|=[^,]*[(+])", bare(sql)):
            raise unsupported("An expression in a user variable")
        if found := re.search(UNKNOWN_VARIABLES, sql):
            raise Refused(1193, "ER_UNKNOWN_SYSTEM_VARIABLE", f"Unknown system variable '{found[1]}'")
        if "explicit_defaults_for_timestamp" in sql:
            raise Refused(1238, "ER_INCORRECT_GLOBAL_LOCAL_VAR", "It is a read only variable")
        # It takes `binary` for Latin-1, and ignores the clock.
        sql = re.sub(r"(character_set_results = )binary", r"\1latin1", sql)
        kept = [it for it in split(sql[3:], ",") if not re.match(r"timestamp|net_write_timeout|sql_safe_updates", it)]
        return f"SET {', '.join(kept)}" if kept else NOTHING

    def show(self, sql):
        catalog, what = self.proxy.catalog, sql.upper()
        if what in ("SHOW WARNINGS", "SHOW DDL") and self.database is None:
            raise Refused(1046, "ER_NO_DB_ERROR", "No database selected")
        if what == "SHOW DDL":
            return selecting(*self.proxy.ddl_jobs) if self.proxy.ddl_jobs else "SELECT 1 FROM DUAL WHERE FALSE"
        if what in ("SHOW MASTER STATUS", "SHOW FULL MASTER STATUS"):
            moment, file, position = self.proxy.cdc.status()
            return selecting([file, position, f"{moment}{0:035}" if "FULL" in what else "", "", ""])
        if "ENABLE_FOREIGN_KEY" in what:
            return selecting(["enable_foreign_key", str(catalog.foreign_keys).lower()])
        if "BINLOG\\_SNAPSHOT" in what:
            return "SELECT 1 FROM DUAL WHERE FALSE"
        if found := re.match(rf"SHOW CREATE DATABASE ({NAME})", sql, re.I):
            name = self.upstream.rows(sql)[0][0]
            return selecting(
                [name, f"CREATE DATABASE `{name}` /* MODE = '{catalog.modes.get(name.lower(), 'drds')}' */"]
            )
        if found := re.match(rf"SHOW CREATE TABLE ({TABLE})", sql, re.I):
            name, shown = self.upstream.rows(sql)[0][:2]
            return selecting([name, catalog.show(catalog.key(found[1], self.database), shown)])
        return sql
