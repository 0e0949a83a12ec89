mod expressions;
mod keys;
mod random;
mod types;

use penstock_core::{DestinationTraits, ReferentialAction};
use penstock_model::ColumnOverride;

use super::{Rules, Translation, translate};
use crate::oracle::{
    CheckSchema, DataType, ForeignKeySchema, IndexPart, IndexSchema, KeyKind, KeySchema, Statement, Surroundings,
    TableSchema, parse_statement,
};

/// Table `S.T` with these columns and constraints.
fn schema(elements: &str) -> TableSchema {
    let Ok(Statement::CreateTable(table)) = parse_statement(&format!("CREATE TABLE t ({elements})")) else {
        panic!("{elements} cannot be read")
    };
    TableSchema::create("S", &table, &Surroundings { name_stem: "C", table: &|_, _| None }).unwrap()
}

fn data_type(text: &str) -> DataType {
    schema(&format!("c {text}")).columns.remove(0).data_type
}

fn index(name: &str, columns: &[&str]) -> IndexSchema {
    let parts = columns.iter().map(|&name| IndexPart::Column { name: name.into(), descending: false });
    IndexSchema { name: name.into(), unique: false, kind: "NORMAL".into(), parts: parts.collect() }
}

/// From `column` to `S.P (ID)`.
fn link(column: &str, parent_type: &str, on_delete: ReferentialAction) -> ForeignKeySchema {
    ForeignKeySchema {
        name: format!("FK_{column}"),
        columns: vec![column.into()],
        parent_owner: "S".into(),
        parent_table: "P".into(),
        parent_columns: vec![("ID".into(), data_type(parent_type))],
        has_parent_key: true,
        on_delete,
        enabled: true,
        counted: Vec::new(),
    }
}

fn rules() -> Rules {
    let exact_collation = Some("utf8mb4_0900_bin".into());
    let traits =
        DestinationTraits { exact_collation, has_checks: true, has_expression_defaults: true, ..Default::default() };
    Rules { traits, may_add_address: true, streams: true, ..Rules::default() }
}

/// For column `S.T.C`.
fn overriding(destination_type: Option<&str>, round: bool) -> Rules {
    let (database, table, column) = ("S".into(), "T".into(), "C".into());
    let destination_type = destination_type.map(String::from);
    Rules { overrides: vec![ColumnOverride { database, table, column, destination_type, round }], ..rules() }
}

fn translated(elements: &str) -> Translation {
    translate(&schema(elements), &rules())
}

fn create(translation: &Translation) -> &str {
    &translation.definition.as_ref().unwrap_or_else(|| panic!("{:?}", translation.faults)).create
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}
