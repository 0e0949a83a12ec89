//! Has the server judge rows by a filter: those of its table for the copy, and literal ones for the stream.

use penstock_core::{Column, ColumnType, Error, ErrorKind, Result, Row, RowFilter, Table, Value};
use penstock_sql::quote;

use crate::connection::{Connection, Fields};
use crate::literal::{charset_of, put_format, put_quoted, put_value};

const STATEMENT_ROWS: usize = 500;
const STATEMENT_BYTES: usize = 512 << 10;

/// The same for the copy and the stream, but for the names of the columns.
///
/// Inside IF it cannot use an index, through which the server would compare by other rules, such as an ENUM by its
/// number. No literal is a TIMESTAMP, and MySQL bends constants to that type's range, so the copy casts it too.
pub(super) fn condition(table: &Table, filter: &RowFilter, name: impl Fn(usize) -> String) -> String {
    let column = |index: usize| match table.columns[index].kind {
        ColumnType::Timestamp { precision } => format!("CAST({} AS DATETIME({precision}))", name(index)),
        _ => name(index),
    };
    format!("IF(({}), 1, 0)", filter.spell(column))
}

pub(super) async fn matches(
    connection: &mut Connection,
    table: &Table,
    filter: &RowFilter,
    rows: &[&Row],
) -> Result<Vec<bool>> {
    let cases = filter.cases(table, rows)?;
    let columns: Vec<_> = cases.columns.iter().map(|&index| (index, &table.columns[index])).collect();
    let mariadb = connection.server.dialect.mariadb;
    let variables: Vec<_> = columns.iter().filter_map(|&(index, column)| collation_variable(index, column)).collect();
    if !mariadb && !variables.is_empty() && !rows.is_empty() {
        connection.run(&format!("SET {}", variables.join(", "))).await?;
    }
    let casts: Vec<_> = columns.iter().map(|&(index, column)| cast(index, column, mariadb)).collect();
    // A column can hold bytes that are no characters, at which the server cuts a literal short without an error.
    let texts = columns.iter().filter(|(_, column)| column.kind == ColumnType::Text);
    let lengths: String = texts.map(|(index, _)| format!(" + IFNULL(LENGTH(c{index}), 0)")).collect();
    let is_cut = format!("text_bytes <> 0{lengths}");
    // The LIMIT keeps the condition on the derived table, whose columns are compared as stored ones are.
    let condition = condition(table, filter, |index| format!("c{index}"));
    let end = format!(" LIMIT {STATEMENT_ROWS}) t WHERE {condition} OR {is_cut}");
    let room = STATEMENT_BYTES.min(connection.server.max_packet / 2);

    let mut verdicts = vec![false; cases.cases.len()];
    let mut rest = cases.cases.iter().enumerate().peekable();
    while rest.peek().is_some() {
        let (mut sql, mut joint) = (format!("SELECT n, {is_cut} FROM (").into_bytes(), "");
        for (number, case) in rest.by_ref().take(STATEMENT_ROWS) {
            let texts = case.iter().filter(|value| matches!(value, Value::Text(_)));
            let text_bytes: usize = texts.map(|text| text.heap_len()).sum();
            put_format(&mut sql, format_args!("{joint}SELECT {number} n, {text_bytes} text_bytes"));
            for (((index, column), (opening, closing)), value) in columns.iter().zip(&casts).zip(case) {
                put_format(&mut sql, format_args!(", {opening}"));
                put_literal(&mut sql, value, column);
                put_format(&mut sql, format_args!("{closing} c{index}"));
            }
            joint = " UNION ALL ";
            if sql.len() >= room {
                break;
            }
        }
        sql.extend_from_slice(end.as_bytes());
        let answer = connection.query(&sql).await?.map_err(|failure| connection.server.error(&failure))?;
        for row in answer.into_iter().map(Fields::new) {
            let verdict = row.number::<usize>(0).and_then(|number| verdicts.get_mut(number));
            *verdict.filter(|_| row.bytes(1) == b"0").ok_or_else(|| invalid_text(table))? = true;
        }
    }
    Ok(cases.for_rows(&verdicts))
}

fn invalid_text(table: &Table) -> Error {
    ErrorKind::Unsupported
        .because(format!("The filter of {} reads text that is not valid in its column's character set", table.name))
        .with_remedy("Mend the text at the source, then copy the table again.")
}

fn collate_clause(column: &Column) -> String {
    let collation = column.charset.as_ref().and_then(|charset| charset.collation.as_deref());
    collation.map(|name| format!(" COLLATE {}", quote(name))).unwrap_or_default()
}

/// A literal with COLLATE would overrule the collation of whatever it meets, as a column does not. On MySQL, only a
/// variable has a chosen collation with a column's rank.
fn collation_variable(index: usize, column: &Column) -> Option<String> {
    Some(format!("@penstock_{index} = _{} ''{}", column.charset_name()?, collate_clause(column)))
}

/// What goes before and after a literal, or NULL, to give it the column's type.
fn cast(index: usize, column: &Column, mariadb: bool) -> (String, String) {
    let target = match column.kind {
        ColumnType::Float | ColumnType::Double => return ("(".into(), " * 1e0)".into()),
        _ if column.charset.is_some() && !mariadb => return (format!("CONCAT(@penstock_{index}, "), ")".into()),
        _ if column.charset.is_some() => format!("CHAR CHARACTER SET {}{}", charset_of(column), collate_clause(column)),
        ColumnType::Integer { unsigned: false, .. } => "SIGNED".into(),
        ColumnType::Integer { .. } | ColumnType::Bit | ColumnType::Year => "UNSIGNED".into(),
        ColumnType::Decimal => {
            let numbers = column.declared.split(|it: char| !it.is_ascii_digit()).filter(|it| !it.is_empty());
            let size: Vec<_> = numbers.take(2).collect();
            if size.is_empty() { "DECIMAL".into() } else { format!("DECIMAL({})", size.join(", ")) }
        }
        ColumnType::Date => "DATE".into(),
        ColumnType::Time { precision } => format!("TIME({precision})"),
        // Sessions are in UTC.
        ColumnType::DateTime { precision } | ColumnType::Timestamp { precision } => format!("DATETIME({precision})"),
        ColumnType::Packed { .. } => column.declared.clone(),
        _ => "BINARY".into(),
    };
    ("CAST(".into(), format!(" AS {target})"))
}

fn put_literal(out: &mut Vec<u8>, value: &Value, column: &Column) {
    match (value, &column.kind) {
        (Value::Unsigned(index), ColumnType::Enum { labels }) => {
            let label = index.checked_sub(1).and_then(|index| labels.get(index as usize));
            put_quoted(out, label.map_or("", String::as_str).as_bytes());
        }
        (Value::Unsigned(mask), ColumnType::Set { labels }) => {
            let members = labels.iter().zip(0..64).filter(|(_, bit)| mask >> bit & 1 == 1);
            put_quoted(out, members.map(|(label, _)| label.as_str()).collect::<Vec<_>>().join(",").as_bytes());
        }
        _ => put_value(out, value, column),
    }
}
