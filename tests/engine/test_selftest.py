import pytest

from devtools.servers import BINLOG, PASSWORD
from tests.support.selftest import selftest


@pytest.mark.long
@pytest.mark.parametrize(("source", "destination"), [("mariadb", "mysql"), ("mysql", "mariadb")])
def test_it_passes_and_leaves_nothing(penstock, tmp_path, servers, source, destination):
    source, destination = servers(source, "source"), servers(destination, "destination")
    destination.execute("CREATE DATABASE kept")
    code, report = selftest(
        penstock, tmp_path, source.url, destination.url, "--schema=scratch", "--destination-schema=kept"
    )
    assert (code, report.count("\npassed "), "not run" in report) == (0, 9, False), report
    assert PASSWORD not in report
    assert "127.0.0.1" not in report
    assert source.execute("SHOW DATABASES LIKE 'scratch'") == destination.execute("SHOW TABLES FROM kept") == []
    assert destination.execute("SELECT * FROM penstock_meta.claims WHERE task LIKE 'selftest%'") == []


def test_a_failure_is_reported_and_cleaned_up(penstock, tmp_path, private_server, servers):
    source = private_server("mariadb", *BINLOG, "--binlog-format=STATEMENT")
    code, report = selftest(penstock, tmp_path, source.url, servers("mariadb", "destination").url, "--schema=failing")
    assert (code, "binlog_format" in report, "FAILED   Every type, copied" in report) == (1, True, True), report
    assert source.execute("SHOW DATABASES LIKE 'failing'") == []


@pytest.mark.parametrize("schema", [None, "a`; DROP DATABASE mysql"])
def test_a_schema_with_tables_or_an_odd_name_is_refused(penstock, tmp_path, task, schema):
    code, error = selftest(
        penstock, tmp_path, task.source.url, task.destination.url, "--schema", schema or task.database
    )
    assert (code, "cannot name" in error, "holds marks" in error) == (2, bool(schema), not schema)
    assert task.at_source("SHOW TABLES") == [("marks",)]
