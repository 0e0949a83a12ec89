//! Key ranges. The server finds the bounds and compares with them, so its collations decide the order.

use mysql_async::prelude::Queryable;
use penstock_core::{Bound, Column, ColumnType, Result, Row, RowFilter, Slice, Table, row_weight};
use penstock_sql::{quote, quote_table};
use tokio::sync::mpsc;

use super::filter::condition;
use super::text_row;
use crate::connection::{Connection, Server};
use crate::literal::{put_format, put_value};

const BATCH_BYTES: usize = 1 << 20;

struct KeyColumn<'a> {
    column: &'a Column,
    descending: bool,
}

/// `None` if no index gives the rows in the identity's order.
fn ordered_key(table: &Table) -> Option<Vec<KeyColumn<'_>>> {
    let part = |part: &penstock_core::KeyPart| {
        let column = &table.columns[table.column_index(part.column.as_deref()?)?];
        // A SET is ordered as unsigned and compared as signed; the others can only be indexed by prefix or hash.
        let comparable = !matches!(column.kind, ColumnType::Set { .. } | ColumnType::Geometry)
            && !["text", "blob"].iter().any(|suffix| column.declared.ends_with(suffix));
        (comparable && !part.prefix).then_some(KeyColumn { column, descending: part.descending })
    };
    table.identity()?.parts.iter().map(part).collect()
}

/// The rows after the bound in the key's order, or else those up to and including it. The comparison is spelled
/// out part by part, because servers do not use an index for a row comparison.
fn put_comparison(out: &mut Vec<u8>, key: &[KeyColumn<'_>], bound: &Bound, after: bool) {
    out.extend_from_slice(b" AND (");
    for depth in 0..key.len() {
        out.extend_from_slice(if depth == 0 { b"" } else { b" OR " });
        for (index, (part, value)) in key.iter().zip(bound).enumerate().take(depth + 1) {
            let direction = if after != part.descending { ">" } else { "<" };
            let operator = if index < depth { "" } else { direction };
            let or_equal = if index < depth || (!after && depth + 1 == key.len()) { "=" } else { "" };
            let joint = if index == 0 { "" } else { " AND " };
            put_format(out, format_args!("{joint}{} {operator}{or_equal} ", quote(&part.column.name)));
            put_value(out, value, part.column);
        }
    }
    out.push(b')');
}

fn select<'a>(columns: impl Iterator<Item = &'a Column>, table: &Table, slice: &Slice, server: &Server) -> Vec<u8> {
    let expression = |column: &Column| match column.kind {
        // PolarDB-X converts all text for its client.
        ColumnType::Text if server.is_polardbx() => format!("CAST({} AS BINARY)", quote(&column.name)),
        _ => text_row::expression(column),
    };
    let list = columns.map(expression).collect::<Vec<_>>().join(", ");
    let mut sql = format!("SELECT {list} FROM {} WHERE TRUE", quote_table(&table.name)).into_bytes();
    let key = ordered_key(table).unwrap_or_default();
    for (bound, after) in [(&slice.after, true), (&slice.through, false)] {
        if let Some(bound) = bound {
            put_comparison(&mut sql, &key, bound, after);
        }
    }
    sql
}

pub(super) async fn next_bound(
    connection: &mut Connection,
    table: &Table,
    after: Option<&Bound>,
    rows: u64,
) -> Result<Option<Bound>> {
    let Some(key) = ordered_key(table) else { return Ok(None) };
    let columns = || key.iter().map(|part| part.column);
    let mut sql = select(columns(), table, &Slice { after: after.cloned(), through: None }, &connection.server);
    let order = key.iter().map(|part| quote(&part.column.name) + if part.descending { " DESC" } else { "" });
    let order = order.collect::<Vec<_>>().join(", ");
    put_format(&mut sql, format_args!(" ORDER BY {order} LIMIT 1 OFFSET {}", rows.saturating_sub(1)));
    let found = connection.driver()?.query_first(sql).await.map_err(|failure| connection.server.error(&failure))?;
    found.map(|row| text_row::decode(row, columns(), &table.name)).transpose()
}

pub(super) async fn read(
    connection: &mut Connection,
    table: &Table,
    slice: &Slice,
    filter: Option<&RowFilter>,
    batches: mpsc::Sender<Vec<Row>>,
) -> Result<()> {
    let server = connection.server.clone();
    let failed = |failure| server.error(&failure);
    let mut sql = select(table.columns.iter(), table, slice, &server);
    if let Some(filter) = filter {
        let condition = condition(table, filter, |index| quote(&table.columns[index].name));
        put_format(&mut sql, format_args!(" AND {condition}"));
    }
    connection.streaming = true;
    let mut result = connection.driver()?.query_iter(sql).await.map_err(failed)?;
    let (mut batch, mut weight) = (Vec::new(), 0);
    while let Some(row) = result.next().await.map_err(failed)? {
        let row = text_row::decode(row, table.columns.iter(), &table.name)?;
        weight += row_weight(&row);
        batch.push(row);
        if weight >= BATCH_BYTES {
            weight = 0;
            if batches.send(std::mem::take(&mut batch)).await.is_err() {
                return Ok(());
            }
        }
    }
    connection.streaming = false;
    if !batch.is_empty() {
        // A receiver that has gone has an error of its own to report.
        let _ = batches.send(batch).await;
    }
    Ok(())
}
