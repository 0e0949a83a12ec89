//! How far a column's values can be sent back to the source as literals that behave as the column does.

use penstock_core::{Column, ColumnType, ForeignKey, ReferentialAction, Table, same_identifier};
use penstock_sql::oracle::{DataType, TimeZoneKind};

use super::OracleColumn;

/// The literals behave as the column does, but only in some places.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Restriction {
    /// An ENUM or a SET, which is text or a number as its place demands.
    Labels,
    /// As text, it reads otherwise than its number.
    Number,
    /// Short numbers are taken for years beside it.
    Year,
    /// Beside a date, it is given today's.
    Time,
    /// In a WHERE clause, and nowhere else, IS NULL finds its zero dates.
    DateWithoutNull,
    Timestamp,
    /// Its offset is not carried.
    Zoned,
}

/// An error says why the column cannot be used at all.
type Verdict = Result<Option<Restriction>, &'static str>;

const TOO_LARGE: &str = "its values can be too large to send back to the source";

pub(super) fn of_mysql(column: &Column, table: &Table) -> Verdict {
    let declared = column.declared.to_lowercase();
    let changes_it = |key: &ForeignKey| {
        (key.on_update.changes_children() || key.on_delete == ReferentialAction::SetNull)
            && key.columns.iter().any(|name| same_identifier(name, &column.name))
    };
    Ok(match column.kind {
        _ if table.unlogged_cascades().any(changes_it) => {
            return Err("a foreign key's CASCADE or SET NULL changes it, which the binlog does not show");
        }
        _ if column.generated => return Err("the binlog may lack a generated column. Use its expression"),
        ColumnType::Json | ColumnType::Geometry | ColumnType::Unsupported => {
            return Err("no literal is compared exactly as its type is");
        }
        ColumnType::Text | ColumnType::Binary
            if ["medium", "long", "json"].iter().any(|it| declared.starts_with(it)) =>
        {
            return Err(TOO_LARGE);
        }
        ColumnType::Float | ColumnType::Double if declared.contains(',') => {
            return Err("the source compares a FLOAT(M,D) or a DOUBLE(M,D) only roughly");
        }
        ColumnType::Enum { ref labels } | ColumnType::Set { ref labels }
            if labels.iter().any(|label| label.contains('?')) && has_emoji(column) =>
        {
            return Err("a label holds ?, which is also how the source shows an emoji");
        }
        ColumnType::Enum { .. } | ColumnType::Set { .. } => Some(Restriction::Labels),
        ColumnType::Float | ColumnType::Bit => Some(Restriction::Number),
        _ if declared.contains("zerofill") => Some(Restriction::Number),
        ColumnType::Year => Some(Restriction::Year),
        ColumnType::Time { .. } => Some(Restriction::Time),
        ColumnType::Date | ColumnType::DateTime { .. } if !column.nullable => Some(Restriction::DateWithoutNull),
        ColumnType::Timestamp { .. } => Some(Restriction::Timestamp),
        _ => None,
    })
}

fn has_emoji(column: &Column) -> bool {
    matches!(column.charset_name(), Some("utf8mb4" | "utf16" | "utf16le" | "utf32" | "gb18030"))
}

pub(super) fn of_oracle(column: Option<&OracleColumn>) -> Verdict {
    let OracleColumn { schema, is_rounded } = column.ok_or("it is not a column at the source")?;
    match schema.data_type {
        _ if schema.data_type.is_large() => Err("supplemental logging leaves out large columns"),
        _ if *is_rounded => Err("the task may round its values, so the stream would not see what the source holds"),
        _ if schema.collation.is_some() => Err("it has a collation of its own"),
        DataType::RowId | DataType::UniversalRowId | DataType::Other(_) => {
            Err("no literal is compared exactly as its type is")
        }
        DataType::Timestamp { zone: TimeZoneKind::With, .. } => Ok(Some(Restriction::Zoned)),
        _ => Ok(None),
    }
}
