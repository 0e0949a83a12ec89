"""`penstock convert`: what it reads, what it reports, and that its output loads."""

import uuid

import pytest

SCRIPT = """\
REM it's a script; with a quote
SET ECHO OFF
WHENEVER SQLERROR EXIT -
  ROLLBACK
SPOOL install.log
PROMPT Creating the customers' tables
DROP TABLE orders CASCADE CONSTRAINTS;
CREATE SEQUENCE order_ids START WITH 1000;
CREATE TABLE orders (
  id NUMBER DEFAULT order_ids.NEXTVAL PRIMARY KEY,
  customer NUMBER CONSTRAINT ordered_by REFERENCES customers ON DELETE CASCADE,
  state VARCHAR2(9) DEFAULT 'new; größer' CHECK (state <> 'lost'),

  spare DATE
) TABLESPACE users PCTFREE 5 STORAGE (INITIAL 1M)
/
CREATE TABLE customers (id INTEGER GENERATED ALWAYS AS IDENTITY, name VARCHAR2(40));
/
ALTER TABLE customers ADD CONSTRAINT customers_pk PRIMARY KEY (id) USING INDEX TABLESPACE users;
ALTER TABLE orders DROP COLUMN spare;
ALTER TABLE orders MODIFY state VARCHAR2(20);
ALTER TABLE orders RENAME COLUMN state TO status;
CREATE TABLE lines (sale REFERENCES orders, nr NUMBER(4));
RENAME orders TO sales;
CREATE UNIQUE INDEX by_name ON customers (name);
COMMENT ON COLUMN customers.name IS 'As it''s written';
GRANT SELECT,
  ALTER ON customers TO clerk;
SPOOL OFF
EXIT
"""

METADATA = """\
SQL> select dbms_metadata.get_ddl('TABLE', table_name) from user_tables;

DBMS_METADATA.GET_DDL('TABLE',TABLE_NAME)
--------------------------------------------------------------------------------

  CREATE TABLE "{0}"."A"
   (\t"ID" NUMBER(9,0) NOT NULL ENABLE,
\t CONSTRAINT "A_PK" PRIMARY KEY ("ID")
  USING INDEX PCTFREE 10 TABLESPACE "USERS"  ENABLE
   ) SEGMENT CREATION IMMEDIATE
  TABLESPACE "USERS"

  CREATE UNIQUE INDEX "{0}"."A_PK" ON "{0}"."A" ("ID")
  PCTFREE 10 COMPUTE STATISTICS
  CREATE OR REPLACE EDITIONABLE PROCEDURE "{0}"."ADD_A" (n NUMBER) IS
BEGIN
  INSERT INTO a VALUES (n);
END;
  CREATE OR REPLACE FORCE EDITIONABLE VIEW "{0}"."V" ("ID") AS
  SELECT id FROM a

4 rows selected.
"""


@pytest.fixture
def convert(cli, tmp_path):
    def run(script, *flags, to="mariadb"):
        (tmp_path / "in.sql").write_bytes(script if isinstance(script, bytes) else script.encode())
        return cli("convert", "in.sql", "--to", to, *flags)

    return run


@pytest.mark.parametrize("flavor", ["mariadb", "mysql"])
def test_scripts_load_and_their_tables_work(convert, servers, flavor):
    server, name = servers(flavor, "destination"), f"DB_{uuid.uuid4().hex[:8].upper()}"
    server.execute(f"CREATE DATABASE {name}")
    for script in [SCRIPT, METADATA.format(f"{name}_2")]:
        result = convert(script, to=flavor)
        assert result.returncode == 0, result.stderr
        server.run_script(result.stdout, name)
    inserts = ["INSERT INTO CUSTOMERS (NAME) VALUES ('a'), ('A')", "INSERT INTO SALES (CUSTOMER) VALUES (1), (2)"]
    rows = server.execute(*inserts, "DELETE FROM CUSTOMERS WHERE ID = 1", "SELECT * FROM SALES", database=name)
    assert rows == [(1001, 2, "new; größer")]
    for refused in ["UPDATE SALES SET STATUS = 'lost'", "INSERT INTO `LINES` VALUES (5, 1)"]:
        with pytest.raises(Exception, match=r"(?i)constraint"):
            server.execute(refused, database=name)
    assert server.execute("CALL ADD_A(7)", "SELECT * FROM V", database=f"{name}_2") == [(7,)]


def test_each_finding_has_its_line_and_hides_nothing(convert):
    statements = {
        "@@other.sql": "another script is not read",
        "CREATE TABLE a (x &kind);": "&kind",
        "CREATE TABLE b (x NUMBER(99));": "from 1 to 38",
        "CREATE TABLE c (x NUMBER;": "( is not closed",
        "CREATE TABLE d AS SELECT * FROM kept;": "only Oracle can tell",
        "CREATE TABLE e (x BFILE);": "BFILE",
        "CREATE GLOBAL TEMPORARY TABLE f (x DATE);": "temporary",
        "ALTER TABLE kept ADD CONSTRAINT up FOREIGN KEY (x) REFERENCES elsewhere;": "does not make ELSEWHERE",
        "CREATE INDEX words ON kept (x) INDEXTYPE IS ctxsys.context;": "domain index",
        "CREATE SEQUENCE s;": "SEQUENCE S",
        "CREATE PUBLIC SYNONYM k FOR kept;": "SYNONYM K",
        "CREATE MATERIALIZED VIEW m AS SELECT * FROM kept;": "MATERIALIZED VIEW M",
        "CREATE DATABASE LINK far CONNECT TO u IDENTIFIED BY secret USING 'x';": "DATABASE LINK FAR",
        "EXEC DBMS_SCHEDULER.CREATE_JOB('j')": "job",
        "INSERT INTO kept VALUES (1); INSERT INTO kept VALUES (2);": "Left out: 2",
        "CREATE PACKAGE p AS n NUMBER; END;": "PACKAGE P",
    }
    result = convert("\n".join(["CREATE TABLE kept (x NUMBER(9));", *statements, "/", "CREATE TABLE last (x DATE)"]))
    assert result.returncode == 1
    findings = {line.split(":")[1]: line for line in result.stderr.splitlines() if ": not translated: " in line}
    for line, expected in enumerate(statements.values(), 2):
        assert expected in findings.pop(str(line)), result.stderr
    assert findings == {}
    assert "secret" not in result.stderr
    assert result.stdout.count("CREATE TABLE") == 2


def test_the_schema_comes_from_the_script_or_the_option(convert):
    table = "CREATE TABLE {} (x DATE);\n"
    script = table.format("a") + "CONNECT shop/secret@db\n" + table.format("b")
    script += "ALTER SESSION SET CURRENT_SCHEMA = hr;\n" + table.format("c")
    assert "CREATE TABLE `A`" in convert(script).stdout
    output = convert(script, "--schema", "Main", "--name-case", "lower").stdout
    assert all(f"CREATE TABLE {name} " in output for name in ["`main`.`a`", "`shop`.`b`", "`hr`.`c`"])


def test_polardbx_is_told_what_it_lacks(convert):
    result = convert(SCRIPT, "--schema", "SHOP", to="polardbx")
    assert result.returncode == 1
    assert "ORDERED_BY is left out" in result.stderr
    assert "MODE='auto'" in result.stdout
    assert "PARTITION BY KEY" in result.stdout


def test_encodings_are_read_or_refused(convert):
    expected = convert(SCRIPT).stdout
    for encoding in ["utf-8-sig", "utf-16"]:
        assert convert(SCRIPT.replace("\n", "\r\n").encode(encoding)).stdout == expected
    refused = {SCRIPT.encode("latin-1"): "UTF-8", SCRIPT.encode("utf-16-le"): "UTF-8", b"REM\n": "no SQL"}
    for script, cause in (refused | {b" " * (65 << 20): "64 MiB"}).items():
        result = convert(script)
        assert (result.returncode, result.stdout) == (1, "")
        assert cause in result.stderr


def test_stray_characters_are_passed_over_or_named(convert):
    first, second = "CREATE TABLE a (id NUMBER(4) PRIMARY KEY)", "CREATE TABLE b (id NUMBER(4) PRIMARY KEY)"
    clean = convert(f"{first};\nGRANT SELECT ON a TO x; {second};")
    for script in (
        f"{first};\nGRANT SELECT ON a TO x\uff1b {second};",
        f"{first}\n\u00a0/\n\ufeff{second.replace('(id', '(' + chr(0x200B) + 'id')};\n\x1a",
    ):
        result = convert(script)
        assert (result.returncode, result.stdout) == (0, clean.stdout)
    for script in (first.replace("(id", "\uff08id"), "CREATE TABLE a (v CHAR DEFAULT \u2018x\u2019)"):
        result = convert(script)
        assert result.returncode == 1
        assert "a curly quote or a full-width character" in result.stderr
