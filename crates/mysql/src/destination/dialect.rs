//! Table DDL in the dialect of the server at hand.

use std::sync::Arc;

use penstock_core::{Charset, Error, ErrorKind, Result, SessionSettings, Table, TableDefinition};
use penstock_model::{DatabaseKind, Phase, PolardbxSettings, TaskDefinition};
use penstock_sql::adapt::{self, Adapted, Context, Profile, Refusal, collation};
use penstock_sql::{charset_clause, quote};

use crate::connection::Connection;

/// What a task adds to the server's own traits.
#[derive(Clone)]
pub(crate) struct Wishes {
    polardbx: PolardbxSettings,
    /// The source does not log cascades, so the destination's foreign keys have to repeat them.
    pub repeats_cascades: bool,
}

impl Wishes {
    pub fn of(task: &TaskDefinition) -> Self {
        let repeats_cascades = task.has(Phase::Incremental) && task.source.kind == DatabaseKind::Mysql;
        Self { polardbx: task.polardbx.clone(), repeats_cascades }
    }
}

pub(crate) struct Adapter {
    pub profile: Profile,
    repeats_cascades: bool,
}

pub(super) fn refused(refusal: Refusal) -> Error {
    match refusal {
        Refusal::Unsupported(cause) => ErrorKind::Unsupported.because(cause).with_remedy(
            "Remove the cause at either end, or edit the statement, then resume. The precheck names the remedies.",
        ),
        Refusal::NeedsCopy(cause) => ErrorKind::CopyNeeded.because(cause),
    }
}

impl Connection {
    pub async fn profile(&mut self) -> Result<Profile> {
        if self.collation_names.is_none() {
            let listed = self.collations().await?;
            self.collation_names = Some(Arc::new(listed.into_iter().filter_map(|(_, it)| it.collation).collect()));
        }
        let collations = self.collation_names.clone();
        Ok(Profile { collations, has_foreign_keys: self.has_foreign_keys().await?, ..self.server.profile() })
    }

    pub async fn adapter(&mut self, wishes: &Wishes) -> Result<Adapter> {
        let profile = Profile { polardbx: wishes.polardbx.clone(), ..self.profile().await? };
        Ok(Adapter { profile, repeats_cascades: wishes.repeats_cascades })
    }
}

impl Adapter {
    /// `sql` creates the table, with all its keys or with some.
    pub fn create(&self, sql: &str, table: &Table) -> Result<Adapted, Refusal> {
        let context = Context { table: Some(table), repeats_cascades: self.repeats_cascades, ..Context::default() };
        adapt::adapt(sql, &self.profile, context)
    }

    /// The whole statement and its notes, or else the source's with the reason why it cannot run.
    pub fn preview(&self, definition: &TableDefinition) -> (String, Vec<String>) {
        match self.create(&definition.create, &definition.layout) {
            Ok(Adapted { statements, notes }) => {
                (statements.join(";\n"), notes.into_iter().map(|it| it.text).collect())
            }
            Err(refusal) => (definition.create.clone(), vec![format!("It cannot be created: {refusal}.")]),
        }
    }

    /// Any statement. An ALTER TABLE is fitted to the table as the destination has it.
    pub async fn statement(
        &self,
        connection: &mut Connection,
        sql: &str,
        settings: Option<&SessionSettings>,
    ) -> Result<Adapted> {
        let existing = match adapt::altered_table(sql, &self.profile, settings) {
            Some(name) => connection.spread_definition(&name).await?,
            None => None,
        };
        let (table, spread) = existing.as_ref().map(|(definition, spread)| (&*definition.layout, spread)).unzip();
        let context = Context { settings, table, spread, repeats_cascades: self.repeats_cascades };
        adapt::adapt(sql, &self.profile, context).map_err(refused)
    }

    /// Every table states its own collation, so a database can do without one that has no substitute.
    pub fn create_database(&self, name: &str, charset: &Charset) -> String {
        let profile = &self.profile;
        let fitted = |name: &String| match profile.has_collation(name) {
            true => Some(name.clone()),
            false => collation::substitute(name, profile).map(|(name, _)| name),
        };
        let charset = Charset { collation: charset.collation.as_ref().and_then(fitted), ..charset.clone() };
        let options = match profile.product {
            adapt::Product::Polardbx if charset.collation.is_none() => "MODE='auto'".into(),
            adapt::Product::Polardbx => {
                format!("{} MODE='auto'", charset_clause(&charset).replace("utf8mb3", "utf8").replace('`', ""))
            }
            _ => charset_clause(&charset),
        };
        format!("CREATE DATABASE IF NOT EXISTS {} {options}", quote(name))
    }
}
