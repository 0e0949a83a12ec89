//! A batch job's reader. It needs nothing from the dictionary, and no privilege but SELECT.

use async_trait::async_trait;
use penstock_core::{Column, Error, ErrorKind, JobSource, KeyRange, QuerySession, ReplicaDelay, Result, Row};
use penstock_model::DatabaseKind;
use penstock_model::job::{Datasource, Query};
use penstock_sql::Fragment;
use penstock_sql::oracle::{ColumnSchema, DataType};
use tokio::sync::mpsc;

use crate::connection::{Connection, Fields, ResultColumn, quote};
use crate::source_table::{result_column, result_value, selected};

pub struct OracleJobSource {
    pub datasource: Datasource,
    pub session: Vec<String>,
}

#[async_trait]
impl JobSource for OracleJobSource {
    async fn connect(&self) -> Result<Box<dyn QuerySession>> {
        let mut connection = Connection::open(&self.datasource.endpoint).await?;
        if let Some(schema) = &self.datasource.database {
            connection.execute(&format!("ALTER SESSION SET CURRENT_SCHEMA = {}", quote(schema)), &[]).await?;
        }
        for (index, statement) in self.session.iter().enumerate() {
            let ran = connection.execute(statement.trim_end_matches([';', ' ']), &[]).await;
            ran.map_err(|failure| Error::from(failure).context(format_args!("session[{index}]")))?;
        }
        Ok(Box::new(Session(connection)))
    }
}

struct Session(Connection);

/// From FROM on.
fn rows_of(table: &str, filter: Option<&str>, condition: Option<&str>) -> String {
    let conditions: Vec<_> = filter.into_iter().chain(condition).map(|it| format!("({it})")).collect();
    format!("FROM {table}{}{}", if conditions.is_empty() { "" } else { " WHERE " }, conditions.join(" AND "))
}

impl Session {
    /// In parentheses, with a name of its own for each column.
    async fn inner(&mut self, query: &Query, condition: Option<&str>) -> Result<String> {
        let (table, entries, filter) = match query {
            Query::Sql(sql) => return Ok(format!("({sql})")),
            Query::Table { table, columns, filter } => (table, columns, filter),
        };
        let mut expressions = Vec::new();
        for entry in entries {
            let entry = Fragment::new(entry, DatabaseKind::Oracle)
                .map_err(|it| ErrorKind::JobInvalid.because(it.to_string()))?;
            for expression in entry.expressions() {
                match expression {
                    "*" => expressions.extend(self.0.describe(table).await?.iter().map(|it| quote(&it.name))),
                    _ => expressions.push(expression.into()),
                }
            }
        }
        let named = |(place, expression): (usize, &String)| {
            let is_name = expression.chars().all(|it| it.is_alphanumeric() || "_\"$#".contains(it))
                && !expression.starts_with(|it: char| it.is_ascii_digit())
                && !["NULL", "ROWID", "SYSDATE", "ROWNUM"].contains(&expression.to_uppercase().as_str());
            let plain = |it: &String| it.trim_matches('"').to_uppercase();
            let is_first = !expressions[..place].iter().any(|earlier| plain(earlier) == plain(expression));
            if is_name && is_first { expression.clone() } else { format!("{expression} AS COLUMN_{}", place + 1) }
        };
        let list: Vec<_> = expressions.iter().enumerate().map(named).collect();
        Ok(format!("(SELECT {} {})", list.join(", "), rows_of(table, filter.as_deref(), condition)))
    }

    async fn columns(&mut self, inner: &str) -> Result<Vec<ColumnSchema>> {
        let column = |ResultColumn { name, data_type }| match data_type {
            Some(data_type) => Ok(ColumnSchema::new(&name, data_type)),
            None => Err(ErrorKind::JobInvalid
                .because(format!("The type of {name} cannot be read"))
                .with_remedy("Select it as text, such as with TO_CHAR or XMLSERIALIZE.")),
        };
        self.0.describe(inner).await?.into_iter().map(column).collect()
    }
}

#[async_trait]
impl QuerySession for Session {
    async fn describe(&mut self, query: &Query, _: &[usize]) -> Result<Vec<Column>> {
        let inner = self.inner(query, None).await?;
        Ok(self.columns(&inner).await?.iter().map(result_column).collect())
    }

    async fn replica_delay(&mut self) -> Result<ReplicaDelay> {
        Ok(ReplicaDelay::Unknown("Oracle is not asked".into()))
    }

    async fn key_range(&mut self, query: &Query, key: &str, with_bounds: bool) -> Result<(String, KeyRange)> {
        let Query::Table { table, filter, .. } = query else { return Ok((key.into(), KeyRange::NotInteger)) };
        let rows = rows_of(table, filter.as_deref(), None);
        // A plain NUMBER is the usual key. The ranges meet, so a fraction is in one of them too.
        let is_whole =
            |column: &ResultColumn| matches!(column.data_type, Some(DataType::Number { scale: None | Some(..=0), .. }));
        let range = match self.0.describe(&format!("(SELECT {key} {rows})")).await?.iter().all(is_whole) {
            false => KeyRange::NotInteger,
            true if !with_bounds => KeyRange::Empty,
            true => {
                let bounds = self.0.row(&format!("SELECT FLOOR(MIN({key})), FLOOR(MAX({key})) {rows}"), &[]).await?;
                bounds
                    .number(0)
                    .zip(bounds.number(1))
                    .map_or(KeyRange::Empty, |(low, high)| KeyRange::Spans(low..=high))
            }
        };
        Ok((key.into(), range))
    }

    async fn read(
        &mut self,
        query: &Query,
        condition: Option<&str>,
        _: &[usize],
        batches: mpsc::Sender<Vec<Row>>,
    ) -> Result<()> {
        let inner = self.inner(query, condition).await?;
        let columns = self.columns(&inner).await?;
        let sql = format!("SELECT {} FROM {inner} t", Vec::from_iter(columns.iter().map(selected)).join(", "));
        let has_lobs = columns.iter().any(|column| column.data_type.is_large());
        let convert = move |fields: Fields, _: &mut u64| {
            let value = |(cell, column): (_, &ColumnSchema)| {
                let unreadable =
                    || ErrorKind::SourceRefused.because(format!("A value of {} cannot be read", column.name));
                result_value(cell, &column.data_type).ok_or_else(unreadable)
            };
            fields.0.into_iter().zip(&columns).map(value).collect()
        };
        self.0.send_rows(&sql, has_lobs, convert, &batches).await.map(drop)
    }
}
