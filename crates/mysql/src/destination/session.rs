use std::collections::HashMap;

use async_trait::async_trait;
use penstock_core::{
    Charset, Claim, DestinationSession, Edit, ErrorKind, ForeignKey, Indexes, Occupancy, Result, Row, SourceObject,
    Statement, Swap, TableDefinition, TableName, Target, Write,
};
use penstock_model::Endpoint;
use penstock_sql::{quote, quote_table, string_literal};

use super::binding::Binding;
use super::checkpoints::Checkpoints;
use super::dialect::Wishes;
use super::pipeline::{Count, Pending, Script, Switch};
use super::schema::SchemaEdit;
use super::statements::Renderer;
use super::triggers::TriggerGuard;
use crate::connection::Connection;

/// Zero and impossible dates, and a zero in an AUTO_INCREMENT column, are values that a source can hold.
pub(super) const LAX_MODE: &str = "NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION";
pub(crate) const STRICT_MODE: &str =
    "NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION,STRICT_ALL_TABLES";

const BEFORE_WRITE: &str = "penstock_write";
const KEYS_MERGE: &str = "A duplicate may be two keys that the source tells apart and the destination's collation \
    does not. Change one at the source, or create the table with a binary collation, and copy with a new task.";

pub(super) struct Session {
    pub endpoint: Endpoint,
    pub connection: Connection,
    checkpoints: Checkpoints,
    pub claim: Claim,
    pub wishes: Wishes,
    pub bindings: HashMap<TableName, Binding>,
    triggers: TriggerGuard,
    in_transaction: bool,
}

impl Session {
    pub async fn new(
        endpoint: Endpoint,
        connection: Connection,
        checkpoints: Checkpoints,
        claim: Claim,
        wishes: Wishes,
    ) -> Result<Self> {
        let mut session = Self {
            endpoint,
            connection,
            checkpoints,
            claim,
            wishes,
            bindings: HashMap::new(),
            triggers: TriggerGuard::default(),
            in_transaction: false,
        };
        let settings = "foreign_key_checks = 0, unique_checks = 1, sql_notes = 1, default_storage_engine = InnoDB";
        // The source may hold tables and rows that it would refuse today.
        let mut optional = vec!["max_error_count = 65535", "innodb_strict_mode = 0"];
        optional.extend(match session.connection.server.dialect.mariadb {
            true => &["check_constraint_checks = 0"][..],
            false => &["restrict_fk_on_non_standard_key = 0", "sql_generate_invisible_primary_key = 0"],
        });
        session.connection.set(settings, &optional).await?;
        session.restore_settings().await?;
        Ok(session)
    }

    pub async fn sibling(&mut self, connection: Connection) -> Result<Self> {
        Self::new(self.endpoint.clone(), connection, self.checkpoints.clone(), self.claim.clone(), self.wishes.clone())
            .await
    }

    /// Those that replayed DDL changes.
    pub async fn restore_settings(&mut self) -> Result<()> {
        self.checkpoints.enter(&mut self.connection).await?;
        let settings = format!("sql_mode = '{STRICT_MODE}', time_zone = '+00:00', timestamp = DEFAULT");
        self.connection.set(&settings, &["explicit_defaults_for_timestamp = 1"]).await
    }

    pub async fn check_fence(&mut self) -> Result<()> {
        self.run_with_fence(Script::new(&self.connection.server)).await
    }

    async fn run_with_fence(&mut self, mut script: Script) -> Result<()> {
        let (sql, mut held) = (self.checkpoints.fence_query(&self.claim).into(), [0]);
        script.push(Pending { sql, write: Some(0), count: Count::Listed, excused_columns: Vec::new() });
        script.run(&mut self.connection, &mut held).await.map_err(|(_, error)| error)?;
        if held == [1] { Ok(()) } else { Err(self.checkpoints.fenced()) }
    }

    pub async fn bind(&mut self, target: &Target) -> Result<()> {
        let name = &target.layout.name;
        if !self.bindings.get(name).is_some_and(|binding| binding.layout == target.layout) {
            self.triggers.require_none(&mut self.connection, &target.name).await?;
            self.bindings.insert(name.clone(), Binding::new(&mut self.connection, target, &self.wishes).await?);
        }
        Ok(())
    }

    fn script(&self) -> Script {
        let mut script = Script::new(&self.connection.server);
        if !self.in_transaction {
            script.control("START TRANSACTION");
        }
        script
    }

    pub async fn render(
        &mut self,
        script: &mut Script,
        target: &Target,
        write: (usize, &Write),
        is_printable: bool,
    ) -> Result<()> {
        self.bind(target).await?;
        let (binding, max_packet) = (&self.bindings[&target.layout.name], self.connection.server.max_packet);
        Renderer { script, binding, write: write.0, max_packet, is_printable }.render(write.1)
    }

    /// Takes back a script that has failed half way, with the settings that it changed.
    async fn undo_write(&mut self) -> Result<()> {
        self.connection.run(&format!("ROLLBACK TO SAVEPOINT {BEFORE_WRITE}")).await?;
        self.connection.run(&format!("SET foreign_key_checks = 0, sql_mode = '{STRICT_MODE}'")).await?;
        self.connection.set_if_known("check_constraint_checks = 0").await
    }

    /// Without the fence, for writes that are no part of a run.
    pub async fn commit_unclaimed(&mut self) -> Result<()> {
        self.connection.run("COMMIT").await?;
        self.in_transaction = false;
        Ok(())
    }
}

#[async_trait]
impl DestinationSession for Session {
    async fn load_checkpoint(&mut self) -> Result<Vec<(String, String)>> {
        self.checkpoints.load(&mut self.connection, "").await
    }

    async fn write(&mut self, writes: &[(Target, Write)]) -> Result<Vec<u64>> {
        // PolarDB-X's foreign keys can be turned off at any time, and then a cascade would silently not happen.
        if let Some((target, _)) = writes.iter().find(|(_, write)| matches!(write, Write::One { cascades: true, .. }))
            && !self.connection.has_foreign_keys().await?
        {
            let fault = format!("A change to {} cannot cascade, because ENABLE_FOREIGN_KEY is off", target.layout.name);
            let remedy = "Run SET GLOBAL ENABLE_FOREIGN_KEY = true at the destination, and resume.";
            return Err(ErrorKind::TableMismatch.because(fault).with_remedy(remedy));
        }
        let mut script = self.script();
        script.control(format!("SAVEPOINT {BEFORE_WRITE}"));
        for (index, (target, write)) in writes.iter().enumerate() {
            // The checks of a table that the task did not create are not the source's to waive.
            script.switch(Switch::Checks, !target.owned && self.connection.server.dialect.mariadb);
            self.render(&mut script, target, (index, write), false).await?;
        }
        let mut found = vec![0; writes.len()];
        self.in_transaction = true;
        let error = match script.run(&mut self.connection, &mut found).await {
            Ok(()) => return Ok(found),
            Err((Some(write), error)) if error.kind() != ErrorKind::Connection => {
                let Target { layout, name, .. } = &writes[write].0;
                let may_merge = self.bindings.get(&layout.name).is_some_and(|binding| binding.may_merge_keys);
                let error = error.context(format_args!("Writing {name}"));
                if may_merge && error.kind() == ErrorKind::RowRefused { error.with_remedy(KEYS_MERGE) } else { error }
            }
            Err((_, error)) => error,
        };
        if error.kind().blames_a_row() && self.undo_write().await.is_err() {
            return Err(ErrorKind::DestinationRefused.because(error.to_string()));
        }
        Err(error)
    }

    async fn read(&mut self, target: &Target, keys: &[Row]) -> Result<Vec<Row>> {
        self.read_by_keys(target, keys).await
    }

    async fn insert_free(&mut self, target: &Target, rows: Vec<Row>) -> Result<Vec<bool>> {
        self.insert_where_free(target, rows).await
    }

    async fn commit(&mut self, edits: &[Edit]) -> Result<()> {
        let mut script = self.script();
        for statement in self.checkpoints.statements(edits) {
            script.control(statement);
        }
        self.in_transaction = true;
        self.run_with_fence(script).await?;
        self.commit_unclaimed().await
    }

    async fn occupancy(&mut self, table: &TableName) -> Result<Occupancy> {
        self.connection.occupancy(table).await
    }

    async fn share_occupancy(&mut self, table: &TableName, column: &str, label: &str) -> Result<Occupancy> {
        self.connection.occupancy_of(&share(table, column, label)).await
    }

    async fn remove_share(&mut self, table: &TableName, column: &str, label: &str) -> Result<()> {
        if self.share_occupancy(table, column, label).await? != Occupancy::Filled {
            return Ok(());
        }
        self.write(&[]).await?;
        self.connection.run(&format!("DELETE FROM {}", share(table, column, label))).await?;
        self.commit(&[]).await
    }

    async fn add_columns(&mut self, definition: &TableDefinition) -> Result<()> {
        self.edit_schema(SchemaEdit::AddColumns(definition)).await
    }

    async fn create_database(&mut self, name: &str, charset: &Charset) -> Result<()> {
        self.edit_schema(SchemaEdit::CreateDatabase(name, charset)).await
    }

    async fn has_database(&mut self, name: &str) -> Result<bool> {
        self.connection.has_database(name).await
    }

    async fn drop_database(&mut self, name: &str) -> Result<()> {
        self.edit_schema(SchemaEdit::DropDatabase(name)).await
    }

    async fn swap_tables(&mut self, swaps: &[Swap]) -> Result<()> {
        self.swap(swaps).await
    }

    async fn create_table(&mut self, definition: &TableDefinition, indexes: Indexes) -> Result<()> {
        self.edit_schema(SchemaEdit::CreateTable(definition, indexes)).await
    }

    async fn add_indexes(&mut self, definition: &TableDefinition, indexes: Indexes) -> Result<()> {
        self.edit_schema(SchemaEdit::AddIndexes(definition, indexes)).await
    }

    async fn add_foreign_keys(&mut self, table: &TableName, keys: &[&ForeignKey]) -> Result<()> {
        self.edit_schema(SchemaEdit::AddForeignKeys(table, keys)).await
    }

    async fn drop_foreign_keys(&mut self, child: &TableName, parent: &TableName) -> Result<()> {
        self.edit_schema(SchemaEdit::DropForeignKeys { child, parent }).await
    }

    async fn has_counter(&mut self, table: &TableName) -> Result<bool> {
        // It shows a counter that has been used, and costs the server no temporary table.
        if self.connection.definition(table).await.is_ok_and(|it| it.is_some_and(|it| it.auto_increment.is_some())) {
            return Ok(true);
        }
        let columns = self.connection.rows(&format!("SHOW COLUMNS FROM {}", quote_table(table))).await?;
        Ok(columns.iter().any(|column| column.text(5).to_lowercase().contains("auto_increment")))
    }

    async fn raise_counter(&mut self, table: &TableName, next: u64) -> Result<()> {
        // Most are high enough, and need not wait for the lock.
        if self.connection.definition(table).await?.and_then(|it| it.auto_increment).unwrap_or(1) >= next {
            return Ok(());
        }
        self.edit_schema(SchemaEdit::RaiseCounter(table, next)).await
    }

    async fn drop_column(&mut self, table: &TableName, column: &str) -> Result<()> {
        self.edit_schema(SchemaEdit::DropColumn(table, column)).await
    }

    async fn empty_table(&mut self, table: &TableName) -> Result<()> {
        self.edit_schema(SchemaEdit::Empty(table)).await
    }

    async fn drop_table(&mut self, table: &TableName) -> Result<()> {
        self.edit_schema(SchemaEdit::Drop(table)).await
    }

    async fn has_object(&mut self, object: &SourceObject) -> Result<bool> {
        self.has_any_of(object).await
    }

    async fn drop_object(&mut self, object: &SourceObject) -> Result<()> {
        self.remake(object, None).await
    }

    async fn replace_object(&mut self, object: &SourceObject, create: &str) -> Result<()> {
        self.remake(object, Some(create)).await
    }

    async fn fingerprint(&mut self, tables: &[TableName]) -> Result<String> {
        let lock = self.lock("").await?;
        let mut sums = Vec::new();
        for table in tables {
            if self.connection.server.is_polardbx() {
                self.connection.await_ddl_jobs(table).await?;
                self.checkpoints.enter(&mut self.connection).await?;
            }
            let definition = self.connection.definition(table).await?;
            sums.push(
                definition.map_or("absent".into(), |it| format!("{:08x}", crc32fast::hash(it.create.as_bytes()))),
            );
        }
        self.unlock(&lock).await?;
        Ok(sums.join(" "))
    }

    async fn run_edited(&mut self, database: &str, statement: &Statement) -> Result<()> {
        self.run_users_text(database, statement).await
    }

    async fn run_ddl(&mut self, statement: &Statement) -> Result<Vec<String>> {
        self.replay(statement).await
    }
}

/// One source's rows of a merged table, to follow FROM.
pub(crate) fn share(table: &TableName, column: &str, label: &str) -> String {
    format!("{} WHERE {}", quote_table(table), is_labelled(column, label))
}

pub(super) fn is_labelled(column: &str, label: &str) -> String {
    format!("{} = {}", quote(column), string_literal(label))
}

impl Connection {
    pub async fn occupancy(&mut self, table: &TableName) -> Result<Occupancy> {
        self.occupancy_of(&quote_table(table)).await
    }

    pub async fn occupancy_of(&mut self, rows: &str) -> Result<Occupancy> {
        let query = format!("SELECT 1 FROM {rows} LIMIT 1");
        Ok(match self.rows_unless(&query, crate::errors::NO_SUCH_OBJECT).await? {
            None => Occupancy::Absent,
            Some(rows) if rows.is_empty() => Occupancy::Empty,
            Some(_) => Occupancy::Filled,
        })
    }
}
