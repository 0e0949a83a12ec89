//! Reads tables, views and queries, with no privilege but SELECT.

use std::collections::HashSet;

use async_trait::async_trait;
use mysql_async::prelude::Queryable;
use penstock_core::{
    Charset, Column, ColumnType, ErrorKind, JobSource, KeyRange, QuerySession, ReplicaDelay, Result, Row, Value,
    same_identifier,
};
use penstock_model::job::{Datasource, Query};
use penstock_sql::{name_parts, quote};
use tokio::sync::mpsc;

use super::statements::rehearse;
use super::{fragment, invalid, open_as_client, results};
use crate::connection::Connection;
use crate::errors::{Side, has_code};

/// A derived table loses its ORDER BY unless it has a LIMIT.
const NO_LIMIT: &str = "\nLIMIT 18446744073709551615";

/// The server prepares no such statement, or no more of them.
const CANNOT_PREPARE: &[u16] = &[1295, 1461];

pub struct MysqlJobSource {
    pub datasource: Datasource,
    pub session: Vec<String>,
}

#[async_trait]
impl JobSource for MysqlJobSource {
    async fn connect(&self) -> Result<Box<dyn QuerySession>> {
        let mut connection = open_as_client(&self.datasource, Side::Source, &self.session).await?;
        let mut collations = None;
        if !connection.server.is_polardbx() {
            collations = Some(connection.collations().await?);
            // Text arrives as it is stored, and each column says in which character set.
            connection.run("SET character_set_results = NULL").await?;
            connection.run("SET SESSION TRANSACTION READ ONLY").await?;
        }
        Ok(Box::new(Session { connection, collations }))
    }
}

struct Session {
    connection: Connection,
    collations: Option<Vec<(u16, Charset)>>,
}

fn table_name(table: &str) -> String {
    name_parts(table).map_or(table.into(), |parts| Vec::from_iter(parts.iter().map(|it| quote(it))).join("."))
}

/// From FROM on.
fn rows_of(table: &str, filter: Option<&str>, condition: Option<&str>) -> String {
    let rest = match (filter, condition) {
        (Some(filter), Some(condition)) => format!(" WHERE ({filter}) AND {condition}"),
        (Some(only), None) | (None, Some(only)) => format!(" WHERE {only}"),
        (None, None) => String::new(),
    };
    format!("FROM {}{rest}", table_name(table))
}

/// A column may be named like a keyword. A column named like a constant needs its quotes.
fn as_column(expression: &str, columns: &[Column]) -> String {
    let is_constant = ["null", "true", "false"].iter().any(|it| expression.eq_ignore_ascii_case(it))
        || expression.bytes().all(|byte| byte.is_ascii_digit());
    let named = columns.iter().find(|column| !is_constant && same_identifier(&column.name, expression));
    named.map_or(expression.into(), |column| quote(&column.name))
}

impl Session {
    async fn columns_of(&mut self, query: &str) -> Result<Vec<Column>> {
        let (server, text) = (self.connection.server.clone(), fragment(query)?);
        if text.has_ending()
            && let Err(failure) = rehearse(&mut self.connection, query).await?
            && !has_code(&failure, CANNOT_PREPARE)
        {
            return Err(server.error(&failure));
        }
        let (driver, sql) = (self.connection.driver()?, text.without_rows());
        let describing = async {
            let result = driver.query_iter(sql).await?;
            let columns = result.columns_ref().to_vec();
            result.drop_result().await.map(|()| columns)
        };
        let sent = server.answer(describing).await.map_err(|failure| server.error(&failure))?;
        let column = |sent: &mysql_async::Column| {
            let unknown = || ErrorKind::Unsupported.because(format!("The collation of {} is unknown", sent.name_str()));
            results::column(sent, self.collations.as_deref()).ok_or_else(unknown)
        };
        sent.iter().map(column).collect()
    }

    /// An account may be allowed only some of the columns, and can then name no keyword without quotes.
    async fn all_columns(&mut self, table: &str, are_needed: bool) -> Result<Vec<Column>> {
        match self.columns_of(&format!("SELECT * {}", rows_of(table, None, None))).await {
            Err(error) if error.kind() == ErrorKind::AccessDenied && !are_needed => Ok(Vec::new()),
            columns => columns,
        }
    }

    async fn expressions(&mut self, table: &str, entries: &[String]) -> Result<Vec<String>> {
        let all = self.all_columns(table, entries.iter().any(|entry| entry == "*")).await?;
        let mut expressions = Vec::new();
        for entry in entries {
            for expression in fragment(&as_column(entry, &all))?.expressions() {
                match expression {
                    "*" => expressions.extend(all.iter().map(|column| quote(&column.name))),
                    _ => expressions.push(as_column(expression, &all)),
                }
            }
        }
        Ok(expressions)
    }

    /// For selecting from a query: what comes before SELECT, its columns' names, and the rest from FROM on.
    fn enclose(&self, sql: &str, columns: &[Column]) -> Result<(String, Vec<String>, String)> {
        let (text, server) = (fragment(sql)?, &self.connection.server);
        let loses_order = text.has_keyword("ORDER") && !text.has_keyword("LIMIT");
        let inner = format!("({sql}{})", if loses_order { NO_LIMIT } else { "" });
        let names: HashSet<_> = columns.iter().map(|column| column.name.to_lowercase()).collect();
        if names.len() == columns.len() || server.is_polardbx() || !server.is_at_least(80_001, 100_201) {
            let names = columns.iter().map(|column| quote(&column.name)).collect();
            return Ok((String::new(), names, format!("FROM {inner} AS q")));
        }
        let places: Vec<_> = (1..=columns.len()).map(|place| format!("c{place}")).collect();
        Ok((format!("WITH penstock_query ({}) AS {inner} ", places.join(", ")), places, "FROM penstock_query".into()))
    }

    /// The query as it is sent, and its columns.
    async fn compose(
        &mut self,
        query: &Query,
        condition: Option<&str>,
        instants: &[usize],
    ) -> Result<(String, Vec<Column>)> {
        let (plain, columns, head, expressions, rows);
        match query {
            Query::Table { table, columns: entries, filter } => {
                let aliased = self.expressions(table, entries).await?;
                (head, rows) = (String::new(), rows_of(table, filter.as_deref(), condition));
                plain = format!("SELECT {} {rows}", aliased.join(", "));
                columns = self.columns_of(&plain).await?;
                let bare = |(it, column): (&String, &Column)| Ok(fragment(it)?.without_alias(&column.name).to_owned());
                expressions = aliased.iter().zip(&columns).map(bare).collect::<Result<Vec<_>>>()?;
            }
            Query::Sql(sql) => {
                (plain, columns) = (sql.clone(), self.columns_of(sql).await?);
                (head, expressions, rows) = self.enclose(sql, &columns)?;
            }
        }
        let exact = |(place, (expression, column)): (usize, (&String, _))| {
            results::exactly(expression, column, instants.contains(&place)).unwrap_or(expression.clone())
        };
        let list: Vec<_> = expressions.iter().zip(&columns).enumerate().map(exact).collect();
        let is_exact = |(place, column)| results::exactly("", column, instants.contains(&place)).is_none();
        if columns.iter().enumerate().all(is_exact) {
            return Ok((plain, columns));
        }
        let sql = format!("{head}SELECT {} {rows}", list.join(", "));
        let needs_names = |error: penstock_core::Error| {
            error.with_remedy("Name each column by itself, and in querySql give each a name of its own with AS.")
        };
        match list.len() == columns.len() && self.columns_of(&sql).await.map_err(needs_names)?.len() == columns.len() {
            true => Ok((sql, columns)),
            false => Err(needs_names(invalid("One of the reader's columns stands for several"))),
        }
    }
}

#[async_trait]
impl QuerySession for Session {
    async fn describe(&mut self, query: &Query, instants: &[usize]) -> Result<Vec<Column>> {
        Ok(self.compose(query, None, instants).await?.1)
    }

    async fn replica_delay(&mut self) -> Result<ReplicaDelay> {
        self.connection.replica_delay().await
    }

    async fn key_range(&mut self, query: &Query, key: &str, with_bounds: bool) -> Result<(String, KeyRange)> {
        let Query::Table { table, filter, .. } = query else { return Ok((key.into(), KeyRange::NotInteger)) };
        let (key, rows) =
            (as_column(key, &self.all_columns(table, false).await?), rows_of(table, filter.as_deref(), None));
        let columns = self.columns_of(&format!("SELECT {key} {rows}")).await?;
        let range = match columns[..] {
            [Column { kind: ColumnType::Integer { .. }, .. }] if with_bounds => {
                let bounds = self.connection.row(&format!("SELECT MIN({key}), MAX({key}) {rows}")).await?;
                bounds
                    .number(0)
                    .zip(bounds.number(1))
                    .map_or(KeyRange::Empty, |(low, high)| KeyRange::Spans(low..=high))
            }
            [Column { kind: ColumnType::Integer { .. }, .. }] => KeyRange::Empty,
            _ => KeyRange::NotInteger,
        };
        Ok((key, range))
    }

    async fn read(
        &mut self,
        query: &Query,
        condition: Option<&str>,
        instants: &[usize],
        batches: mpsc::Sender<Vec<Row>>,
    ) -> Result<()> {
        let (sql, columns) = self.compose(query, condition, instants).await?;
        let cell = |(place, (sent, column)): (usize, (Option<mysql_async::Value>, &Column))| match sent {
            Some(mysql_async::Value::Bytes(text)) => results::value(text, column, instants.contains(&place))
                .ok_or_else(|| ErrorKind::SourceRefused.because(format!("A value of {} cannot be read", column.name))),
            _ => Ok(Value::Null),
        };
        let decode = |row: mysql_async::Row| row.unwrap_raw().into_iter().zip(&columns).enumerate().map(cell).collect();
        self.connection.send_rows(sql.into_bytes(), decode, &batches).await
    }
}
