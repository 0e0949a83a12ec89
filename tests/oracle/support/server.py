"""A schema and a sync account on the simulator or on a real server, both reached through python-oracledb."""

import secrets
import weakref
from urllib.parse import quote, unquote, urlsplit

import oracledb

from tests.oracle.support import shortcuts  # noqa: F401
from tests.support.waiting import wait_for

PASSWORD = "Sluice_9_pw"
STILL_CONNECTED = "ORA-01940"


def run(connection, statements):
    """Runs the statements, each SQL or (SQL, binds), commits, and returns the rows of the last."""
    with connection, connection.cursor() as cursor:
        cursor.arraysize, rows = 1000, []
        for statement in statements:
            sql, binds = (statement, ()) if isinstance(statement, str) else statement
            cursor.execute(sql, binds, fetch_lobs=False, fetch_decimals=True)
            rows = cursor.fetchall() if cursor.description else []
        connection.commit()
        return rows


class Oracle:
    """`simulator` is None on a real server. `url` is the sync account's, which can read and mine and nothing else."""

    password = PASSWORD

    def __init__(self, administrator_url, simulator):
        self.administrator_url, self.simulator = administrator_url, simulator
        self.schema = f"S{secrets.token_hex(4).upper()}"
        self.connections = weakref.WeakSet()

    def __enter__(self):
        ((release,),) = self.administer("SELECT version FROM v$instance")
        self.version = int(release.split(".")[0])
        self.is_container = self.version >= 12 and self.administer("SELECT cdb FROM v$database") == [("YES",)]
        self.user = "C##" * self.is_container + f"{self.schema}_SYNC"
        self.administer(
            f"CREATE USER {self.schema} IDENTIFIED BY {PASSWORD} DEFAULT TABLESPACE users",
            f"GRANT CREATE SESSION, CREATE TABLE, CREATE SEQUENCE, UNLIMITED TABLESPACE TO {self.schema}",
            f"GRANT CREATE VIEW, CREATE PROCEDURE, CREATE TRIGGER, CREATE SYNONYM TO {self.schema}",
        )
        self.administer(f"CREATE USER {self.user} IDENTIFIED BY {PASSWORD}", root=True)
        mining = "LOGMINING" if self.version >= 12 else "SELECT ANY TRANSACTION" if self.version >= 10 else None
        self.grant("CREATE SESSION, SELECT_CATALOG_ROLE, EXECUTE_CATALOG_ROLE", mining or "EXECUTE ON dbms_flashback")
        self.grant("SELECT ANY TABLE, FLASHBACK ANY TABLE", *["SET CONTAINER"] * self.is_container)
        if not self.simulator:
            levels = "SELECT supplemental_log_data_pk, supplemental_log_data_ui FROM v$database"
            if self.administer(levels, root=True) != [("YES", "YES")]:
                self.administer("ALTER DATABASE ADD SUPPLEMENTAL LOG DATA (PRIMARY KEY, UNIQUE) COLUMNS", root=True)
        return self

    def __exit__(self, *_):
        for connection in self.connections:
            if connection.is_healthy():
                connection.close()
        if not self.simulator:
            wait_for(lambda: self.drop_user(self.schema, root=False), "the schema's sessions to end")
            wait_for(lambda: self.drop_user(self.user, root=True), "the sync account's sessions to end")

    def drop_user(self, name, root):
        try:
            self.administer(f"DROP USER {name} CASCADE", root=root)
        except oracledb.DatabaseError as error:
            if error.args[0].full_code != STILL_CONNECTED:
                raise
            return False
        return True

    @property
    def address(self):
        # Asked anew each time, because a switchover moves the simulator.
        return urlsplit(self.administrator_url or self.simulator.url)

    @property
    def host(self):
        return self.address.hostname

    @property
    def port(self):
        return self.address.port or 1521

    @property
    def service(self):
        return self.address.path.lstrip("/")

    @property
    def url(self):
        return f"oracle://{quote(self.user)}:{PASSWORD}@{self.host}:{self.port}/{self.service}"

    def connect(self, user=None, password=PASSWORD):
        """As the schema's owner, unless told otherwise."""
        dsn = f"{self.host}:{self.port}/{self.service}"
        self.connections.add(connection := oracledb.connect(user=user or self.schema, password=password, dsn=dsn))
        return connection

    def execute(self, *statements):
        return run(self.connect(), statements)

    def administer(self, *statements, root=False):
        switch = ["ALTER SESSION SET CONTAINER = CDB$ROOT"] if root and self.is_container else []
        return run(self.connect(unquote(self.address.username), unquote(self.address.password)), [*switch, *statements])

    def grant(self, *privileges):
        scope = " CONTAINER = ALL" * self.is_container
        self.administer(*(f"GRANT {privilege} TO {self.user}{scope}" for privilege in privileges), root=True)

    def revoke(self, *privileges):
        scope = " CONTAINER = ALL" * self.is_container
        self.administer(*(f"REVOKE {privilege} FROM {self.user}{scope}" for privilege in privileges), root=True)

    def grant_table_by_table(self):
        """Narrows the account to the tables that exist now."""
        self.revoke("SELECT ANY TABLE, FLASHBACK ANY TABLE")
        tables = self.execute("SELECT table_name FROM user_tables WHERE iot_name IS NULL")
        self.execute(*(f'GRANT SELECT, FLASHBACK ON "{name}" TO {self.user}' for (name,) in tables))

    def switch_log(self):
        if self.simulator:
            self.simulator.switch_log()
        else:
            self.administer("ALTER SYSTEM SWITCH LOGFILE", root=True)
