use penstock_oracle::Cause;

use crate::mining::*;

const MEMO: &str = "create table m (id int primary key, n int, body clob)";
const TWO_LOBS: &str = "create table m (id int primary key, note clob, body clob)";

fn locator(id: usize) -> String {
    format!(
        r#"DECLARE loc_c CLOB; buf_c VARCHAR2(9); BEGIN select "BODY" into loc_c from "M" where "ID" = '{id}' for update;"#
    )
}

fn write(offset: usize, text: &str) -> String {
    format!(" buf_c := '{text}'; dbms_lob.write(loc_c, {}, {offset}, buf_c);", text.chars().count())
}

pub fn block(id: usize, writes: &[(usize, &str)], trim: Option<usize>) -> Mined {
    let trim = trim.map(|length| format!(" dbms_lob.trim(loc_c, {length});"));
    let calls: String = writes.iter().map(|(offset, text)| write(*offset, text)).chain(trim).collect();
    Mined { status: 2, ..row(WRITE, format!("{}{calls} END;", locator(id))) }
}

pub fn insert_with_marker(id: usize, n: u32) -> Mined {
    row(INSERT, format!(r#"insert into "M"("ID","N","BODY") values ('{id}','{n}',EMPTY_CLOB())"#))
}

fn update(assignments: &str) -> Mined {
    row(UPDATE, format!(r#"update "M" set {assignments} where "ID" = '1'"#))
}

#[test]
fn random_edits_give_what_they_do_to_a_string() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let (mut rows, mut model) = (vec![insert_with_marker(1, 5)], Vec::new());
        for _ in 0..random.usize(1..8) {
            let start = random.usize(..=model.len());
            let text: String = (0..random.usize(..4)).map(|_| random.choice(['a', 'é', '仓', '📦']).unwrap()).collect();
            if text.is_empty() {
                model.truncate(start);
                rows.push(block(1, &[], Some(start)));
            } else {
                model.splice(start..model.len().min(start + text.chars().count()), text.chars());
                rows.push(block(1, &[(start + 1, &text)], None));
            }
        }
        let changes = decode_with(&[MEMO], &committed(rows), usize::MAX, summary).unwrap();
        assert_eq!(changes.last().unwrap().rsplit(',').next().unwrap(), String::from_iter(model));
    }
}

#[test]
fn writes_after_a_finished_insert_build_on_it_and_can_be_undone_alone() {
    let mut rows = vec![insert_with_marker(1, 5), row(INTERNAL, "").at(1), block(1, &[(1, "late")], None)];
    check(MEMO, &committed(rows.clone()), Ok(&["insert 1,5,", "update 1,?,? -> 1,?,late"]));
    rows.push(update(r#""BODY" = EMPTY_CLOB()"#).undoing(1));
    check(MEMO, &committed(rows.clone()), Ok(&["insert 1,5,"]));
    *rows.last_mut().unwrap() = row(DELETE, "").undoing(1);
    check(MEMO, &committed(rows), Ok(&[]));
}

#[test]
fn an_update_of_a_column_and_a_lob_is_one_change() {
    let mut rows = vec![update(r#""N" = '6', "BODY" = EMPTY_CLOB()"#), row(LOCATOR, ""), block(1, &[(1, "x")], None)];
    check(MEMO, &committed(rows.clone()), Ok(&["update 1,?,? -> 1,6,x"]));
    rows.push(update(r#""N" = '5', "BODY" = EMPTY_CLOB()"#).undoing(1));
    check(MEMO, &committed(rows.clone()), Ok(&[]));
    *rows.last_mut().unwrap() = update(r#""BODY" = EMPTY_CLOB()"#).undoing(1);
    check(MEMO, &committed(rows), Err(Cause::LobValueNotInRedo));
}

#[test]
fn an_undo_that_may_cover_part_of_a_statement_stops() {
    let undo = |assignments| update(assignments).undoing(1);
    let both = [block(1, &[(1, "x")], Some(1)), update(r#""NOTE" = 'y'"#).at(1)];
    let undone = |assignments| committed(both.iter().cloned().chain([undo(assignments)]));
    check(TWO_LOBS, &undone(r#""NOTE" = NULL, "BODY" = NULL"#), Ok(&[]));
    check(TWO_LOBS, &undone(r#""NOTE" = NULL"#), Err(Cause::LobValueNotInRedo));

    let mut rows = vec![insert_with_marker(1, 5), update(r#""BODY" = 'x'"#).at(1), undo(r#""BODY" = NULL"#)];
    check(MEMO, &committed(rows.clone()), Err(Cause::LobValueNotInRedo));
    rows.push(row(DELETE, "").undoing(1));
    check(MEMO, &committed(rows), Ok(&[]));

    let append =
        [block(1, &[(1, "x")], Some(1)), row(LOCATOR, ""), block(1, &[(2, "y")], None), undo(r#""BODY" = NULL"#)];
    check(MEMO, &committed(append), Err(Cause::LobValueNotInRedo));
}

#[test]
fn content_that_is_not_wholly_in_the_redo_stops() {
    let bare = |text| row(WRITE, write(1, text));
    for rest in [
        vec![block(1, &[(1, "a"), (3, "c")], None)],
        vec![block(1, &[(1, "a")], Some(2))],
        vec![block(2, &[(1, "another row")], None)],
        vec![block(1, &[(1, "a")], None), update(r#""BODY" = EMPTY_CLOB()"#).at(1)],
        vec![row(LOCATOR, locator(1)), bare("mine"), bare("the next row"), insert_with_marker(2, 5)],
    ] {
        check(MEMO, &committed([vec![insert_with_marker(1, 5)], rest].concat()), Err(Cause::LobValueNotInRedo));
    }
}

#[test]
fn a_locator_alone_changes_nothing() {
    check(MEMO, &committed([row(LOCATOR, locator(1))]), Ok(&[]));
}

#[test]
fn without_a_key_a_lob_update_needs_its_rowid() {
    let (table, replace) = ("create table m (id int, body clob)", block(1, &[(1, "x")], Some(1)));
    check(table, &committed([replace.clone()]), Err(Cause::NoRowIdentity));
    let rows = committed([replace, row(INTERNAL, "").at(7)]);
    assert_eq!(decode_with(&[table], &rows, 0, |change| change.row_id.unwrap().to_string()), Ok(vec![row_id(7)]));
}
