"""What the docs and the commands give to a reader works as it is."""

import json
import os
import re
import subprocess
from pathlib import Path

import jsonschema_rs
import pytest

from devtools.servers import PASSWORD, USER
from tests.console.steps import wait_until_equal
from tests.support.rest import ROOT, task_file

PROJECT = Path(__file__).parents[2]
SMALLEST = {"name": "a", "source": "mysql://a@db1", "destination": "mysql://a@db2", "objects": [{"database": "a"}]}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)


def output(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def schema(penstock):
    return json.loads(output(penstock, "schema"))


def test_the_commands_of_the_page_start_a_task(penstock, console, source, destination, database, tmp_path):
    script = "\n".join(blocks(PROJECT / "docs/rest-api.md", "sh"))
    for written, here in {
        "penstock token": f"{penstock} token",
        "penstock-data": console.data_dir,
        "http://127.0.0.1:3000": console.url,
        "//sync:": f"//{USER}:",
        "db1:3306": f"127.0.0.1:{source.port}",
        "db2:3306": f"127.0.0.1:{destination.port}",
        '"shop"}]': f'"{database}"}}], "tuning": {{"change_log_mb": 16}}',
    }.items():
        assert written in script
        script = script.replace(written, str(here))
    environment = os.environ | {"SOURCE_PASSWORD": PASSWORD, "DESTINATION_PASSWORD": PASSWORD, "no_proxy": "*"}
    assert json.loads(output("bash", "-euo", "pipefail", "-c", script, env=environment))["state"] == "running"
    wait_until_equal(source, destination, database)


def test_the_task_files_in_the_docs_fit_the_schema(schema):
    validator, whole = jsonschema_rs.validator_for(schema, validate_formats=True), 0
    for page in [PROJECT / "README.md", *(PROJECT / "docs").glob("*.md")]:
        for text in blocks(page, "json"):
            if text.strip().startswith('"'):
                validator.validate(SMALLEST | json.loads(f"{{{text}}}"))
            elif '"objects"' in text and '"source"' in text:
                validator.validate(json.loads(text))
                whole += 1
    assert whole >= 5


def test_the_schema_refuses_what_is_misspelt(schema):
    validator = jsonschema_rs.validator_for(schema)
    assert validator.is_valid(SMALLEST | {"$schema": "task.schema.json"})
    for mistake in [
        {"phase": ["full"]},
        {"phases": ["ful"]},
        {"objects": [{"database": "a", "tables": [{"name": "t", "were": "id > 1"}]}]},
        {"tuning": {"chunk_row": 1}},
        {"schedule": {"every": "day", "at": "02:00", "time_zone": "UTC", "mised": "skip"}},
        {"destination": {"subscription": {"topic": "a", "listn": "127.0.0.1:1"}}},
    ]:
        assert not validator.is_valid(SMALLEST | mistake), mistake


def test_a_file_may_name_its_schema(penstock, schema, api, source, destination, database, tmp_path):
    assert api.send("GET", f"{ROOT}/task.schema.json").value == schema
    file = {"$schema": "task.schema.json"} | task_file(source, destination, database)
    api("create_task", file)
    (tmp_path / "task.json").write_text(json.dumps(file))
    output(penstock, "precheck", "task.json", cwd=tmp_path)


def test_bash_completes_commands_and_flags(penstock):
    script = f"""{output(penstock, "completions", "bash")}
        complete -p penstock
        COMP_WORDS=(penstock tok) COMP_CWORD=1; _penstock penstock tok penstock; echo "${{COMPREPLY[@]}}"
        COMP_WORDS=(penstock token --r) COMP_CWORD=2; _penstock penstock --r token; echo "${{COMPREPLY[@]}}"
    """
    assert output("bash", input=script).splitlines()[1:] == ["token", "--read-only"]
