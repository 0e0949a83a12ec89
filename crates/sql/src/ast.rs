//! Statements, as far as they bear on tables' layouts.

use std::ops::Range;

use penstock_core::{Charset, Column, ForeignKey, Key, TableName};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TransactionControl {
    Begin,
    Commit,
    Rollback,
    Savepoint(String),
    RollbackTo(String),
    /// With the transaction's id as the log writes it, in lower case.
    XaCommit(String),
    XaRollback(String),
    /// `XA END` and `RELEASE SAVEPOINT`.
    NoEffect,
}

pub(crate) enum Ddl {
    CreateTable(Box<CreateTable>),
    /// Also CREATE INDEX and DROP INDEX.
    AlterTable(TableName, Box<Alteration>),
    DropTables(Vec<TableName>),
    RenameTables(Vec<(TableName, TableName)>),
    Truncate(TableName),
    CreateDatabase {
        name: String,
        mode: CreateMode,
        charset: Option<Charset>,
    },
    AlterDatabase {
        name: String,
        charset: Option<Charset>,
    },
    DropDatabase(String),
    /// A view, routine, trigger, event or sequence. `action` is like `CREATE VIEW`.
    OtherObject {
        action: String,
        name: TableName,
    },
    /// With its target, if that is a single table.
    Dml(Option<TableName>),
    /// Logged only by a session that logs statements.
    CreateTemporary(TableName),
    /// Accounts, maintenance, temporary tables.
    Irrelevant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CreateMode {
    Plain,
    IfNotExists,
    OrReplace,
}

pub(crate) struct CreateTable {
    pub name: TableName,
    pub mode: CreateMode,
    pub like: Option<TableName>,
    /// Each with its text, from comma to comma.
    pub elements: Vec<(Element, Range<usize>)>,
    pub options: TableOptions,
    /// Logged as a statement, so its rows are not in the log.
    pub as_select: bool,
}

pub(crate) enum Element {
    Column(Box<ColumnDefinition>),
    Key(KeyDefinition),
    ForeignKey(ForeignKey),
    /// A check or a period.
    Other,
}

pub(crate) struct ColumnDefinition {
    /// A text column without a character set takes the table's.
    pub column: Column,
    pub binary_collation: bool,
    pub auto_increment: bool,
    /// Its default differs from one evaluation to the next.
    pub volatile_default: bool,
    /// The columns and functions that a stored generated column names.
    pub stored_from: Vec<String>,
    pub keys: Vec<Key>,
    pub foreign_key: Option<ForeignKey>,
}

/// A key or foreign key that the server is to name has an empty name.
pub(crate) struct KeyDefinition {
    pub key: Key,
    pub if_not_exists: bool,
}

#[derive(Default)]
pub(crate) struct TableOptions {
    pub charset: Option<Charset>,
    pub engine: Option<String>,
    pub auto_increment: Option<(u64, Range<usize>)>,
    pub system_versioned: bool,
}

pub(crate) enum Placement {
    First,
    After(String),
}

#[derive(Default)]
pub(crate) struct Alteration {
    pub actions: Vec<AlterAction>,
    pub options: TableOptions,
    pub convert_to: Option<Charset>,
    /// ALTER IGNORE: of rows that collide, the first in storage order stays.
    pub ignores_duplicates: bool,
    pub rename_to: Option<TableName>,
    pub exchange_with: Option<TableName>,
    /// Rows come or go in a way that cannot be replayed, here and in this other table.
    pub opaque: Option<Option<TableName>>,
}

pub(crate) enum AlterAction {
    /// `replaces` is `None` for ADD. `conditional` is IF [NOT] EXISTS.
    Column {
        replaces: Option<String>,
        definition: Box<ColumnDefinition>,
        placement: Option<Placement>,
        conditional: bool,
    },
    RenameColumn {
        from: String,
        to: String,
    },
    DropColumn(String),
    AddKey(KeyDefinition),
    RenameKey {
        from: String,
        to: String,
    },
    DropKey(String),
    AddForeignKey(ForeignKey),
    DropForeignKey(String),
    /// A check, a foreign key or a unique key.
    DropConstraint(String),
}
