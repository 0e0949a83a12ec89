//! Key ranges. The server finds the bounds and compares with them, so its collations decide the order.

use mysql_async::prelude::Queryable;
use penstock_core::{Bound, Column, ColumnType, Result, Row, Slice, Table, row_weight};
use penstock_sql::{quote, quote_table};
use tokio::sync::mpsc;

use super::text_row;
use crate::connection::{Connection, Server};
use crate::literal::{put_format, put_value};

const BATCH_BYTES: usize = 1 << 20;
const KEYS_PER_QUERY: usize = 200;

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

pub(crate) fn expression(column: &Column, server: &Server) -> String {
    match column.kind {
        // PolarDB-X converts all text for its client.
        ColumnType::Text if server.is_polardbx() => format!("CAST({} AS BINARY)", quote(&column.name)),
        _ => text_row::expression(column),
    }
}

/// A read of one table, on a connection that keeps text as it is stored.
pub(crate) struct Query<'a> {
    pub table: &'a Table,
    /// Each expression, and the column whose type it has.
    pub list: Vec<(String, &'a Column)>,
    pub condition: Option<String>,
}

impl<'a> Query<'a> {
    pub fn of(table: &'a Table, server: &Server) -> Self {
        Self { table, list: table.columns.iter().map(|it| (expression(it, server), it)).collect(), condition: None }
    }

    fn select(&self, slice: &Slice) -> Vec<u8> {
        let list = self.list.iter().map(|(expression, _)| expression.as_str()).collect::<Vec<_>>().join(", ");
        let mut sql = format!("SELECT {list} FROM {} WHERE TRUE", quote_table(&self.table.name)).into_bytes();
        let key = ordered_key(self.table).unwrap_or_default();
        for (bound, after) in [(&slice.after, true), (&slice.through, false)] {
            if let Some(bound) = bound {
                put_comparison(&mut sql, &key, bound, after);
            }
        }
        if let Some(condition) = &self.condition {
            put_format(&mut sql, format_args!(" AND {condition}"));
        }
        sql
    }

    pub async fn slice(&self, connection: &mut Connection, slice: &Slice, to: &mpsc::Sender<Vec<Row>>) -> Result<()> {
        self.send(connection, self.select(slice), to).await
    }

    /// The keys are values of the identity that `layout` has.
    pub async fn by_keys(
        &self,
        connection: &mut Connection,
        layout: &Table,
        keys: &[Row],
        to: &mpsc::Sender<Vec<Row>>,
    ) -> Result<()> {
        let identity = layout.identity_columns().unwrap_or_default();
        for keys in keys.chunks(KEYS_PER_QUERY).take_while(|_| !to.is_closed()) {
            let mut sql = self.select(&Slice::default());
            sql.extend_from_slice(b" AND (FALSE");
            for (place, (&index, value)) in keys.iter().flat_map(|key| identity.iter().zip(key).enumerate()) {
                let (joint, column) = (if place == 0 { "OR" } else { "AND" }, &layout.columns[index]);
                put_format(&mut sql, format_args!(" {joint} {} = ", quote(&column.name)));
                put_value(&mut sql, value, column);
            }
            sql.push(b')');
            self.send(connection, sql, to).await?;
        }
        Ok(())
    }

    async fn send(&self, connection: &mut Connection, sql: Vec<u8>, batches: &mpsc::Sender<Vec<Row>>) -> Result<()> {
        let decode = |row| text_row::decode(row, self.list.iter().map(|(_, column)| *column), &self.table.name);
        connection.send_rows(sql, decode, batches).await
    }
}

impl Connection {
    /// Ends early if the receiver is dropped.
    pub async fn send_rows(
        &mut self,
        sql: Vec<u8>,
        decode: impl Fn(mysql_async::Row) -> Result<Row>,
        batches: &mpsc::Sender<Vec<Row>>,
    ) -> Result<()> {
        let server = self.server.clone();
        let failed = |failure| server.error(&failure);
        self.streaming = true;
        let mut result = server.answer(self.driver()?.query_iter(sql)).await.map_err(failed)?;
        let (mut batch, mut weight) = (Vec::new(), 0);
        while let Some(row) = server.answer(result.next()).await.map_err(failed)? {
            let row = decode(row)?;
            weight += row_weight(&row);
            batch.push(row);
            if weight >= BATCH_BYTES {
                weight = 0;
                if batches.send(std::mem::take(&mut batch)).await.is_err() {
                    return Ok(());
                }
            }
        }
        self.streaming = false;
        if !batch.is_empty() {
            // A receiver that has gone has an error of its own to report.
            let _ = batches.send(batch).await;
        }
        Ok(())
    }
}

pub(crate) async fn next_bound(
    connection: &mut Connection,
    table: &Table,
    after: Option<&Bound>,
    rows: u64,
) -> Result<Option<Bound>> {
    let Some(key) = ordered_key(table) else { return Ok(None) };
    let list = key.iter().map(|part| (expression(part.column, &connection.server), part.column)).collect();
    let mut sql = Query { table, list, condition: None }.select(&Slice { after: after.cloned(), through: None });
    let order = key.iter().map(|part| quote(&part.column.name) + if part.descending { " DESC" } else { "" });
    let order = order.collect::<Vec<_>>().join(", ");
    put_format(&mut sql, format_args!(" ORDER BY {order} LIMIT 1 OFFSET {}", rows.saturating_sub(1)));
    let found = connection.query(&sql).await?.map_err(|failure| connection.server.error(&failure))?.pop();
    found.map(|row| text_row::decode(row, key.iter().map(|part| part.column), &table.name)).transpose()
}
