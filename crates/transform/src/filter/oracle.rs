//! The Oracle columns behind a translated layout.

use penstock_core::{Table, TableName};
use penstock_sql::oracle::{ColumnSchema, TableSchema};
use serde::Deserialize;

pub struct OracleColumn {
    pub schema: ColumnSchema,
    /// Its values may have lost digits on their way into the layout.
    pub is_rounded: bool,
}

/// What is needed of the connector's notes in a layout's origin.
#[derive(Deserialize)]
struct Notes {
    schema: TableSchema,
    columns: Vec<Carried>,
}

#[derive(Deserialize)]
struct Carried {
    source: usize,
    round: bool,
}

fn notes(table: &Table) -> Option<Notes> {
    serde_json::from_str(&table.origin.as_ref()?.notes).ok()
}

/// Its owner and name. `None` for any other source.
pub(crate) fn oracle_name(table: &Table) -> Option<TableName> {
    notes(table).map(|Notes { schema, .. }| TableName::new(schema.owner, schema.name))
}

/// One for each column of the layout but its address column, which is the last. Empty for any other source.
pub fn oracle_columns(table: &Table) -> Vec<OracleColumn> {
    let Some(Notes { schema, columns }) = notes(table) else { return Vec::new() };
    let column =
        |it: &Carried| Some(OracleColumn { schema: schema.columns.get(it.source)?.clone(), is_rounded: it.round });
    columns.iter().map_while(column).collect()
}
