//! Writes mined rows, and runs them through a decoder.

use penstock_oracle::{Cause, Change, ChangeKind, Decoder, Layout, MinedRow, RedoError, RowId, TableId, Value};

pub const INTERNAL: u16 = 0;
pub const INSERT: u16 = 1;
pub const DELETE: u16 = 2;
pub const UPDATE: u16 = 3;
pub const DDL: u16 = 5;
pub const START: u16 = 6;
pub const COMMIT: u16 = 7;
pub const LOCATOR: u16 = 9;
pub const WRITE: u16 = 10;
pub const ROLLBACK: u16 = 36;
pub const UNSUPPORTED: u16 = 255;

#[derive(Clone, Debug, Default)]
pub struct Mined {
    pub scn: u64,
    pub container: u32,
    pub xid: String,
    pub code: u16,
    pub rollback: bool,
    pub continued: bool,
    pub status: u16,
    pub info: &'static str,
    pub table: usize,
    pub row_id: String,
    pub sql: Vec<u8>,
}

/// With the placeholder ROWID.
pub fn row(code: u16, sql: impl Into<Vec<u8>>) -> Mined {
    Mined { xid: "1.2.3".into(), code, row_id: "A".repeat(18), sql: sql.into(), ..Mined::default() }
}

pub fn row_id(number: usize) -> String {
    format!("AAAWEx{number:012}")
}

impl Mined {
    pub fn at(self, number: usize) -> Self {
        Self { row_id: row_id(number), ..self }
    }

    pub fn undoing(self, number: usize) -> Self {
        Self { rollback: true, ..self.at(number) }
    }

    pub fn by(self, xid: &str) -> Self {
        Self { xid: xid.into(), ..self }
    }

    pub fn borrowed(&self, table: TableId) -> MinedRow<'_> {
        MinedRow {
            scn: self.scn,
            container: self.container,
            xid: self.xid.parse().unwrap(),
            operation_code: self.code,
            rollback: self.rollback,
            continued: self.continued,
            status: self.status,
            info: self.info,
            table: Some(table),
            row_id: RowId::parse(&self.row_id).unwrap(),
            sql_redo: &self.sql,
        }
    }
}

pub fn committed(rows: impl IntoIterator<Item = Mined>) -> Vec<Mined> {
    [row(START, "")].into_iter().chain(rows).chain([row(COMMIT, "")]).collect()
}

/// Every row is its table's, by its place in `tables`.
pub fn decode_with<T>(
    tables: &[&str],
    rows: &[Mined],
    memory_limit: usize,
    keep: impl Fn(Change<'_>) -> T,
) -> Result<Vec<T>, RedoError> {
    let (mut decoder, mut changes) = (Decoder::new(std::env::temp_dir(), memory_limit), Vec::new());
    let ids: Vec<_> = tables.iter().map(|table| decoder.follow(Layout::from_script(table).unwrap())).collect();
    for row in rows {
        decoder.push(&row.borrowed(ids[row.table]), |change| {
            changes.push(keep(change));
            Ok::<_, RedoError>(())
        })?;
    }
    Ok(changes)
}

/// Such as `update 1,?,NULL -> 1,x,NULL`, where `?` is unlogged.
pub fn summary(change: Change<'_>) -> String {
    let cell = |value: &Value| match value {
        Value::Unlogged => "?".into(),
        Value::Null => "NULL".into(),
        value => value.to_string(),
    };
    let image = |row: &[Value]| row.iter().map(cell).collect::<Vec<_>>().join(",");
    match &change.kind {
        ChangeKind::Insert(row) => format!("insert {}", image(row)),
        ChangeKind::Update { before, after } => format!("update {} -> {}", image(before), image(after)),
        ChangeKind::Delete(row) => format!("delete {}", image(row)),
        ChangeKind::Ddl(_) => "ddl".into(),
        other => format!("{other:?}").to_lowercase(),
    }
}

#[track_caller]
pub fn check(table: &str, rows: &[Mined], expected: Result<&[&str], Cause>) {
    let outcome = decode_with(&[table], rows, usize::MAX, summary);
    let expected = expected.map(|changes| changes.iter().map(ToString::to_string).collect());
    assert_eq!(outcome.clone().map_err(|error| error.cause()), expected, "{outcome:?}");
}
