//! The Oracle table behind a translated layout: how its rows are selected, converted and found again.

mod conversion;
mod datum;
mod key;
mod number;
mod scan;
mod time;
mod untyped;

use penstock_core::{self as core, Error, ErrorKind, Result, Table};
use penstock_sql::oracle::translate::{ColumnPlan, Target};
use penstock_sql::oracle::{ColumnSchema, DataType, TableSchema, TimeZoneKind};
use serde::{Deserialize, Serialize};

use self::conversion::Misfit;
use self::datum::Datum;
pub(crate) use self::untyped::{result_column, result_value};
use crate::connection::{Cell, Fields, quote};
use crate::dictionary::Objects;
use crate::{Layout, Row, RowId, Value};

const NOTES_VERSION: u32 = 1;
const DATE_FORMAT: &str = "SYYYY-MM-DD HH24:MI:SS";

/// A column of the destination, other than the address column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Carried {
    /// Its place in the schema. They ascend.
    source: usize,
    target: Target,
    round: bool,
}

/// What a layout's origin holds.
#[derive(Serialize, Deserialize)]
struct Notes<Schema, Ids> {
    version: u32,
    schema: Schema,
    objects: Ids,
    columns: Vec<Carried>,
}

pub(crate) fn notes(schema: &TableSchema, objects: &Objects, plans: &[ColumnPlan]) -> Result<String> {
    let carried = |(source, plan): (_, &ColumnPlan)| Some(Carried { source, target: plan.target?, round: plan.round });
    let columns = plans.iter().enumerate().filter_map(carried).collect();
    serde_json::to_string(&Notes { version: NOTES_VERSION, schema, objects, columns })
        .map_err(|error| ErrorKind::Internal.because(error.to_string()))
}

/// SQL from here calls the table `t`.
#[derive(Clone, Debug)]
pub(crate) struct SourceTable {
    pub schema: TableSchema,
    pub objects: Objects,
    columns: Vec<Carried>,
    has_address: bool,
    /// Places among the destination's columns.
    identity: Vec<usize>,
}

impl SourceTable {
    pub fn of(table: &Table) -> Result<Self> {
        let unusable = |cause: &dyn std::fmt::Display| {
            ErrorKind::CheckpointUnusable.because(format!("The saved description of {} {cause}", table.name))
        };
        let origin = table.origin.as_ref().ok_or_else(|| unusable(&"is not of an Oracle table"))?;
        let Notes::<TableSchema, _> { version, schema, objects, columns } =
            serde_json::from_str(&origin.notes).map_err(|error| unusable(&format!("cannot be read: {error}")))?;
        let has_address = origin.address_column.is_some();
        if version != NOTES_VERSION {
            return Err(unusable(&format!("has format {version}, and this Penstock reads {NOTES_VERSION}")));
        } else if columns.len() + usize::from(has_address) != table.columns.len()
            || columns.iter().any(|column| column.source >= schema.columns.len())
        {
            return Err(unusable(&"does not match its columns"));
        }
        Ok(Self { schema, objects, columns, has_address, identity: table.identity_columns().unwrap_or_default() })
    }

    /// For the redo decoder, whose images [`Self::convert`] takes.
    pub fn layout(&self) -> Result<Layout> {
        Layout::from_schema(&self.schema).map_err(|error| ErrorKind::Unsupported.because(format!("{self}: {error}")))
    }

    /// `None` for the address column.
    pub fn source_column(&self, destination_index: usize) -> Option<&ColumnSchema> {
        self.columns.get(destination_index).map(|column| self.source(column))
    }

    fn source(&self, column: &Carried) -> &ColumnSchema {
        &self.schema.columns[column.source]
    }

    /// Whether a row can be of any size: it has a LOB, a LONG or a 32K string.
    pub fn has_lobs(&self) -> bool {
        self.columns.iter().any(|column| self.source(column).data_type.is_large())
    }

    /// One expression for each of the destination's columns.
    pub fn select_list(&self) -> String {
        let columns = self.columns.iter().map(|column| selected(self.source(column)));
        columns.chain(self.has_address.then(|| "ROWIDTOCHAR(t.ROWID)".into())).collect::<Vec<_>>().join(", ")
    }

    /// For a row that begins with [`Self::select_list`].
    pub fn read(&self, fields: Fields, rounded: &mut u64) -> Result<core::Row> {
        let (mut cells, mut row) = (fields.0.into_iter(), Vec::with_capacity(self.columns.len() + 1));
        for (column, cell) in self.columns.iter().zip(&mut cells) {
            row.push(self.converted(column, Datum::from_cell(cell, &self.source(column).data_type), rounded)?);
        }
        if self.has_address
            && let Some(Cell::Text(address)) = cells.next()
        {
            row.push(core::Value::Text(address.into_bytes()));
        }
        self.complete(row)
    }

    /// For an image in [`Self::layout`].
    pub fn convert(&self, image: Row, address: Option<RowId>, rounded: &mut u64) -> Result<core::Row> {
        self.convert_with(image, address, |column, datum| self.converted(column, datum, rounded))
    }

    /// For an image that only has to find its row. A value that does not fit may be the very one being mended.
    pub fn convert_old(&self, image: Row, address: Option<RowId>) -> Result<core::Row> {
        self.convert_with(image, address, |column, datum| match self.converted(column, datum, &mut 0) {
            Err(error) if error.kind() == ErrorKind::ValueDoesNotFit && !self.identity.is_empty() => {
                Ok(core::Value::Unlogged)
            }
            value => value,
        })
    }

    fn convert_with(
        &self,
        mut image: Row,
        address: Option<RowId>,
        mut convert: impl FnMut(&Carried, Option<Datum>) -> Result<core::Value>,
    ) -> Result<core::Row> {
        let mut row = Vec::with_capacity(self.columns.len() + 1);
        if image.len() == self.schema.columns.len() {
            for column in &self.columns {
                row.push(match std::mem::replace(&mut image[column.source], Value::Null) {
                    Value::Unlogged => core::Value::Unlogged,
                    value => convert(column, Datum::from_value(value, &self.source(column).data_type))?,
                });
            }
        }
        if self.has_address {
            row.push(address.map_or(core::Value::Unlogged, |it| core::Value::Text(it.to_string().into_bytes())));
        }
        self.complete(row)
    }

    fn complete(&self, row: core::Row) -> Result<core::Row> {
        match row.len() == self.columns.len() + usize::from(self.has_address) {
            true => Ok(row),
            false => Err(ErrorKind::Internal.because(format!("A row of {self} has other columns than its layout"))),
        }
    }

    fn converted(&self, column: &Carried, datum: Option<Datum>, rounded: &mut u64) -> Result<core::Value> {
        let source = self.source(column);
        let Some(datum) = datum else {
            // Retried, because the usual cause is an ALTER TABLE, which the next attempt notices.
            let message = format!("A value of {self}.{} is not of its type, {}", source.name, source.data_type);
            return Err(ErrorKind::SourceRefused.because(message));
        };
        conversion::convert(datum, &source.data_type, column, rounded).map_err(|misfit| self.misfit(column, misfit))
    }

    fn misfit(&self, column: &Carried, Misfit { cause, holder, can_round }: Misfit) -> Error {
        let (name, target) = (&self.source(column).name, column.target);
        let rounding = if can_round && !self.schema.is_in_unique_key(name) { " or allow rounding for it," } else { "" };
        let (way_out, remedy) = match holder {
            Some(holder) => (
                format!("; {holder} would hold it"),
                format!("Override the type of {name} with {holder},{rounding} then resume the task."),
            ),
            None => (String::new(), "Mend the value at the source, then resume the task.".into()),
        };
        let message = format!("A value of {self}.{name} does not fit {target}, because {cause}{way_out}");
        ErrorKind::ValueDoesNotFit.because(message).with_remedy(remedy)
    }
}

/// The source's name, for messages.
impl std::fmt::Display for SourceTable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.{}", self.schema.owner, self.schema.name)
    }
}

fn reference(column: &ColumnSchema) -> String {
    format!("t.{}", quote(&column.name))
}

/// Drivers lose nanoseconds, years before 1 or offsets, so times travel as text.
pub(crate) fn selected(column: &ColumnSchema) -> String {
    let name = reference(column);
    match column.data_type {
        DataType::Date => format!("TO_CHAR({name}, '{DATE_FORMAT}')"),
        DataType::Timestamp { zone: TimeZoneKind::With, .. } => format!("TO_CHAR({name}, '{DATE_FORMAT}.FF9 TZH:TZM')"),
        DataType::Timestamp { .. } => format!("TO_CHAR({name}, '{DATE_FORMAT}.FF9')"),
        DataType::YearToMonth { .. } | DataType::DayToSecond { .. } => format!("TO_CHAR({name})"),
        DataType::RowId => format!("ROWIDTOCHAR({name})"),
        DataType::UniversalRowId => format!("CAST({name} AS VARCHAR2(4000))"),
        // Some versions refuse to call a method on NULL.
        DataType::Xml => format!("CASE WHEN {name} IS NOT NULL THEN {name}.getClobVal() END"),
        _ => name,
    }
}

#[cfg(test)]
mod tests;
