//! What a server says about its databases and tables.

use mysql_async::prelude::Queryable;
use penstock_core::{Charset, ErrorKind, Result, TableDefinition, TableName};
use penstock_model::{DatabaseSummary, Endpoint, ServerSummary, TableSummary, TaskDefinition};
use penstock_sql::adapt::{self, Spread};
use penstock_sql::{DefaultCollations, quote_table, string_literal};

use crate::connection::{Connection, Fields};
use crate::errors::{NO_SUCH_OBJECT, Side};

pub(crate) const SYSTEM_DATABASES: &[&str] = &["information_schema", "mysql", "performance_schema", "sys"];

const TABLES_PER_ROUND_TRIP: usize = 100;

/// A row of `information_schema.tables`. Sizes are estimates.
pub(crate) struct Listed {
    pub name: TableName,
    pub kind: String,
    pub engine: String,
    pub rows: u64,
    pub bytes: u64,
}

impl Listed {
    /// As opposed to a view or a sequence.
    pub fn is_table(&self) -> bool {
        self.kind == "BASE TABLE" || self.is_system_versioned()
    }

    pub fn is_system_versioned(&self) -> bool {
        self.kind == "SYSTEM VERSIONED"
    }
}

fn charset(name: &str, collation: &str) -> Charset {
    Charset { name: Charset::canonical(name), collation: Some(Charset::canonical(collation)) }
}

fn show_create(name: &TableName) -> String {
    format!("SHOW CREATE TABLE {}", quote_table(name))
}

impl Connection {
    /// With their default character sets.
    pub async fn databases(&mut self) -> Result<Vec<(String, Charset)>> {
        let query = "SELECT schema_name, default_character_set_name, default_collation_name \
                     FROM information_schema.schemata ORDER BY 1";
        let dialect = self.server.dialect;
        let rows = self.rows(query).await?;
        Ok(rows.iter().map(|row| (dialect.object_name(&row.text(0)), charset(&row.text(1), &row.text(2)))).collect())
    }

    pub async fn has_database(&mut self, name: &str) -> Result<bool> {
        let query = format!("SELECT 1 FROM information_schema.schemata WHERE schema_name = {}", string_literal(name));
        Ok(!self.rows(&query).await?.is_empty())
    }

    pub async fn list(&mut self, database: &str, table: Option<&str>) -> Result<Vec<Listed>> {
        let only = table.map(|table| format!(" AND table_name = {}", string_literal(table))).unwrap_or_default();
        let query = format!(
            "SELECT table_name, table_type, engine, table_rows, data_length + index_length \
             FROM information_schema.tables WHERE table_schema = {}{only}",
            string_literal(database)
        );
        let dialect = self.server.dialect;
        let rows = self.rows(&query).await?;
        let listed = rows.iter().map(|row| Listed {
            name: TableName::new(database, dialect.object_name(&row.text(0))),
            kind: row.text(1),
            engine: row.text(2),
            rows: row.number(3).unwrap_or(0),
            bytes: row.number(4).unwrap_or(0),
        });
        let mut listed: Vec<_> = listed.collect();
        listed.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(listed)
    }

    /// `None` if there is no such table.
    pub async fn definition(&mut self, name: &TableName) -> Result<Option<TableDefinition>> {
        Ok(self.spread_definition(name).await?.map(|(definition, _)| definition))
    }

    /// With how PolarDB-X has spread it, which the definition leaves out.
    pub async fn spread_definition(&mut self, name: &TableName) -> Result<Option<(TableDefinition, Spread)>> {
        match self.rows_unless(&show_create(name), NO_SUCH_OBJECT).await?.and_then(|mut rows| rows.pop()) {
            Some(row) => self.read_shown(name, &row).await.map(Some),
            None => Ok(None),
        }
    }

    /// What [`Self::definition`] gives for each, with many to a round trip. Fails only with the connection.
    pub async fn definitions(&mut self, tables: &[Listed]) -> Result<Vec<Result<Option<TableDefinition>>>> {
        let mut definitions = Vec::new();
        for tables in tables.chunks(TABLES_PER_ROUND_TRIP) {
            let mut shown = self.first_rows(tables.iter().map(|table| show_create(&table.name))).await?.into_iter();
            for Listed { name, .. } in tables {
                let definition = match shown.next() {
                    Some(row) => self.read_shown(name, &row).await.map(|(definition, _)| Some(definition)),
                    None => self.definition(name).await,
                };
                match definition {
                    Err(error) if error.kind() == ErrorKind::Connection => return Err(error),
                    definition => definitions.push(definition),
                }
            }
        }
        Ok(definitions)
    }

    /// The first row of each query, up to one that has none or is refused.
    async fn first_rows(&mut self, queries: impl Iterator<Item = String>) -> Result<Vec<Fields>> {
        let (server, mut rows, sql) = (self.server.clone(), Vec::new(), Vec::from_iter(queries).join(";"));
        let driver = self.driver()?;
        let reading = async {
            let mut results = driver.query_iter(sql).await?;
            while let Some(row) = results.collect().await?.into_iter().next() {
                rows.push(Fields::new(row));
            }
            results.drop_result().await
        };
        match server.answer(reading).await.map_err(|failure| server.error(&failure)) {
            Err(error) if error.kind() == ErrorKind::Connection => Err(error),
            _ => Ok(rows),
        }
    }

    async fn read_shown(&mut self, name: &TableName, row: &Fields) -> Result<(TableDefinition, Spread)> {
        let unsupported = |cause: &dyn std::fmt::Display| {
            ErrorKind::Unsupported.because(format!("The definition of {name} cannot be read: {cause}"))
        };
        let text =
            String::from_utf8(penstock_sql::with_hex_literals(row.bytes(1))).map_err(|error| unsupported(&error))?;
        let dialect = self.server.dialect;
        let (text, spread) = match self.server.is_polardbx() {
            true => adapt::from_polardbx(&text, dialect).map_err(|error| unsupported(&error))?,
            false => (text, Spread::default()),
        };
        penstock_sql::describe(name, &text, dialect, self.default_collations().await?)
            .map(|definition| (definition, spread))
            .map_err(|error| unsupported(&error))
    }

    pub async fn default_collations(&mut self) -> Result<&DefaultCollations> {
        if self.default_collations.is_none() {
            let rows = self
                .rows("SELECT character_set_name, default_collate_name FROM information_schema.character_sets")
                .await?;
            let defaults = rows.iter().map(|row| charset(&row.text(0), &row.text(1)));
            self.default_collations = Some(defaults.filter_map(|it| Some((it.name, it.collation?))).collect());
        }
        Ok(self.default_collations.get_or_insert_default())
    }

    /// Character set and collation by id.
    pub async fn collations(&mut self) -> Result<Vec<(u16, Charset)>> {
        let query = if self.server.is_at_least(u32::MAX, 101_000) {
            "SELECT id, character_set_name, full_collation_name FROM \
             information_schema.collation_character_set_applicability"
        } else {
            "SELECT id, character_set_name, collation_name FROM information_schema.collations"
        };
        let rows = self.rows(query).await?;
        Ok(rows.iter().filter_map(|row| Some((row.number(0)?, charset(&row.text(1), &row.text(2))))).collect())
    }

    pub async fn summary(&mut self) -> Result<ServerSummary> {
        let cipher = self.row("SHOW SESSION STATUS LIKE 'Ssl_cipher'").await?.text(1);
        Ok(ServerSummary { product: self.server.product(), encrypted: !cipher.is_empty() })
    }
}

pub async fn probe(endpoint: &Endpoint) -> Result<ServerSummary> {
    Connection::open(endpoint, Side::Either).await?.summary().await
}

/// The databases and tables that a task could select.
pub async fn browse(endpoint: &Endpoint) -> Result<Vec<DatabaseSummary>> {
    let mut connection = Connection::open(endpoint, Side::Source).await?;
    let mut databases = Vec::new();
    for (name, _) in connection.databases().await? {
        if !SYSTEM_DATABASES.contains(&name.as_str()) && name != TaskDefinition::DEFAULT_META_DATABASE {
            let tables = connection.list(&name, None).await?.into_iter().filter(Listed::is_table);
            let tables =
                tables.map(|it| TableSummary { name: it.name.table, rows: it.rows, bytes: it.bytes }).collect();
            databases.push(DatabaseSummary { name, tables });
        }
    }
    Ok(databases)
}
