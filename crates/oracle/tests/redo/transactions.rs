use penstock_oracle::{Cause, Decoder, Layout, RedoError};

use crate::mining::*;

const TABLE: &str = "create table t (id int primary key, a int, b int)";

fn insert(id: usize) -> Mined {
    row(INSERT, format!(r#"insert into "T"("ID","A","B") values ('{id}',NULL,NULL)"#)).at(id)
}

fn update(rest: &str) -> Mined {
    row(UPDATE, format!(r#"update "S"."T" {rest}"#)).at(1)
}

fn ddl(sql: &str) -> Vec<Mined> {
    committed([row(DDL, sql)]).into_iter().map(|row| row.by("9.9.9")).collect()
}

fn stored_insert(values: &[&str]) -> Mined {
    let names: Vec<_> = (1..=values.len()).map(|position| format!(r#""COL {position}""#)).collect();
    let values: Vec<_> = values.iter().map(|digits| format!("HEXTORAW('{digits}')")).collect();
    let sql = format!(r#"insert into "T"({}) values ({})"#, names.join(","), values.join(","));
    Mined { status: 2, info: "Dictionary Mismatch", ..row(INSERT, sql).at(1) }
}

#[test]
fn what_is_rolled_back_cannot_fail() {
    let faulty = [row(INSERT, "nonsense").at(1), row(UNSUPPORTED, "Unsupported").at(2)];
    let undo = [row(UNSUPPORTED, "Unsupported").undoing(2), row(DELETE, "").undoing(1)];
    check(TABLE, &committed([[insert(3)].as_slice(), &faulty, &undo].concat()), Ok(&["insert 3,NULL,NULL"]));
    let unfinished = Mined { continued: true, ..insert(1) };
    check(TABLE, &[row(START, ""), unfinished, row(DELETE, "").undoing(9), row(ROLLBACK, "")], Ok(&[]));
}

#[test]
fn an_undo_must_reverse_its_change_exactly() {
    let change = update(r#"set "A" = '1', "B" = '2' where "ID" = '1'"#);
    for undo in [update(r#"set "A" = NULL"#), row(DELETE, ""), row(INSERT, "")] {
        check(TABLE, &committed([insert(1), change.clone(), undo.undoing(1)]), Err(Cause::UnmatchedUndo));
    }
    check(TABLE, &committed([insert(1), change, row(UNSUPPORTED, "").undoing(1)]), Ok(&["insert 1,NULL,NULL"]));
    let statement_in_two = [insert(1), row(UNSUPPORTED, "").at(1), row(DELETE, "").undoing(1)];
    check(TABLE, &committed(statement_in_two), Err(Cause::UnmatchedUndo));
}

#[test]
fn without_rowids_an_undo_cancels_the_newest_change() {
    let logical = |row| Mined { row_id: "AAAWExAAAAAAAAAAAA".into(), ..row };
    let rows = [insert(1), insert(2), row(DELETE, "").undoing(2)].map(logical);
    check(&format!("{TABLE} organization index"), &committed(rows), Ok(&["insert 1,NULL,NULL"]));
}

#[test]
fn a_transaction_that_is_mined_again_counts_once() {
    check(TABLE, &committed([insert(1), row(START, ""), insert(1)]), Ok(&["insert 1,NULL,NULL"]));
}

#[test]
fn rows_that_logminer_doubts_stop() {
    for (status, cause) in [(2, Cause::DictionaryMismatch), (3, Cause::DictionaryMismatch), (4, Cause::RedoGap)] {
        check(TABLE, &committed([Mined { status, ..insert(1) }]), Err(cause));
    }
    check(TABLE, &[insert(1).by("0.0.0")], Err(Cause::UnsupportedOperation));
    check(TABLE, &committed([row(77, "").at(1)]), Err(Cause::UnsupportedOperation));
    check(TABLE, &committed([Mined { continued: true, ..insert(1) }, update("")]), Err(Cause::IncompleteStatement));
}

#[test]
fn images_hold_only_what_the_redo_says() {
    let aliased = update(r#"a set a."A" = '1' where a."ID" = '1' and a."B" = Unsupported Type and a.ROWID = 'x';"#);
    check(TABLE, &committed([aliased]), Ok(&["update 1,?,? -> 1,1,?"]));
    let rows = committed([update(r#"set "A" = '1' where "ID" = '1' and "B" IS NULL and "C" IS NULL"#)]);
    check(TABLE, &rows, Err(Cause::DictionaryMismatch));
    let rows = [ddl("alter table t add c int default 7"), rows].concat();
    check(TABLE, &rows, Ok(&["ddl", "update 1,?,NULL,? -> 1,1,NULL,?"]));
    check(TABLE, &committed([update(r#"set "A" = '1', "A" = '2' where "ID" = '1'"#)]), Err(Cause::MalformedSql));
}

#[test]
fn hidden_columns_are_passed_over_unless_they_may_hold_data() {
    let hidden = r#""SYS_NC00004$" = HEXTORAW('01'), "SYS_C00002_31050914:07:33$" = NULL"#;
    let rows = committed([update(&format!(r#"set {hidden}, "A" = '1' where "ID" = '1'"#))]);
    check(TABLE, &rows, Ok(&["update 1,?,? -> 1,1,?"]));
    check("create table t (id int primary key, a int, home address)", &rows, Err(Cause::DictionaryMismatch));
}

#[test]
fn a_row_needs_a_key_or_all_its_columns() {
    let rows = committed([update(r#"set "A" = '1' where "ID" = '1'"#)]);
    check("create table t (id int not null unique, a int)", &rows, Ok(&["update 1,? -> 1,1"]));
    check("create table t (id int unique, a int)", &rows, Err(Cause::NoRowIdentity));
    check(TABLE, &[ddl("alter table t drop primary key"), rows].concat(), Err(Cause::NoRowIdentity));
}

#[test]
fn stored_positions_follow_the_ddl() {
    let (two, three) = (committed([stored_insert(&["c102", "c104"])]), stored_insert(&["c102", "c103", "c104"]));
    check(TABLE, &two, Err(Cause::DictionaryMismatch));
    check(TABLE, &[ddl("alter table t set unused (a)"), two.clone()].concat(), Err(Cause::DictionaryMismatch));
    check(TABLE, &[ddl("alter table t drop column a"), two].concat(), Ok(&["ddl", "insert 1,3"]));
    let unused = ddl("alter table t set unused (a)");
    check(TABLE, &[unused.clone(), committed([three.clone()])].concat(), Ok(&["ddl", "insert 1,3"]));
    check(TABLE, &committed([vec![three], unused].concat()), Err(Cause::DictionaryMismatch));
}

#[test]
fn ddl_that_cannot_be_followed_stops() {
    for sql in ["alter table t scramble", "alter table t drop column z", "flashback table t to before drop"] {
        check(TABLE, &ddl(sql), Err(Cause::DdlNeedsRecopy));
    }
    check(TABLE, &ddl("/* nightly */ alter table t move\0"), Ok(&["ddl"]));
    check("create table t (id int)", &ddl("alter table t move"), Err(Cause::DdlNeedsRecopy));
    let internal = Mined { info: "INTERNAL DDL", ..row(DDL, "alter table t add partition values less than (5)") };
    check(TABLE, &committed([internal]), Ok(&[]));
    let (drop, later) = (ddl("drop table t"), committed([insert(1)]));
    check(TABLE, &[drop.clone(), later.clone()].concat(), Err(Cause::DictionaryMismatch));
    check(TABLE, &[drop, ddl(TABLE), later].concat(), Ok(&["drop", "ddl", "insert 1,NULL,NULL"]));
}

#[test]
fn many_small_transactions_spill_at_the_limit_and_stay_open() {
    let missing_folder = tempfile::tempdir().unwrap().path().to_owned();
    let mut decoder = Decoder::new(missing_folder, 10_000);
    let table = decoder.follow(Layout::from_script(TABLE).unwrap());
    let mut push = |slot: usize| {
        let row = Mined { scn: slot as u64, ..insert(slot).by(&format!("1.{slot}.1")) };
        decoder.push(&row.borrowed(table), |_| Ok::<_, RedoError>(())).err().map(|error| (slot, error.cause()))
    };
    let (slot, cause) = (0..1000).find_map(&mut push).unwrap();
    assert!((20..200).contains(&slot) && cause == Cause::SpillFailed, "{slot} {cause:?}");
    assert!(decoder.open_transactions().map(|open| open.scn).eq(0..=slot as u64));
}
