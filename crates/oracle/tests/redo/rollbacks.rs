//! Random interleaved transactions with savepoints, judged by a model that keeps each one's statements on a stack.

use fastrand::Rng;

use crate::lobs::{block, insert_with_marker};
use crate::mining::*;

const TABLES: [&str; 2] =
    ["create table t (id int primary key, n int)", "create table m (id int primary key, n int, body clob)"];

struct Statement {
    rows: Vec<Mined>,
    undo: Mined,
    change: String,
}

/// Few ids, so that statements often share a ROWID.
fn statement(random: &mut Rng) -> Statement {
    let (id, n, table) = (random.usize(1..4), random.u32(1..), random.usize(..2));
    let lob = ["", ",?"][table];
    let insert = format!(r#"insert into "T"("ID","N") values ('{id}','{n}')"#);
    let undo_insert = row(DELETE, r#"delete from "T" where ROWID = 'x'"#);
    let found = format!(r#"where "ID" = '{id}'"#);
    let (rows, undo, change) = match (random.u8(..4), table) {
        (0, _) => (
            vec![row(UPDATE, format!(r#"update "T" set "N" = '{n}' {found}"#)).at(id)],
            row(UPDATE, r#"update "T" set "N" = '0'"#),
            format!("update {id},?{lob} -> {id},{n}{lob}"),
        ),
        (1, _) => (
            vec![row(DELETE, format!(r#"delete from "T" {found} and "N" = '{n}'"#)).at(id)],
            row(INSERT, insert),
            format!("delete {id},{n}{lob}"),
        ),
        (_, 0) => (vec![row(INSERT, insert).at(id)], undo_insert, format!("insert {id},{n}")),
        (2, _) => {
            let rest = match random.bool() {
                true => vec![row(UPDATE, format!(r#"update "M" set "BODY" = 'ab' {found}"#)).at(id)],
                false => vec![block(id, &[(1, "a")], None), block(id, &[(2, "b")], None), row(INTERNAL, "").at(id)],
            };
            ([vec![insert_with_marker(id, n)], rest].concat(), undo_insert, format!("insert {id},{n},ab"))
        }
        _ => {
            let text = n.to_string();
            (
                vec![row(LOCATOR, ""), block(id, &[(1, &text)], None), block(id, &[], Some(text.len()))],
                row(UPDATE, r#"update "M" set "BODY" = EMPTY_CLOB()"#),
                format!("update {id},?,? -> {id},?,{n}"),
            )
        }
    };
    let rows = rows.into_iter().map(|row| Mined { table, ..row }).collect();
    Statement { rows, undo: Mined { table, ..undo.undoing(id) }, change }
}

/// The sessions share slots in different containers.
fn workload(seed: u64) -> (Vec<Mined>, Vec<String>) {
    let (mut random, mut rows, mut expected) = (Rng::with_seed(seed), Vec::new(), Vec::new());
    let mut sessions: [(u32, Option<Vec<Statement>>); 4] = Default::default();
    for _ in 0..150 {
        let session = random.usize(..4);
        let (sequence, open) = &mut sessions[session];
        let (mut written, mut is_partial) = (Vec::new(), false);
        match (open.as_mut(), random.u8(..10)) {
            (None, _) => {
                (*sequence, *open) = (*sequence + 1, Some(Vec::new()));
                written.push(row(START, ""));
            }
            (Some(stack), 0) => {
                expected.extend(stack.drain(..).map(|statement| statement.change));
                (*open, is_partial) = (None, random.bool());
                written.push(row(COMMIT, ""));
            }
            (Some(stack), choice @ 1..=3) => {
                let savepoint = if choice == 1 { 0 } else { random.usize(..=stack.len()) };
                written.extend(stack.drain(savepoint..).rev().map(|statement| statement.undo));
                is_partial = random.bool();
                written.extend((choice == 1 || is_partial).then(|| row(ROLLBACK, "")));
                open.take_if(|_| choice == 1);
            }
            (Some(stack), _) => {
                let statement = statement(&mut random);
                written.clone_from(&statement.rows);
                stack.push(statement);
            }
        }
        let xid = format!("7.{}.{}", session / 2, if is_partial { u32::MAX } else { *sequence });
        rows.extend(written.into_iter().map(|row| Mined { container: session as u32 % 2, ..row.by(&xid) }));
    }
    (rows, expected)
}

#[test]
fn exactly_the_surviving_statements_are_emitted() {
    let mut changes = 0;
    for seed in 0..300 {
        let (rows, expected) = workload(seed);
        let memory_limit = [usize::MAX, 2000, 0][seed as usize % 3];
        changes += expected.len();
        assert_eq!(decode_with(&TABLES, &rows, memory_limit, summary), Ok(expected), "seed {seed}");
    }
    assert!(changes > 2000, "{changes}");
}

#[test]
fn a_rollback_reaches_back_through_many_blocks_in_any_order_within_an_array() {
    let padding = " ".repeat(500);
    let insert = |id| row(INSERT, format!(r#"insert into "T"("ID"){padding} values ('{id}')"#)).at(id);
    let undone: Vec<_> = (3000..9000).collect();
    let undo = undone.rchunks(20).flatten().map(|&id| row(DELETE, "").undoing(id));
    let rows = committed((0..9000).map(insert).chain(undo).chain([insert(9000)]));
    let expected = (0..3000).chain([9000]).map(row_id).collect();
    assert_eq!(decode_with(&TABLES, &rows, usize::MAX, |change| change.row_id.unwrap().to_string()), Ok(expected));
}
