//! A scratch schema at one end. It must hold no table to begin with, and is left as it was found.

use penstock_model::{DatabaseKind, Endpoint, Problem};
use penstock_sql::quote;

use super::failure;

/// Of every table that the scripts make.
const PREFIX: &str = "pst_";

enum Session {
    Mysql(Box<penstock_mysql::ScratchSession>),
    Oracle(penstock_oracle::ScratchSession),
}

pub(super) struct Scratch {
    pub schema: String,
    endpoint: Endpoint,
    is_source: bool,
    session: Session,
    was_there: bool,
}

async fn connect(endpoint: &Endpoint, is_source: bool) -> Result<Session, Problem> {
    Ok(match (endpoint.kind, is_source) {
        (DatabaseKind::Oracle, true) => Session::Oracle(penstock_oracle::ScratchSession::open(endpoint).await?),
        (DatabaseKind::Oracle, false) => return Err(failure("Oracle can only be a source.")),
        (_, true) => Session::Mysql(penstock_mysql::ScratchSession::at_source(endpoint).await?.into()),
        (_, false) => Session::Mysql(penstock_mysql::ScratchSession::at_destination(endpoint).await?.into()),
    })
}

impl Scratch {
    pub async fn at_source(endpoint: &Endpoint, schema: &str) -> Result<Self, Problem> {
        Self::open(endpoint, schema, true).await
    }

    pub async fn at_destination(endpoint: &Endpoint, schema: &str) -> Result<Self, Problem> {
        Self::open(endpoint, schema, false).await
    }

    async fn open(endpoint: &Endpoint, schema: &str, is_source: bool) -> Result<Self, Problem> {
        // So that it is safe in any statement.
        if !schema.starts_with(|it: char| it.is_ascii_alphabetic())
            || schema.contains(|it: char| !it.is_ascii_alphanumeric() && it != '_')
        {
            return Err(failure(format!(
                "{schema:?} cannot name a scratch schema. Use a letter, then letters, digits and _."
            )));
        }
        let (session, is_oracle) = (connect(endpoint, is_source).await?, endpoint.kind == DatabaseKind::Oracle);
        let schema = if is_oracle { schema.to_uppercase() } else { schema.into() };
        let exists = match is_oracle {
            true => format!("SELECT username FROM all_users WHERE username = '{schema}'"),
            false => format!("SELECT schema_name FROM information_schema.schemata WHERE schema_name = '{schema}'"),
        };
        let mut scratch = Self { schema, endpoint: endpoint.clone(), is_source, session, was_there: false };
        scratch.was_there = !scratch.run(&exists).await?.is_empty();
        let (schema, end) = (scratch.schema.clone(), if is_source { "source" } else { "destination" });
        if is_oracle && !scratch.was_there {
            return Err(failure(format!("The source has no schema {schema}. Create that user, with a quota.")));
        }
        match scratch.tables().await?.first() {
            Some(table) => Err(failure(format!("{schema} at the {end} holds {table}. Name a schema without tables."))),
            None => Ok(scratch),
        }
    }

    pub fn is_oracle(&self) -> bool {
        matches!(self.session, Session::Oracle(_))
    }

    pub fn product(&self) -> String {
        match &self.session {
            Session::Mysql(session) => session.product(),
            Session::Oracle(session) => session.product(),
        }
    }

    pub async fn run(&mut self, sql: &str) -> Result<Vec<String>, Problem> {
        let name = if self.is_oracle() { format!("\"{}\"", self.schema) } else { quote(&self.schema).to_string() };
        let sql = sql.replace('&', &name);
        let outcome = match &mut self.session {
            Session::Mysql(session) => session.run(&sql).await,
            Session::Oracle(session) => session.run(&sql).await,
        };
        outcome.map_err(|error| failure(format!("{}: {error}", sql.lines().next().unwrap_or_default())))
    }

    async fn tables(&mut self) -> Result<Vec<String>, Problem> {
        let query = match self.is_oracle() {
            true => "SELECT table_name FROM all_tables WHERE owner",
            false => "SELECT table_name FROM information_schema.tables WHERE table_schema",
        };
        self.run(&format!("{query} = '{}'", self.schema)).await
    }

    pub async fn create(&mut self) -> Result<(), Problem> {
        if self.was_there { Ok(()) } else { self.run("CREATE DATABASE &").await.map(drop) }
    }

    /// Drops only what has the scripts' names, and the schema only if nothing else has come into it.
    pub async fn clean_up(&mut self) -> Result<(), Problem> {
        // The old session may be inside a statement or a transaction.
        self.session = connect(&self.endpoint, self.is_source).await?;
        let ending = if self.is_oracle() { " CASCADE CONSTRAINTS PURGE" } else { "" };
        if !self.is_oracle() {
            self.run("SET foreign_key_checks = 0").await?;
        }
        let is_ours = |name: &String| {
            name.to_lowercase().strip_prefix(PREFIX).is_some_and(|rest| rest.chars().all(|it| it.is_ascii_alphabetic()))
        };
        let (ours, others): (Vec<_>, Vec<_>) = self.tables().await?.into_iter().partition(is_ours);
        for table in ours {
            self.run(&format!("DROP TABLE &.{table}{ending}")).await?;
        }
        if !self.was_there && others.is_empty() {
            self.run("DROP DATABASE IF EXISTS &").await?;
        }
        Ok(())
    }
}
