import json
from pathlib import Path

import pytest

# Model-written from public sources; none was recorded from a server.
CASE_FILE = Path(__file__).parents[2] / "crates/oracle/tests/redo/cases.jsonl"
CASES = {case["id"]: case for case in map(json.loads, CASE_FILE.read_text(encoding="utf-8").splitlines())}
SAMPLE = CASES["lob-insert-blocks"]


def written(case=SAMPLE, **fields):
    return json.dumps({"table": case["table"], "rows": case["rows"]} | fields, indent=2, ensure_ascii=False).encode()


def with_row(**fields):
    return written(rows=[SAMPLE["rows"][0], SAMPLE["rows"][1] | fields])


@pytest.fixture
def redo(cli, tmp_path):
    def run(content, *options):
        (tmp_path / "rows.json").write_bytes(content)
        return cli("redo", "rows.json", *options)

    return run


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_case(redo, case):
    result = redo(written(case))
    if "error" in case["expect"]:
        assert (result.returncode, result.stdout) == (1, "")
        assert f"rows.json cannot be decoded: {case['expect']['error']}: " in result.stderr
    else:
        assert (result.returncode, json.loads(result.stdout)) == (0, case["expect"])


def test_a_file_may_come_from_windows_and_hold_notes(redo):
    result = redo(b"\xef\xbb\xbf" + written(about="from the night's load").replace(b"\n", b"\r\n"))
    assert json.loads(result.stdout) == SAMPLE["expect"]


def test_numbers_may_be_quoted(redo):
    rows = [
        {name: value and str(value) for name, value in row.items()} | {"src_con_id": None} for row in SAMPLE["rows"]
    ]
    assert json.loads(redo(written(rows=rows)).stdout) == SAMPLE["expect"]


def test_origin_tells_identical_rows_apart(redo):
    changes = json.loads(redo(written(CASES["key-none-identical-rows"]), "--origin").stdout)
    origins = [(change["scn"], change["row_id"]) for change in changes]
    assert origins == [(7358002, "AAAWExAAHAAAAVLAAA"), (7358002, "AAAWExAAHAAAAVLAAB")]


def test_an_open_transaction_is_named(redo):
    assert "transaction 4.17.2210, from SCN 7339001, does not end" in redo(written(CASES["tx-still-open"])).stderr


def test_containers_keep_equal_xids_apart(redo):
    start, insert, commit = CASES["lit-number"]["rows"]
    rollback = commit | {"operation_code": 36, "src_con_id": 4}
    result = redo(written(CASES["lit-number"], rows=[start, insert, rollback, commit]))
    assert json.loads(result.stdout) == CASES["lit-number"]["expect"]


def test_an_error_names_its_place_and_no_value_and_prints_no_earlier_change(redo):
    case = CASES["lit-date-default-nls"]
    result = redo(written(case, rows=CASES["lit-date"]["rows"] + case["rows"]))
    assert (result.returncode, result.stdout) == (1, "")
    assert "SHOP.SLOT, SCN 7308002, transaction 4.17.2210: column D" in result.stderr
    assert "Mine again with" in result.stderr
    assert "09-MAY-31" not in result.stderr


FAULTS = {
    "empty": (b"", "not valid JSON"),
    "trailing text": (written() + b"{}", "trailing"),
    "UTF-16": (written().decode().encode("utf-16"), "save it as UTF-8"),
    "no rows": (b'{"table": "x"}', "missing field `rows`"),
    "misspelt column": (written().replace(b'"rollback"', b'"rolback"'), "missing field `rollback`"),
    "no text": (written().replace(b'"sql_redo"', b'"sql"'), "missing field `sql_redo`"),
    "bad number": (with_row(scn=7.5), "rows[1].scn: expected a whole number"),
    "bad flag": (with_row(csf=2), "rows[1].csf: expected 0 or 1"),
    "bad XID": (with_row(xid="04001100A2080000"), "rows[1].xid: expected XIDUSN.XIDSLT.XIDSQN"),
    "bad ROWID": (with_row(row_id="AAAWEx"), "rows[1].row_id: expected a ROWID"),
    "only a name": (written(table="SHOP.MEMO"), "Give the table's CREATE TABLE statement"),
    "deep nesting": (written(table="create table t " + "(" * 100_000), "nest more than 100 deep"),
}


@pytest.mark.parametrize(("content", "cause"), FAULTS.values(), ids=FAULTS)
def test_a_faulty_file_is_refused_with_its_cause(redo, content, cause):
    result = redo(content)
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr


def test_the_size_limit_is_exact(redo):
    largest = written().ljust(64 << 20)
    assert redo(largest).returncode == 0
    assert "larger than 64 MiB" in redo(largest + b" ").stderr


def test_a_missing_file_is_named(cli):
    result = cli("redo", "absent.json")
    assert result.returncode == 1
    assert "absent.json cannot be read" in result.stderr
