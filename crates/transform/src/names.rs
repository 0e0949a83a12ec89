//! The names by which filters and scripts know a table and its columns: the source's, also where a layout is translated.

use penstock_core::{Table, TableName, same_identifier};

use crate::filter::{oracle_columns, oracle_name};

pub struct SourceNames {
    pub table: TableName,
    /// In the layout's order, without an address column.
    pub columns: Vec<String>,
}

impl SourceNames {
    pub fn of(table: &Table) -> Self {
        match oracle_name(table) {
            Some(name) => {
                Self { table: name, columns: oracle_columns(table).into_iter().map(|it| it.schema.name).collect() }
            }
            None => {
                Self { table: table.name.clone(), columns: table.columns.iter().map(|it| it.name.clone()).collect() }
            }
        }
    }

    /// The column's place in the layout. No two of its columns differ only in letter case.
    pub fn find(&self, column: &str) -> Option<usize> {
        self.columns.iter().position(|name| same_identifier(name, column))
    }
}
