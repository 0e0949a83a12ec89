//! Writes rows by position into a table of the user's, with no privilege but INSERT, UPDATE and DELETE.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use jiff::SignedDuration;
use penstock_core::{
    Column, ColumnType, DateTime, ErrorKind, JobDestination, Reception, Result, Row, RowWriter, Table, TableName,
    Value, failpoint, same_identifier,
};
use penstock_model::job::{ServerWriter, WriteMode};
use penstock_sql::{quote, quote_table, string_literal};

use super::fitting::fit;
use super::statements::{self, rehearse, require_syntax};
use super::{fragment, invalid, open_as_client};
use crate::connection::Connection;
use crate::destination::session::STRICT_MODE;
use crate::destination::{Binding, Script, put_rows};
use crate::errors::Side;

/// Channels that meet on a key can deadlock.
const TRIES_PER_BATCH: u32 = 5;
/// PolarDB-X refuses an UPDATE or a DELETE without WHERE.
const ALLOW_ALL_ROWS: &str = "/*TDDL:FORBID_EXECUTE_DML_ALL=FALSE*/ ";

pub struct MysqlJobDestination(pub ServerWriter);

impl MysqlJobDestination {
    fn name(&self) -> TableName {
        TableName::new(&self.0.database, &self.0.table)
    }

    async fn open(&self) -> Result<Connection> {
        let mut connection = open_as_client(&self.0.datasource, Side::Destination, &self.0.session).await?;
        connection.run("SET autocommit = 1").await?;
        Ok(connection)
    }

    /// Whatever the user's settings, these sessions are strict.
    async fn open_strict(&self) -> Result<Connection> {
        let mut connection = self.open().await?;
        connection.run("SET NAMES utf8mb4").await?;
        connection.set(&format!("sql_mode = '{STRICT_MODE}'"), &["sql_notes = 1", "max_error_count = 65535"]).await?;
        connection.avoid_gap_locks().await?;
        if connection.server.is_polardbx() {
            connection.run(&format!("USE {}", quote(&self.0.database))).await?;
        }
        Ok(connection)
    }

    /// The table with the listed columns alone, and the names of those left out that need a value.
    async fn listed(&self, connection: &mut Connection) -> Result<(Table, Vec<String>)> {
        let name = self.name();
        let shown = connection.rows(&format!("SHOW COLUMNS FROM {}", quote_table(&name))).await?;
        let missing = || invalid(format!("The writer has no table {name}"));
        let table = connection.definition(&name).await?.ok_or_else(missing)?.layout;
        if !table.transactional {
            return Err(invalid(format!("{name} has no transactions, so a dirty row could not be taken back"))
                .with_remedy(format!("Run ALTER TABLE {} ENGINE = InnoDB at the writer.", quote_table(&name))));
        }
        let visible = shown.iter().filter(|it| !it.text(5).to_uppercase().contains("INVISIBLE")).map(|it| it.text(0));
        let names = self.0.columns.clone().unwrap_or_else(|| visible.collect());
        let column = |wanted: &String| {
            let place = table.column_index(wanted).ok_or_else(|| invalid(format!("{name} has no column {wanted}")))?;
            Ok(table.columns[place].clone())
        };
        let needs_value = |it: &&crate::connection::Fields| {
            let has_no_default = it.text(2) == "NO" && it.is_null(4) && it.text(5).is_empty();
            has_no_default
                && !it.text(1).starts_with("enum")
                && !names.iter().any(|listed| same_identifier(listed, &it.text(0)))
        };
        let columns = names.iter().map(column).collect::<Result<_>>()?;
        Ok((Table { columns, ..Table::clone(&table) }, shown.iter().filter(needs_value).map(|it| it.text(0)).collect()))
    }

    async fn run_statements(&self, list: &str, statements: &[String]) -> Result<()> {
        if statements.is_empty() {
            return Ok(());
        }
        let mut connection = self.open().await?;
        for (index, sql) in statements.iter().enumerate() {
            let changes_rows = fragment(sql).is_ok_and(|it| it.begins_with(&["DELETE", "UPDATE"]));
            let hint = if changes_rows && connection.server.is_polardbx() { ALLOW_ALL_ROWS } else { "" };
            let ran = statements::run(&mut connection, &format!("{hint}{sql}")).await;
            ran.map_err(|error| error.context(format_args!("{list}[{index}]")))?;
        }
        // A transaction that they leave open would be lost with the session.
        connection.run("COMMIT").await.map_err(|error| error.context(list))
    }

    /// Whether it is certain that no trigger fills a column. Triggers show only with the TRIGGER privilege.
    async fn lacks_insert_trigger(&self, connection: &mut Connection) -> Result<bool> {
        if connection.server.is_polardbx() {
            return Ok(true);
        }
        let account = connection.row("SELECT CURRENT_USER()").await?.text(0);
        let (user, host) = account.rsplit_once('@').unwrap_or_default();
        let [grantee, database, table] =
            [&format!("'{user}'@'{host}'"), &self.0.database, &self.0.table].map(|it| string_literal(it));
        let granted = |level: &str, place: &str| {
            format!(
                "EXISTS (SELECT 1 FROM information_schema.{level}_privileges \
                 WHERE grantee = {grantee} AND privilege_type = 'TRIGGER' AND {place})"
            )
        };
        let asked = format!(
            "SELECT ({} OR {} OR {}) AND NOT EXISTS (SELECT 1 FROM information_schema.triggers \
             WHERE event_object_schema = {database} AND event_object_table = {table} \
             AND event_manipulation = 'INSERT' AND action_timing = 'BEFORE')",
            granted("user", "TRUE"),
            granted("schema", &format!("{database} LIKE table_schema")),
            granted("table", &format!("table_schema = {database} AND table_name = {table}")),
        );
        Ok(connection.row(&asked).await?.number(0) == Some(1))
    }
}

fn is_timestamp(column: &Column) -> bool {
    matches!(column.kind, ColumnType::Timestamp { .. })
}

fn instants(from: &[Column], to: &Table) -> Vec<usize> {
    (0..from.len()).filter(|&place| is_timestamp(&from[place]) && is_timestamp(&to.columns[place])).collect()
}

#[async_trait]
impl JobDestination for MysqlJobDestination {
    async fn check(&self) -> Result<Option<Vec<String>>> {
        let strict = &mut self.open_strict().await?;
        let (table, unfilled) = self.listed(strict).await?;
        if let Some(name) = unfilled.first()
            && self.lacks_insert_trigger(strict).await?
        {
            return Err(invalid(format!("{name} is NOT NULL, has no default, and is not written."))
                .with_remedy("Add it to the writer's columns, or give it a default."));
        }
        let (connection, ServerWriter { pre_sql, post_sql, mode, .. }) = (&mut self.open().await?, &self.0);
        let binding = Binding::unchecked(&connection.server, &table, Arc::new(table.clone()));
        let (verb, tail) = binding.verb_and_tail(*mode);
        let insert = format!("{verb}{}({}){tail}", binding.insert_head, vec!["?"; binding.written.len()].join(", "));
        rehearse(connection, &insert).await?.map_err(|failure| connection.server.error(&failure))?;
        for (list, statements) in [("preSql", pre_sql), ("postSql", post_sql)] {
            for (index, sql) in statements.iter().enumerate() {
                require_syntax(connection, sql)
                    .await
                    .map_err(|error| error.context(format_args!("{list}[{index}]")))?;
            }
        }
        Ok(Some(table.columns.into_iter().map(|column| column.name).collect()))
    }

    async fn receive(&self, columns: &[Column]) -> Result<Reception> {
        let (table, unfilled) = self.listed(&mut self.open_strict().await?).await?;
        let generated = table.columns.iter().filter(|column| column.generated);
        let generated =
            generated.map(|it| format!("{} is generated, so the reader's values for it are left out.", it.name));
        let unfilled = unfilled.iter().map(|name| format!("{name} is NOT NULL, has no default, and is not written."));
        Ok(Reception { instants: instants(columns, &table), notices: generated.chain(unfilled).collect() })
    }

    async fn before(&self) -> Result<()> {
        self.run_statements("preSql", &self.0.pre_sql).await
    }

    async fn connect(&self, columns: &[Column]) -> Result<Box<dyn RowWriter>> {
        let mut connection = self.open_strict().await?;
        let (table, _) = self.listed(&mut connection).await?;
        if table.columns.len() != columns.len() {
            return Err(ErrorKind::TableMismatch.because(format!("The columns of {} have changed", table.name)));
        }
        let sent = |(from, to): (&Column, &Column)| {
            let kind = if matches!(to.kind, ColumnType::Enum { .. }) { &to.kind } else { &from.kind }.clone();
            Column { name: to.name.clone(), kind, ..from.clone() }
        };
        let layout = Table { columns: columns.iter().zip(&table.columns).map(sent).collect(), ..table.clone() };
        let mut binding = Binding::unchecked(&connection.server, &table, Arc::new(layout));
        let (instants, mut offset) = (instants(columns, &table), SignedDuration::ZERO);
        if !instants.is_empty() {
            // Only a fixed offset can name every instant. The present one leaves NOW() in defaults as it is.
            let zone = connection.row("SELECT @@time_zone, TIMESTAMPDIFF(SECOND, UTC_TIMESTAMP(), NOW())").await?;
            let minutes = (zone.number::<f64>(1).unwrap_or(0.0) / 60.0).round() as i64;
            let fixed =
                format!("{}{:02}:{:02}", if minutes < 0 { '-' } else { '+' }, minutes.abs() / 60, minutes.abs() % 60);
            connection.run(&format!("SET time_zone = '{fixed}'")).await?;
            offset = SignedDuration::from_mins(minutes);
            let is_local = |place: &usize| is_timestamp(&table.columns[*place]) && !instants.contains(place);
            let places = (0..columns.len()).filter(is_local).filter(|_| zone.text(0) != fixed);
            binding.local_times = places.map(|place| (place, string_literal(&zone.text(0)))).collect();
        }
        let (from, to) = (columns.to_vec(), table.columns);
        Ok(Box::new(Writer { connection, binding, from, to, instants, offset, mode: self.0.mode }))
    }

    async fn after(&self) -> Result<()> {
        self.run_statements("postSql", &self.0.post_sql).await
    }
}

struct Writer {
    connection: Connection,
    binding: Binding,
    from: Vec<Column>,
    to: Vec<Column>,
    instants: Vec<usize>,
    /// Of the session, from UTC.
    offset: SignedDuration,
    mode: WriteMode,
}

impl Writer {
    fn fitted<'a>(&self, rows: &'a [Row]) -> Result<Cow<'a, [Row]>> {
        let mut fitted = Cow::Borrowed(rows);
        for (number, row) in rows.iter().enumerate() {
            for &place in &self.binding.written {
                let (value, to) = (&row[place], &self.to[place]);
                let lost =
                    |loss| ErrorKind::ValueChanged.because(format!("{} is {}, and {loss}", to.name, to.declared));
                let other = match (fit(value, &self.from[place], to).map_err(lost)?, value) {
                    (None, Value::DateTime(utc)) if self.instants.contains(&place) => utc
                        .civil()
                        .and_then(|utc| DateTime::of_civil(utc.checked_add(self.offset).ok()?))
                        .map(Value::DateTime),
                    (other, _) => other,
                };
                if let Some(other) = other {
                    fitted.to_mut()[number][place] = other;
                }
            }
        }
        Ok(fitted)
    }

    async fn insert(&mut self, rows: &[Row]) -> Result<()> {
        let mut script = Script::new(&self.connection.server);
        script.control("START TRANSACTION");
        put_rows(&mut script, &self.binding, self.mode, rows, self.connection.server.max_packet)?;
        let Err((_, error)) = script.run(&mut self.connection, &mut [0]).await else { return Ok(()) };
        if error.kind() != ErrorKind::Connection {
            self.connection.run("ROLLBACK").await?;
            self.connection.run(&format!("SET sql_mode = '{STRICT_MODE}'")).await?;
        }
        Err(error)
    }
}

#[async_trait]
impl RowWriter for Writer {
    async fn write(&mut self, rows: &[Row], is_halted: &(dyn Fn() -> bool + Sync)) -> Result<()> {
        let (rows, mut tries) = (self.fitted(rows)?, 1);
        while let Err(error) = self.insert(&rows).await {
            if error.kind() != ErrorKind::DestinationRefused || tries == TRIES_PER_BATCH || is_halted() {
                return Err(error);
            }
            tokio::time::sleep(Duration::from_millis(fastrand::u64(..50 << tries))).await;
            tries += 1;
        }
        failpoint("job-written");
        self.connection.run("COMMIT").await
    }
}
