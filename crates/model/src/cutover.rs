//! The end of a task: what it has handed over, and the way back.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    ColumnSelection, DatabaseKind, DatabaseSelection, ExistingTables, Phase, TableSelection, TaskDefinition, Verdict,
    Verification,
};

/// A place in one server's binlog.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object such as {\"file\": \"binlog.000007\", \"offset\": 4}")]
pub struct BinlogPosition {
    pub file: String,
    pub offset: u64,
    /// Its `server_uuid`, or on MariaDB and PolarDB-X its `server_id`. Any other server is then refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
}

impl std::fmt::Display for BinlogPosition {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.file, self.offset)
    }
}

/// What a task has done to leave the destination to its applications. Tables have the destination's names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Handover {
    /// `None` until all of it has been done.
    pub ended_at_ms: Option<i64>,
    pub source_position: String,
    /// `None` if the destination shows no binlog.
    pub destination_position: Option<BinlogPosition>,
    /// The least id that each table will generate.
    pub counters: Vec<(String, u64)>,
    /// The tables that have lost their helper column.
    pub without_helpers: Vec<String>,
    pub triggers: Vec<String>,
    /// The views, routines and triggers that the destination lacks.
    pub missing_objects: Vec<String>,
    pub rows_skipped: u64,
}

/// A verification, without its tables.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Checked {
    pub verdict: Verdict,
    pub ended_at_ms: i64,
    pub tables: usize,
    pub rows: u64,
    pub differing_rows: u64,
}

impl From<&Verification> for Checked {
    fn from(found: &Verification) -> Self {
        Self {
            verdict: found.verdict,
            ended_at_ms: found.ended_at_ms.unwrap_or_default(),
            tables: found.tables_done,
            rows: found.rows_compared,
            differing_rows: found.differing_rows() - found.repaired_rows(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CutoverChecks {
    pub full: Checked,
    /// Of the rows that have changed since the full one began.
    pub changed: Checked,
    /// When the user confirmed that the writes had stopped.
    pub confirmed_at_ms: i64,
    /// The tables that the source wrote to between the last check and the end. Those changes arrived too.
    pub written_late: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CutoverReport {
    pub task: String,
    /// `None` for a task that was finished without a guided cutover.
    pub checks: Option<CutoverChecks>,
    pub handover: Handover,
    /// `None` if a reverse task can be made.
    pub no_way_back: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Irreversible {
    #[error("Oracle can only be a source.")]
    OracleSource,
    #[error("The destination showed no binlog position. It needs log_bin, and the account REPLICATION CLIENT.")]
    NoPosition,
    #[error("The task filters, merges, transforms or leaves out data, so the source's rows cannot be worked out.")]
    Lossy,
}

/// Leaves room for the suffix within the limit of a name.
const REVERSED_NAME_CHARS: usize = 118;

impl TaskDefinition {
    /// The task that carries what applications write at the destination back to the source.
    pub fn reversed(&self, handover: &Handover) -> Result<Self, Irreversible> {
        if self.source.kind == DatabaseKind::Oracle {
            return Err(Irreversible::OracleSource);
        }
        let objects = self.objects.iter().map(reverse_database).collect::<Option<_>>();
        let objects = objects.filter(|_| self.etl.is_none()).ok_or(Irreversible::Lossy)?;
        let name = self.name.chars().take(REVERSED_NAME_CHARS).collect::<String>() + " (reverse)";
        Ok(Self {
            phases: vec![Phase::Incremental],
            binlog_start: Some(handover.destination_position.clone().ok_or(Irreversible::NoPosition)?),
            existing_tables: ExistingTables::Proceed,
            retry: self.retry,
            environment: self.environment,
            meta_database: self.meta_database.clone(),
            group: self.group.clone(),
            tags: self.tags.clone(),
            ..Self::new(name, self.destination.clone(), self.source.clone(), objects)
        })
    }
}

fn swapped(name: &str, rename: Option<&String>) -> (String, Option<String>) {
    rename.map_or((name.into(), None), |new| (new.clone(), Some(name.into())))
}

fn reverse_database(it: &DatabaseSelection) -> Option<DatabaseSelection> {
    let (database, rename) = swapped(&it.database, it.rename.as_ref());
    let tables = match &it.tables {
        Some(tables) => Some(tables.iter().map(reverse_table).collect::<Option<_>>()?),
        None => None,
    };
    let is_whole = !it.merge && it.operations.is_none() && it.ddl_operations.is_none();
    is_whole.then(|| DatabaseSelection { database, rename, tables, ..it.clone() })
}

fn reverse_table(it: &TableSelection) -> Option<TableSelection> {
    let column = |it: &ColumnSelection| {
        let (name, rename) = swapped(&it.name, it.rename.as_ref());
        ColumnSelection { name, rename }
    };
    let ((name, rename), columns) =
        (swapped(&it.name, it.rename.as_ref()), it.columns.as_ref().map(|all| all.iter().map(column).collect()));
    let has_all_changes = it.operations.is_none() && it.ddl_operations.is_none();
    let is_whole = !it.merge && it.filter.is_none() && it.only_columns().is_none() && has_all_changes;
    is_whole.then(|| TableSelection { name, rename, columns, ..it.clone() })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn reversed(table: Value) -> Result<Value, Irreversible> {
        let objects = json!([{"database": "a", "rename": "b", "all_tables": true, "tables": [table]}]);
        let task = json!({"name": "n", "source": "mysql://u@one", "destination": "mysql://u@two", "objects": objects});
        let position = BinlogPosition { file: "binlog.000002".into(), offset: 4, server: None };
        let handover = Handover { destination_position: Some(position), ..Handover::default() };
        let reversed = serde_json::from_value::<TaskDefinition>(task).unwrap().reversed(&handover)?;
        assert_eq!((reversed.field_errors(), reversed.source.host.as_str()), (vec![], "two"));
        Ok(json!(reversed.objects))
    }

    #[test]
    fn names_are_swapped_and_what_was_left_out_cannot_come_back() {
        let table = |from, to| json!({"name": from, "rename": to, "all_columns": true, "columns": [{"name": from, "rename": to}]});
        let back = json!([{"database": "b", "rename": "a", "all_tables": true, "tables": [table("y", "x")]}]);
        assert_eq!(reversed(table("x", "y")), Ok(back));
        for (setting, value) in [
            ("where", json!("id > 1")),
            ("merge", json!(true)),
            ("columns", json!([{"name": "id"}])),
            ("operations", json!(["insert"])),
        ] {
            assert_eq!(reversed(json!({"name": "t", setting: value})), Err(Irreversible::Lossy), "{setting}");
        }
    }
}
