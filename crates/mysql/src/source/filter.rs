//! Has the server judge rows by a filter: those of its table for the copy, and literal ones for the stream.

use mysql_async::prelude::Queryable;
use penstock_core::{Column, ColumnType, ErrorKind, FilterCases, Result, Row, RowFilter, Table, Value};
use penstock_sql::quote;

use crate::connection::{Connection, Fields};
use crate::literal::{charset_of, put_format, put_quoted, put_value};

const STATEMENT_ROWS: usize = 500;
const STATEMENT_BYTES: usize = 512 << 10;

/// 1 or 0. The optimizer does not look inside: through an index it would compare by other rules than the stream can,
/// such as an ENUM by its number or a CHAR with padding.
pub(super) fn verdict(filter: &RowFilter, column: impl Fn(usize) -> String) -> String {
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
    let texts = columns.iter().filter(|(_, column)| column.kind == ColumnType::Text);
    let lengths: String = texts.map(|(index, _)| format!(" + IFNULL(LENGTH(c{index}), 0)")).collect();
    let start = format!("SELECT n, {}, 0{lengths} FROM (", verdict(filter, |index| format!("c{index}")));
    let room = STATEMENT_BYTES.min(connection.server.max_packet / 2);

    let mut verdicts = Vec::with_capacity(cases.cases.len());
    while verdicts.len() < cases.cases.len() {
        let (mut sql, mut count) = (start.clone().into_bytes(), 0);
        for case in cases.cases[verdicts.len()..].iter().take(STATEMENT_ROWS) {
            put_format(&mut sql, format_args!("{}SELECT {count} n", if count == 0 { "" } else { " UNION ALL " }));
            for (((index, column), (opening, closing)), value) in columns.iter().zip(&casts).zip(case) {
                put_format(&mut sql, format_args!(", {opening}"));
                put_literal(&mut sql, value, column);
                put_format(&mut sql, format_args!("{closing} c{index}"));
            }
            count += 1;
            if sql.len() >= room {
                break;
            }
        }
        sql.extend_from_slice(b") t ORDER BY n");
        let answer = connection.driver()?.query(sql).await.map_err(|failure| connection.server.error(&failure))?;
        let answer: Vec<_> = answer.into_iter().map(Fields::new).collect();
        check_arrival(&answer, &cases, verdicts.len()..verdicts.len() + count, table)?;
        verdicts.extend(answer.iter().map(|row| row.bytes(1) == b"1"));
    }
    Ok(cases.for_rows(&verdicts))
}

/// A column can hold bytes that are no characters, and the server cuts a literal short at them without an error.
fn check_arrival(answer: &[Fields], all: &FilterCases<'_>, sent: std::ops::Range<usize>, table: &Table) -> Result<()> {
    let length = |case: &Vec<&Value>| {
        Some(case.iter().filter(|value| matches!(value, Value::Text(_))).map(|text| text.heap_len()).sum::<usize>())
    };
    if answer.iter().map(|row| row.number(2)).eq(all.cases[sent].iter().map(length)) {
        return Ok(());
    }
    let cause = format!("The filter of {} reads text that is not valid in its column's character set", table.name);
    Err(ErrorKind::Unsupported.because(cause).with_remedy("Mend the text at the source, then copy the table again."))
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
