"""What the wizard is told when it tries a filter or a script on the source's rows."""

from tests.console import steps


def test_filters_and_scripts_are_tried_on_the_first_rows(console, servers):
    source = servers("mariadb", "source")
    source.execute(
        "CREATE DATABASE trials",
        "USE trials",
        "CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(600), v TINYINT)",
        "INSERT INTO t SELECT seq, RPAD(IF(seq % 4, 'b', 'a'), 300, ' '), seq % 100 FROM seq_1_to_20000",
        "CREATE TABLE vacant LIKE t",
    )
    task = steps.draft(console, source, servers("mariadb", "destination"), "trials")

    def ask(function, table="t", **arguments):
        return console.call(function, id=task, database="trials", table=table, **arguments)

    assert [(it["name"], it["is_identity"]) for it in ask("list_columns")] == [("id", 1), ("name", 0), ("v", 0)]
    assert ask("try_filter", filter="name = 'A'") == {"Ok": {"sampled": 1000, "matching": 250}}
    assert ask("try_filter", "vacant", filter="name IS NULL") == {"Ok": {"sampled": 0, "matching": 0}}
    assert "error 1064" in ask("try_filter", "vacant", filter="LEFT(name) = 'a'")["Err"]["message"]
    mistake = ask("try_filter", filter="v = 1 OR\n nme = 'a'")["Err"]
    assert (mistake["line"], mistake["column"], mistake["length"]) == (2, 2, 3)

    script = "e_compose(e_drop(id == 2), e_set(v, v * 50, size, str_count(name, ' ')), e_drop_fields(name))"
    trial = ask("try_script", script=script)["Ok"]
    assert (trial["columns_after"], len(trial["rows"])) == (["id", "v", "size"], 10)
    first, second, third = (outcome for _, outcome in trial["rows"][:3])
    assert (first, second) == ({"Written": ["1", "50", "299"]}, "Dropped")
    assert "out of range" in third["Failed"]
    assert "unique key" in ask("try_script", script="e_set(id, id + 1)")["Err"]["message"]
