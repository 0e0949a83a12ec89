use penstock_oracle::{Change, ChangeKind, Value};
use serde_json::{Value as Json, json};

use crate::mining::{Mined, decode_with};

struct Case {
    id: String,
    table: String,
    rows: Vec<Mined>,
    expect: Json,
}

fn cases() -> Vec<Case> {
    let text = |json: &Json| json.as_str().unwrap_or_default().to_owned();
    let mined = |row: &Json| Mined {
        scn: row["scn"].as_u64().unwrap(),
        xid: text(&row["xid"]),
        code: row["operation_code"].as_u64().unwrap() as u16,
        rollback: row["rollback"] == 1,
        continued: row["csf"] == 1,
        status: row["status"].as_u64().unwrap() as u16,
        row_id: text(&row["row_id"]),
        sql: text(&row["sql_redo"]).into(),
        ..Mined::default()
    };
    let case = |line| {
        let case: Json = serde_json::from_str(line).unwrap();
        let rows = case["rows"].as_array().unwrap().iter().map(mined).collect();
        Case { id: text(&case["id"]), table: text(&case["table"]), rows, expect: case["expect"].clone() }
    };
    include_str!("cases.jsonl").lines().map(case).collect()
}

fn as_json(change: Change<'_>) -> Json {
    let image = |row: &[Value]| -> Json {
        let logged = change.layout.columns().iter().zip(row).filter(|(_, value)| **value != Value::Unlogged);
        logged.map(|(column, value)| (&column.name, value.is_present().then(|| value.to_string()))).collect()
    };
    let (op, before, after) = match &change.kind {
        ChangeKind::Insert(row) => ("insert", Json::Null, image(row)),
        ChangeKind::Update { before, after } => ("update", image(before), image(after)),
        ChangeKind::Delete(row) => ("delete", image(row), Json::Null),
        ChangeKind::Truncate => ("truncate", Json::Null, Json::Null),
        ChangeKind::Drop => ("drop", Json::Null, Json::Null),
        ChangeKind::Ddl(sql) => ("ddl", Json::Null, json!({"sql": sql})),
    };
    json!({"op": op, "before": before, "after": after})
}

fn outcome(case: &Case, rows: &[Mined], memory_limit: usize) -> Json {
    match decode_with(&[&case.table], rows, memory_limit, as_json) {
        Ok(changes) => changes.into(),
        Err(error) => json!({"error": error.to_string().split(':').next()}),
    }
}

#[test]
fn every_case_holds_in_memory_and_on_disk() {
    let cases = cases();
    assert_eq!(cases.len(), 79);
    for case in &cases {
        for memory_limit in [usize::MAX, 0] {
            assert_eq!(outcome(case, &case.rows, memory_limit), case.expect, "{}", case.id);
        }
    }
}

#[test]
fn text_may_be_continued_at_any_byte() {
    for case in cases() {
        for piece_bytes in [1, 7] {
            let pieces = case.rows.iter().flat_map(|row| {
                let is_control = [6, 7, 34, 36].contains(&row.code);
                let pieces = row.sql.chunks(piece_bytes).filter(move |_| !is_control);
                let pieces = pieces.map(|piece| Mined { sql: piece.into(), continued: true, ..row.clone() });
                pieces.chain([Mined { sql: Vec::new(), ..row.clone() }])
            });
            assert_eq!(outcome(&case, &pieces.collect::<Vec<_>>(), usize::MAX), case.expect, "{}", case.id);
        }
    }
}

#[test]
fn no_cut_of_a_statement_panics_and_none_of_an_insert_passes() {
    for case in cases() {
        for (index, row) in case.rows.iter().enumerate() {
            for length in 0..row.sql.len().min(400) {
                let mut rows = case.rows.clone();
                rows[index].sql.truncate(length);
                let outcome = outcome(&case, &rows, usize::MAX);
                if case.id.starts_with("lit-") && row.code == 1 {
                    assert_eq!(outcome, json!({"error": "malformed_sql"}), "{} cut at {length}", case.id);
                }
            }
        }
    }
}

#[test]
fn no_mutation_panics_or_depends_on_spilling() {
    const CODES: [u16; 16] = [0, 1, 2, 3, 5, 6, 7, 9, 10, 11, 25, 29, 36, 68, 92, 255];
    const SPLINTERS: [&str; 12] = ["'", "\"", "\\", "(", ")", ",", "é", "📦", "-", "0", "ff", "99999999999999999999"];
    let (cases, mut random) = (cases(), fastrand::Rng::with_seed(1));
    for round in 0..6000 {
        let case = &cases[round % cases.len()];
        let mut rows = case.rows.clone();
        for _ in 0..random.usize(1..4) {
            let (index, other) = (random.usize(..rows.len()), random.usize(..rows.len()));
            let at = random.usize(..=rows[index].sql.len());
            let end = rows[index].sql.len().min(at + random.usize(..3));
            match random.u8(..9) {
                0 => rows[index].code = random.choice(CODES).unwrap(),
                1 => rows[index].rollback ^= true,
                2 => rows[index].continued ^= true,
                3 => rows.swap(index, other),
                4 => rows.insert(index, rows[other].clone()),
                5 => rows.insert(index, random.choice(&random.clone().choice(&cases).unwrap().rows).unwrap().clone()),
                _ => drop(rows[index].sql.splice(at..end, random.choice(SPLINTERS).unwrap().bytes())),
            }
        }
        assert_eq!(outcome(case, &rows, usize::MAX), outcome(case, &rows, 0), "round {round}");
    }
}
