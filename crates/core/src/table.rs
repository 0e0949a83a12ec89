//! A table's layout: what is needed to decode, identify and order its rows.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TableName {
    pub database: String,
    pub table: String,
}

impl TableName {
    pub fn new(database: impl Into<String>, table: impl Into<String>) -> Self {
        Self { database: database.into(), table: table.into() }
    }

    /// Whether a destination that ignores letter case takes the two for one table.
    pub fn eq_ignoring_case(&self, other: &Self) -> bool {
        same_identifier(&self.database, &other.database) && same_identifier(&self.table, &other.table)
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.database, self.table)
    }
}

/// Column, index and constraint names ignore letter case at every destination.
pub fn same_identifier(a: &str, b: &str) -> bool {
    a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
}

/// By MySQL's names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Charset {
    pub name: String,
    /// `None` is the character set's default.
    pub collation: Option<String>,
}

impl Charset {
    /// For the name of a character set or a collation: older servers write `utf8` for `utf8mb3`.
    pub fn canonical(name: &str) -> String {
        match name.strip_prefix("utf8") {
            Some(rest) if rest.is_empty() || rest.starts_with('_') => format!("utf8mb3{rest}"),
            _ => name.into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ColumnType {
    Integer {
        bytes: u8,
        unsigned: bool,
    },
    Decimal,
    Float,
    Double,
    Bit,
    Year,
    Date,
    Time {
        precision: u8,
    },
    DateTime {
        precision: u8,
    },
    Timestamp {
        precision: u8,
    },
    Text,
    Binary,
    /// MariaDB's UUID, INET4 and INET6: text in a query, bytes everywhere else.
    Packed {
        bytes: u8,
    },
    Enum {
        labels: Vec<String>,
    },
    Set {
        labels: Vec<String>,
    },
    /// MySQL's binary JSON. MariaDB's is `Text`.
    Json,
    Geometry,
    Unsupported,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub kind: ColumnType,
    /// The type as the source writes it, for messages.
    pub declared: String,
    /// Set for text, ENUM and SET.
    pub charset: Option<Charset>,
    pub nullable: bool,
    pub generated: bool,
    /// A stored generated column whose value depends on the time zone of the session that wrote the row.
    pub zone_dependent: bool,
}

impl Column {
    /// A query's result, which says no more of it.
    pub fn of_result(name: impl Into<String>, kind: ColumnType, charset: Option<&str>) -> Self {
        Self {
            name: name.into(),
            declared: format!("{kind:?}"),
            kind,
            charset: charset.map(|name| Charset { name: name.into(), collation: None }),
            nullable: true,
            generated: false,
            zone_dependent: false,
        }
    }

    pub fn charset_name(&self) -> Option<&str> {
        self.charset.as_ref().map(|charset| charset.name.as_str())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum KeyKind {
    Primary,
    Unique,
    Plain,
    Fulltext,
    Spatial,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeyPart {
    /// `None` for an expression.
    pub column: Option<String>,
    /// Only the start of the value is indexed.
    pub prefix: bool,
    pub descending: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Key {
    pub name: String,
    pub kind: KeyKind,
    pub parts: Vec<KeyPart>,
}

impl Key {
    pub fn is_unique(&self) -> bool {
        self.kind <= KeyKind::Unique
    }

    pub fn column_names(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| part.column.as_deref())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReferentialAction {
    /// The statement named none; the server refuses the change.
    #[default]
    Unstated,
    Restrict,
    NoAction,
    Cascade,
    SetNull,
}

impl ReferentialAction {
    pub fn changes_children(self) -> bool {
        matches!(self, Self::Cascade | Self::SetNull)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ForeignKey {
    pub name: String,
    pub columns: Vec<String>,
    pub parent: TableName,
    pub parent_columns: Vec<String>,
    pub on_delete: ReferentialAction,
    pub on_update: ReferentialAction,
}

impl ForeignKey {
    pub fn cascades(&self) -> bool {
        self.on_delete.changes_children() || self.on_update.changes_children()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Table {
    pub name: TableName,
    pub columns: Vec<Column>,
    pub keys: Vec<Key>,
    pub foreign_keys: Vec<ForeignKey>,
    /// What a new text column gets.
    pub charset: Charset,
    /// Whether it has snapshots and rollback.
    pub transactional: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
}

/// Marks a layout that was translated from Oracle's: its names and types are the destination's.
///
/// Such a source logs what its cascades do, gives [addresses](crate::RowChanges::addresses) with its changes, and lets
/// two rows share a key for a while inside a transaction.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The source's own description. Nothing else reads it.
    pub notes: String,
    /// The column that holds each row's address, as the primary key of a table without one. It goes at cutover.
    pub address_column: Option<String>,
}

impl Table {
    pub fn column_index(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| same_identifier(&column.name, name))
    }

    /// The key's columns by position, or `None` if a part is an expression.
    pub fn key_columns(&self, key: &Key) -> Option<Vec<usize>> {
        key.parts.iter().map(|part| self.column_index(part.column.as_deref()?)).collect()
    }

    /// The key that names a row: the primary key, or else a unique key on stored columns that cannot be NULL.
    pub fn identity(&self) -> Option<&Key> {
        let identifies = |key: &&Key| {
            let usable = |&index: &usize| !self.columns[index].nullable && !self.columns[index].generated;
            key.is_unique() && self.key_columns(key).is_some_and(|columns| columns.iter().all(usable))
        };
        // A part of MariaDB's primary key can be a period, which is no column.
        let is_primary = |key: &&Key| key.kind == KeyKind::Primary && self.key_columns(key).is_some();
        self.keys.iter().find(is_primary).or_else(|| self.keys.iter().find(identifies))
    }

    /// Apart from the identity.
    pub fn other_unique_keys(&self) -> impl Iterator<Item = &Key> {
        let identity = self.identity();
        self.keys.iter().filter(move |key| key.is_unique() && Some(*key) != identity)
    }

    /// Whether the server may have made this index itself, for a foreign key. It then drops or renames it without
    /// being told once another index will do, which the destination's explicit copy of it does not follow.
    pub fn may_be_implicit(&self, key: &Key) -> bool {
        let is_for = |foreign: &ForeignKey| {
            let named_alike =
                foreign.name == key.name || foreign.columns.first().is_some_and(|first| key.name.starts_with(first));
            named_alike && key.column_names().eq(foreign.columns.iter().map(String::as_str))
        };
        key.kind == KeyKind::Plain && self.foreign_keys.iter().any(is_for)
    }

    /// The foreign keys whose actions the source does not log, so that the destination has to repeat them.
    pub fn unlogged_cascades(&self) -> impl Iterator<Item = &ForeignKey> {
        self.foreign_keys.iter().filter(|key| key.cascades() && self.origin.is_none())
    }

    pub fn address_column(&self) -> Option<&str> {
        self.origin.as_ref()?.address_column.as_deref()
    }

    pub fn identity_columns(&self) -> Option<Vec<usize>> {
        self.key_columns(self.identity()?)
    }
}

/// A table as the source describes it at one moment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableDefinition {
    pub layout: Arc<Table>,
    /// Its CREATE TABLE in MySQL's dialect, without the AUTO_INCREMENT counter, so that equal tables compare equal.
    pub create: String,
    pub auto_increment: Option<u64>,
}
