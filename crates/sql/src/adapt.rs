//! Rewrites table DDL in MySQL's dialect for the product that is to run it, and says what it changed.

mod alter;
mod clause;
pub mod collation;
mod column;
mod create;
mod item;
mod logged;
mod profile;
mod shown;
mod spread;

use std::fmt;

use penstock_core::{SessionSettings, Table, TableName, same_identifier};

use self::clause::Clause;
pub use self::logged::{Removal, fills_from_clock, removed_rows};
pub use self::profile::{Product, Profile, traits};
pub use self::shown::from_polardbx;
pub use self::spread::Spread;
use crate::ast::{AlterAction, Ddl};
use crate::lexer::{Dialect, SyntaxError};
use crate::parser::Parser;
use crate::quote_table;

/// What is known beside a statement's text. All of it may be left out.
#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    /// The session that ran it at the source, if it comes from the stream.
    pub settings: Option<&'a SessionSettings>,
    /// For CREATE, the table with the keys that are added later. For ALTER, the destination's table.
    pub table: Option<&'a Table>,
    /// For ALTER, how PolarDB-X has spread that table.
    pub spread: Option<&'a Spread>,
    /// The source does not log cascades, so the destination's foreign keys have to repeat them.
    pub repeats_cascades: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Adapted {
    /// None if nothing in it concerns the destination, and several where it wants its actions one at a time.
    pub statements: Vec<String>,
    pub notes: Vec<Note>,
}

/// It prints as a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub kind: NoteKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoteKind {
    /// The table behaves as it did.
    Equivalent,
    Collation,
    /// Applications will find something missing or different.
    Difference,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("{0}")]
    Unsupported(String),
    /// The destination can hold the outcome, but cannot get there by this statement.
    #[error("{0}")]
    NeedsCopy(String),
}

impl From<SyntaxError> for Refusal {
    fn from(error: SyntaxError) -> Self {
        Self::Unsupported(error.0)
    }
}

type Outcome<T> = Result<T, Refusal>;

/// Takes one statement. One that needs no change, is not about a table or cannot be read comes back as it is.
pub fn adapt(sql: &str, profile: &Profile, context: Context<'_>) -> Result<Adapted, Refusal> {
    let dialect = dialect(profile, context.settings);
    let mut job = Job { profile, context, dialect, notes: Vec::new() };
    let rewritten = match Parser::new(sql, dialect, "").and_then(|mut parser| parser.statement()) {
        Ok(Ddl::CreateTable(create)) => job.create(Clause::read(sql, dialect)?, *create)?,
        Ok(Ddl::AlterTable(name, alteration)) => job.alter(Clause::read(sql, dialect)?, &name, &alteration)?,
        Ok(Ddl::RenameTables(pairs)) => pairs.iter().try_for_each(|(from, to)| job.rename(from, to)).map(|()| None)?,
        Ok(Ddl::DropTables(names)) if job.is_polardbx() && names.len() > 1 => {
            Some(names.iter().map(|name| format!("DROP TABLE IF EXISTS {}", written(name))).collect())
        }
        _ => None,
    };
    Ok(Adapted { statements: rewritten.unwrap_or_else(|| vec![sql.into()]), notes: job.notes })
}

/// The table whose definition at the destination [`adapt`] wants in its context.
pub fn altered_table(sql: &str, profile: &Profile, settings: Option<&SessionSettings>) -> Option<TableName> {
    match Parser::new(sql, dialect(profile, settings), "").and_then(|mut parser| parser.statement()) {
        Ok(Ddl::AlterTable(name, _)) => Some(name),
        _ => None,
    }
}

/// The table to rebuild before the statement. Once a table has had an instant ALTER, MySQL 8.4.2 mixes up its stored
/// values if one column takes another's name beside a change of indexes. That shows only after the next restart.
pub fn table_to_rebuild(sql: &str, profile: &Profile, settings: Option<&SessionSettings>) -> Option<TableName> {
    let parsed = Parser::new(sql, dialect(profile, settings), "").and_then(|mut parser| parser.statement());
    let Ok(Ddl::AlterTable(table, alteration)) = parsed else { return None };
    let renames = alteration.actions.iter().filter_map(|action| match action {
        AlterAction::RenameColumn { from, to } => Some((from, to)),
        AlterAction::Column { replaces: Some(from), definition, .. } => Some((from, &definition.column.name)),
        _ => None,
    });
    let renames: Vec<_> = renames.filter(|(from, to)| !same_identifier(from, to)).collect();
    let hands_on = renames.iter().any(|(_, to)| renames.iter().any(|(from, _)| same_identifier(from, to)));
    (hands_on && profile.product == Product::Mysql).then_some(table)
}

/// Version comments are read as the destination would read them.
fn dialect(profile: &Profile, settings: Option<&SessionSettings>) -> Dialect {
    let has_mode = |mode: &str| settings.is_some_and(|it| it.sql_mode.split(',').any(|it| it == mode));
    Dialect {
        mariadb: profile.product == Product::Mariadb,
        version: profile.version,
        ansi_quotes: has_mode("ANSI_QUOTES"),
        no_backslash_escapes: has_mode("NO_BACKSLASH_ESCAPES"),
        ..Dialect::default()
    }
}

fn written(name: &TableName) -> String {
    if name.database.is_empty() { crate::quote(&name.table) } else { quote_table(name) }
}

/// One statement's adaptation.
struct Job<'a> {
    profile: &'a Profile,
    context: Context<'a>,
    dialect: Dialect,
    notes: Vec<Note>,
}

impl Job<'_> {
    fn is_polardbx(&self) -> bool {
        self.profile.product == Product::Polardbx
    }

    fn is_mariadb(&self) -> bool {
        self.profile.product == Product::Mariadb
    }

    /// `None` unless a server of the family logged the statement.
    fn is_from_mariadb(&self) -> Option<bool> {
        self.context.settings?.mariadb
    }

    fn is_from_other_product(&self) -> bool {
        self.is_from_mariadb().is_some_and(|mariadb| self.is_polardbx() || mariadb != self.is_mariadb())
    }

    fn note(&mut self, kind: NoteKind, text: String) {
        let note = Note { kind, text };
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    fn rename(&self, from: &TableName, to: &TableName) -> Outcome<()> {
        if !self.is_polardbx() {
            Ok(())
        } else if from.database.to_lowercase() != to.database.to_lowercase() {
            Err(Refusal::NeedsCopy("PolarDB-X does not move a table to another database".into()))
        } else if self.profile.polardbx.choice(&to.database, &to.table).is_some() {
            Err(Refusal::NeedsCopy(format!("{to} has a distribution of its own, which a renamed table lacks")))
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests;
