use penstock_core::{ErrorKind, Value};

use super::{CONTEXT, bind, run, sample};
use crate::etl::Script;

/// The values of the added columns, or `None` if the row is dropped.
fn added(script: &str) -> Option<String> {
    run(script).unwrap().map(|row| row[10..].join(" "))
}

#[test]
fn statements_choose_and_sequence() {
    for (script, expected) in [
        ("e_if(id > 1, e_set(a, 1), id > 2, e_set(b, a + 1), id > 9, e_set(c, 3))", Some("1 2 NULL")),
        ("e_switch(id > 9, e_set(a, 1), id > 2, e_set(a, 2), id > 1, e_set(a, 3))", Some("2")),
        ("e_switch(gone > 9, DROP, default=e_set(a, 'other'))", Some("other")),
        ("e_if_else(id > 9, KEEP, e_compose(e_set(a, 1), DROP))", None),
        ("e_compose( # why\n e_drop(gone > 1), /* and */ e_keep(id == 7), )", Some("")),
        ("\u{feff}e_compose(KEEP # why\r, e_set(a, 1)\n)", Some("1")),
        ("e_keep(gone > 1)", None),
        ("e_drop(state == 'paid')", None),
        ("e_compose(e_set(t, id * 2, a, t + 1), e_drop_fields(t))", Some("15")),
        ("e_compose(e_set(a, 'ë'), tail_replace_string_field('ë', 'e', true), e_set(b, name))", Some("e Zoe Straße")),
    ] {
        assert_eq!(added(script).as_deref(), expected, "{script}");
    }
}

#[test]
fn one_script_serves_every_table() {
    let script = "e_compose(
        e_if(op_and(op_gt(`age`, 1), op_eq(__TB__, 'users')), DROP),
        e_if(regex_match(__TB__, '^ord'), e_compose(e_rename(name, 'who'), e_drop_fields('w.*t', `tags`, 'none'))),
        e_set(phone, str_mask(phone, 0, 3), who, str_lower(who), name, price),
        e_switch(age > 1, KEEP, default=DROP))";
    let program = bind(script, &sample().0).unwrap();
    assert_eq!((&program.renamed, &program.dropped), (&vec![(1, "who".into())], &vec![5, 7]));
    assert_eq!((&program.read, &program.assigned, &program.added[0].name), (&vec![1, 2], &vec![1], &"name".into()));
    assert!(program.is_repeatable && !program.drops_rows && Script::parse(script).unwrap().names_tables());
    let notes = [
        "Line 3: the table has no column none.",
        "Line 4: left out, because the table has no column phone.",
        "Line 5: left out, because the table has no column age.",
    ];
    assert_eq!(program.notes, notes);
    assert_eq!(program.lacking, ["none", "phone", "age"]);
    assert!(bind("e_if(__DB__ == 'other', e_set(a, dt_now()))", &sample().0).unwrap().is_empty());
    assert_eq!(bind("e_keep_fields(id, 'name|price', big)", &sample().0).unwrap().dropped, [3, 4, 5, 6, 7, 8]);
}

#[test]
fn a_drop_by_the_row_is_told_from_one_by_anything_else() {
    for (script, expected) in [
        ("e_compose(e_set(at, dt_now()), e_drop(id > 1))", true),
        ("e_switch(id > 1, DROP, __OPERATION__ == 'UPDATE', e_set(a, 1))", true),
        ("e_drop(__OPERATION__ == __OP_DELETE__)", false),
        ("e_keep(made > dt_now())", false),
        ("e_compose(e_set(at, dt_now(), later, at), e_drop(made < later))", false),
        ("e_compose(e_if(dt_now() > made, e_set(gone, 1)), e_drop(gone == 1))", false),
    ] {
        let program = bind(script, &sample().0).unwrap();
        assert_eq!((program.drops_by_row, program.is_repeatable), (expected, false), "{script}");
    }
}

#[test]
fn added_columns_get_types_that_hold_their_values() {
    let script = "e_set(a, id + 1, b, big, c, price * 0.5, d, weight, e, name + __TB__, f, str_replace(name, 'a', name + name), \
        g, dt_now_millis(), h, id > 1, i, null, j, 1, j, 2.25)";
    let program = bind(script, &sample().0).unwrap();
    let declared: Vec<_> = program.added.iter().map(|column| column.declared.as_str()).collect();
    let expected = "bigint decimal(20,0) decimal(65,3) double varchar(255) longtext datetime(3) tinyint(1) \
        varchar(255) decimal(65,2)";
    assert_eq!((declared.join(" ").as_str(), program.is_repeatable), (expected, false));
}

#[test]
fn mistakes_are_placed() {
    for (script, expected) in [
        ("", "line 1, column 1: Expected a value or a statement, but found the end."),
        ("e_set(`名`,\n  ‘a’)", "line 2, column 3: This is a curly quote."),
        ("e_set(a, 1", "column 6: This is not closed by a )."),
        ("e_set(a, 1) e_set(b, 2)", "column 13: A script is one statement."),
        ("e_set(a)", "column 1: Write e_set(`column`, value, …)."),
        ("e_drop(id = 1)", "To compare, write ==."),
        ("e_drop(`id` = 1)", "To compare, write ==."),
        ("str_upper(name)", "A statement is needed"),
        ("e_sett(a, 1)", "no function or statement e_sett"),
        ("e_set(a, e_drop())", "column 10: e_drop is a statement"),
        ("e_set(a, __TABLE__)", "no variable __TABLE__"),
        ("e_set(__TB__, 'a')", "A column's name is needed"),
        ("e_drop(name)", "Here belongs a condition"),
        ("e_set(made, 1)", "made holds a date, and cannot be set to a number"),
        ("e_set(a, 1, a, 'x')", "a holds a number"),
        ("e_if(id > 1, e_drop_fields(name))", "column 14: Every row of a table must get the same columns."),
        ("e_rename(name, `PRICE`)", "already has a column PRICE"),
        ("e_drop_fields('.*')", "without a column"),
        ("e_set(``, 1)", "1 to 64"),
    ] {
        let message = run(script).unwrap_err();
        assert!(message.contains(expected), "{script}: {message}");
    }
    for huge in ["(".repeat(60_000), "-".repeat(60_000), "1+".repeat(30_000), "a?b:".repeat(9000), " ".repeat(70_000)] {
        assert!(run(&huge).unwrap_err().contains("at most"));
    }
    let patterns = format!("e_compose(e_drop_fields({}), e_drop(regex_match(name, 'a')))", "'a.*', 'id', ".repeat(32));
    assert!(run(&patterns).unwrap_err().contains("at most 32 regular"));
    assert_eq!(added(&format!("e_set(a, {}id{})", "op_neg(".repeat(62), ")".repeat(62))).unwrap(), "7");
}

#[test]
fn a_value_that_was_not_logged_is_not_null() {
    let (table, mut row) = sample();
    row[1] = Value::Unlogged;
    let error = bind("e_drop(op_is_null(name))", &table).unwrap().run(&mut row, &CONTEXT).unwrap_err();
    assert!(error.kind() == ErrorKind::Unsupported && error.to_string().ends_with("log lacks name"));
    assert!(bind("tail_replace_string_field('a', 'b', true)", &table).unwrap().run(&mut row, &CONTEXT).unwrap());
    assert_eq!(row[1], Value::Unlogged);
}
