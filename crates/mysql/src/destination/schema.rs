//! DDL at the destination. It cannot commit with the checkpoint and goes on after its client has died, so it runs
//! under a named lock, which a successor takes before it looks at what is there.

use penstock_core::{
    Charset, ErrorKind, ForeignKey, Indexes, KeyKind, Result, SessionSettings, Statement, TableDefinition, TableName,
    same_identifier,
};
use penstock_sql::adapt::{NoteKind, table_to_rebuild};
use penstock_sql::reshape::optional_columns;
use penstock_sql::{CreateStatement, foreign_key_clause, quote, quote_table, string_literal};

use super::dialect::{Adapter, refused};
use super::session::Session;

const LOCK_WAIT_SECONDS: u32 = 10;
const NO_SUCH_CONNECTION: u16 = 1094;

/// Each does only what is still to do, so it can be repeated.
pub(super) enum SchemaEdit<'a> {
    CreateDatabase(&'a str, &'a Charset),
    DropDatabase(&'a str),
    CreateTable(&'a TableDefinition, Indexes),
    AddColumns(&'a TableDefinition),
    AddIndexes(&'a TableDefinition, Indexes),
    AddForeignKeys(&'a TableName, &'a [&'a ForeignKey]),
    DropForeignKeys { child: &'a TableName, parent: &'a TableName },
    RaiseCounter(&'a TableName, u64),
    DropColumn(&'a TableName, &'a str),
    Empty(&'a TableName),
    Drop(&'a TableName),
}

impl SchemaEdit<'_> {
    fn action_and_object(&self) -> (&'static str, String) {
        match self {
            Self::CreateDatabase(name, _) => ("Creating database", name.to_string()),
            Self::DropDatabase(name) => ("Dropping database", name.to_string()),
            Self::CreateTable(definition, _) => ("Creating", definition.layout.name.to_string()),
            Self::AddColumns(definition) => ("Adding columns to", definition.layout.name.to_string()),
            Self::AddIndexes(definition, _) => ("Building the indexes of", definition.layout.name.to_string()),
            Self::AddForeignKeys(table, _) => ("Adding the foreign keys of", table.to_string()),
            Self::DropForeignKeys { child, .. } => ("Dropping a foreign key of", child.to_string()),
            Self::RaiseCounter(table, _) => ("Raising the AUTO_INCREMENT counter of", table.to_string()),
            Self::DropColumn(table, _) => ("Dropping a column of", table.to_string()),
            Self::Empty(table) => ("Emptying", table.to_string()),
            Self::Drop(table) => ("Dropping", table.to_string()),
        }
    }
}

fn take_apart(definition: &TableDefinition) -> Result<CreateStatement> {
    CreateStatement::new(definition).map_err(|error| ErrorKind::Unsupported.because(error.to_string()))
}

fn alter(table: &TableName, clauses: Vec<String>) -> Option<String> {
    (!clauses.is_empty()).then(|| format!("ALTER TABLE {} {}", quote_table(table), clauses.join(", ")))
}

impl Session {
    /// Returns the lock's name, for [`Self::unlock`].
    pub async fn lock(&mut self, object: &str) -> Result<String> {
        let [task, object] = [&self.claim.task, object].map(|name| crc32fast::hash(name.as_bytes()));
        let name = format!("'penstock:{task:08x}:{object:08x}'");
        while self.connection.row(&format!("SELECT GET_LOCK({name}, {LOCK_WAIT_SECONDS})")).await?.number(0) != Some(1)
        {
            // A holder that runs nothing is an earlier attempt whose client vanished without closing its connection.
            self.check_fence().await?;
            if self.connection.server.is_polardbx() {
                // Its locks name no connection, and lapse by themselves when their holder has gone.
                continue;
            }
            let idle_holder = format!(
                "SELECT id FROM information_schema.processlist WHERE id = IS_USED_LOCK({name}) AND command = \
                 'Sleep' AND time >= {LOCK_WAIT_SECONDS}"
            );
            if let Some(id) = self.connection.row(&idle_holder).await?.number::<u64>(0) {
                self.connection.rows_unless(&format!("KILL {id}"), &[NO_SUCH_CONNECTION]).await?;
            }
        }
        self.check_fence().await?;
        Ok(name)
    }

    pub async fn unlock(&mut self, name: &str) -> Result<()> {
        self.connection.run(&format!("SELECT RELEASE_LOCK({name})")).await
    }

    pub async fn edit_schema(&mut self, edit: SchemaEdit<'_>) -> Result<()> {
        let (action, object) = edit.action_and_object();
        let edited = async {
            let lock = self.lock(&object).await?;
            let adapter = self.connection.adapter(&self.wishes).await?;
            for statement in self.statements_for(&edit, &adapter).await? {
                let steps = match edit {
                    SchemaEdit::CreateDatabase(..) | SchemaEdit::DropDatabase(_) | SchemaEdit::CreateTable(..) => {
                        vec![statement]
                    }
                    _ => adapter.statement(&mut self.connection, &statement, None).await?.statements,
                };
                for step in steps {
                    self.bindings.clear();
                    self.connection.run(&step).await?;
                }
            }
            self.unlock(&lock).await
        };
        edited.await.map_err(|error| error.context(format_args!("{action} {object}")))
    }

    async fn statements_for(&mut self, edit: &SchemaEdit<'_>, adapter: &Adapter) -> Result<Vec<String>> {
        let connection = &mut self.connection;
        Ok(match *edit {
            SchemaEdit::CreateDatabase(name, charset) => {
                // Asking first spares the privilege, and a collation that only the source has.
                Vec::from_iter((!connection.has_database(name).await?).then(|| adapter.create_database(name, charset)))
            }
            SchemaEdit::DropDatabase(name) => vec![format!("DROP DATABASE IF EXISTS {}", quote(name))],
            SchemaEdit::CreateTable(definition, indexes) => match connection.definition(&definition.layout.name).await?
            {
                Some(_) => Vec::new(),
                None => {
                    let layout = &definition.layout;
                    if connection.server.is_polardbx() && connection.is_in_drds_mode(&layout.name.database).await? {
                        let remedy = "Create the database at the destination with MODE='auto', then resume the task.";
                        return Err(ErrorKind::Unsupported.because("its database is in drds mode").with_remedy(remedy));
                    }
                    // What only its later keys would be refused for must not wait until the rows are copied.
                    adapter.create(&definition.create, layout).map_err(refused)?;
                    adapter.create(&take_apart(definition)?.render(indexes), layout).map_err(refused)?.statements
                }
            },
            SchemaEdit::AddColumns(definition) => {
                let table = &definition.layout.name;
                let Some(present) = connection.definition(table).await? else { return Ok(Vec::new()) };
                let columns = optional_columns(&definition.create).map_err(refused)?;
                let missing = columns.into_iter().filter(|(name, _)| present.layout.column_index(name).is_none());
                let is_unfilled = |(name, clause): &(String, String)| {
                    let is_required = present.layout.columns.iter().any(|it| it.name == *name && !it.nullable);
                    let is_key = present.layout.identity().is_some_and(|key| key.column_names().any(|it| it == name));
                    is_required
                        && !is_key
                        && !clause.contains(" DEFAULT ")
                        && definition.layout.column_index(name).is_none()
                };
                let unfilled = optional_columns(&present.create).map_err(refused)?.into_iter().filter(is_unfilled);
                let added = missing.map(|(_, clause)| format!("ADD COLUMN {clause}"));
                Vec::from_iter(alter(table, added.chain(unfilled.map(|(_, it)| format!("MODIFY {it}"))).collect()))
            }
            SchemaEdit::AddIndexes(definition, indexes) => {
                let table = &definition.layout.name;
                let present = connection.definition(table).await?.map(|it| it.layout.keys.clone()).unwrap_or_default();
                let create = take_apart(definition)?;
                let missing = create
                    .indexes(indexes)
                    .filter(|(key, _)| !present.iter().any(|it| same_identifier(&it.name, &key.name)));
                // InnoDB builds ordinary indexes in one pass, and the others only one at a time.
                let (together, alone): (Vec<_>, Vec<_>) = missing.partition(|(key, _)| key.kind <= KeyKind::Plain);
                let groups = [together].into_iter().chain(alone.into_iter().map(|index| vec![index]));
                groups
                    .filter_map(|group| alter(table, group.iter().map(|(_, clause)| format!("ADD {clause}")).collect()))
                    .collect()
            }
            SchemaEdit::AddForeignKeys(table, keys) => {
                let present =
                    connection.definition(table).await?.map(|it| it.layout.foreign_keys.clone()).unwrap_or_default();
                let missing = keys.iter().filter(|key| !present.iter().any(|it| same_identifier(&it.name, &key.name)));
                Vec::from_iter(alter(table, missing.map(|key| format!("ADD {}", foreign_key_clause(key))).collect()))
            }
            SchemaEdit::DropForeignKeys { child, parent } => {
                let present =
                    connection.definition(child).await?.map(|it| it.layout.foreign_keys.clone()).unwrap_or_default();
                let to_parent = present.iter().filter(|key| key.parent.eq_ignoring_case(parent));
                Vec::from_iter(alter(
                    child,
                    to_parent.map(|key| format!("DROP FOREIGN KEY {}", quote(&key.name))).collect(),
                ))
            }
            SchemaEdit::RaiseCounter(table, next) => {
                let present = connection.definition(table).await?.and_then(|it| it.auto_increment).unwrap_or(1);
                Vec::from_iter(alter(
                    table,
                    Vec::from_iter((present < next).then(|| format!("AUTO_INCREMENT = {next}"))),
                ))
            }
            SchemaEdit::DropColumn(table, column) => {
                let present = connection.definition(table).await?.and_then(|it| it.layout.column_index(column));
                Vec::from_iter(alter(table, Vec::from_iter(present.map(|_| format!("DROP COLUMN {}", quote(column))))))
            }
            SchemaEdit::Empty(table) => vec![format!("TRUNCATE TABLE {}", quote_table(table))],
            SchemaEdit::Drop(table) => vec![format!("DROP TABLE IF EXISTS {}", quote_table(table))],
        })
    }

    /// Runs the source's statement as its session did, so that it fills and converts existing rows alike.
    pub async fn replay(&mut self, Statement { sql, settings }: &Statement) -> Result<Vec<String>> {
        let adapter = self.connection.adapter(&self.wishes).await?;
        let adapted = adapter.statement(&mut self.connection, sql, Some(settings)).await?;
        // After a crash between two steps, nothing would show that the table is only half altered.
        if adapted.statements.len() > 1 && adapted.statements.iter().any(|step| step.starts_with("ALTER")) {
            return Err(ErrorKind::CopyNeeded.because("PolarDB-X cannot take these actions in one statement"));
        }
        let lock = self.lock("").await?;
        self.bindings.clear();
        self.take_on(settings).await?;
        let ran = async {
            if let Some(table) = table_to_rebuild(sql, &self.connection.server.profile(), Some(settings)) {
                self.connection.run(&format!("ALTER TABLE {} FORCE", quote_table(&table))).await?;
            }
            for step in &adapted.statements {
                self.connection.run(step).await?;
            }
            Ok(adapted.notes.into_iter().filter(|it| it.kind != NoteKind::Equivalent).map(|it| it.text).collect())
        };
        let ran = ran.await;
        let tidied = async {
            self.restore_settings().await?;
            self.unlock(&lock).await
        };
        // The statement may have run, so a fault in tidying must not look like a refusal.
        let tidied = tidied.await.map_err(|error| ErrorKind::Connection.because(error.to_string()));
        tidied.and(ran)
    }

    pub async fn take_on(&mut self, settings: &SessionSettings) -> Result<()> {
        if let Some(explicit) = settings.explicit_defaults_for_timestamp {
            self.connection.set_if_known(&format!("explicit_defaults_for_timestamp = {}", u8::from(explicit))).await?;
        }
        let mut assignments = vec![format!("sql_mode = {}", string_literal(&settings.sql_mode))];
        assignments.extend(settings.time_zone.as_deref().map(|zone| format!("time_zone = {}", string_literal(zone))));
        let (increment, offset) = settings.auto_increment.unwrap_or((1, 1));
        assignments.push(format!("auto_increment_increment = {increment}, auto_increment_offset = {offset}"));
        // The server reads this as a DOUBLE and may cut it off, so aim a little above the microsecond.
        assignments
            .extend(settings.timestamp_us.map(|it| format!("timestamp = {}.{:06}25", it / 1_000_000, it % 1_000_000)));
        self.connection.run(&format!("SET {}", assignments.join(", "))).await
    }
}
