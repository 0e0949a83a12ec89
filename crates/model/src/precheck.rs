//! Precheck items and what they find.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The serialized names are stable: ignored alerts are stored by them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    SourceConnection,
    DestinationConnection,
    SourceVersion,
    DestinationVersion,
    SourcePrivileges,
    DestinationPrivileges,
    BinlogEnabled,
    BinlogFormat,
    BinlogRowImage,
    BinlogRetention,
    SelectedObjects,
    TableKeys,
    StorageEngines,
    ColumnTypes,
    ReadAsStored,
    Collations,
    ForeignKeyParents,
    DestinationTables,
    SameDatabase,
    Baseline,
    PacketSize,
    ChangeLogDisk,
    DestinationSpace,
    DatabaseRole,
    ArchiveLog,
    SupplementalLogging,
    ForceLogging,
    ArchiveRetention,
    UndoRetention,
    RacAddress,
    RedoAtStart,
    NameLengths,
    TextKeys,
    MappingNotes,
    ValueRanges,
    NullableColumns,
    DataPump,
    DestinationDialect,
    ObjectSettings,
    RowFilters,
    EtlScript,
    Topology,
    RunDatabases,
    Swap,
    TimestampColumns,
    LateCommits,
    JobScript,
    JobReader,
    JobWriter,
    JobColumns,
    UnloggedCascades,
    Listener,
}

impl Check {
    pub fn title(self) -> &'static str {
        match self {
            Self::SourceConnection => "Source connection",
            Self::DestinationConnection => "Destination connection",
            Self::SourceVersion => "Source version",
            Self::DestinationVersion => "Destination version",
            Self::SourcePrivileges => "Source privileges",
            Self::DestinationPrivileges => "Destination privileges",
            Self::BinlogEnabled => "Binlog is on",
            Self::BinlogFormat => "Binlog format is ROW",
            Self::BinlogRowImage => "Binlog row image is FULL",
            Self::BinlogRetention => "Binlog retention",
            Self::SelectedObjects => "Selected objects",
            Self::TableKeys => "Tables without a key",
            Self::StorageEngines => "Storage engines",
            Self::ColumnTypes => "Column types",
            Self::ReadAsStored => "Rows are read as stored",
            Self::Collations => "Collations",
            Self::ForeignKeyParents => "Foreign-key parents",
            Self::DestinationTables => "Tables at the destination",
            Self::SameDatabase => "Source and destination differ",
            Self::Baseline => "Baseline for the stream",
            Self::PacketSize => "Packet size",
            Self::ChangeLogDisk => "Disk for the change log",
            Self::DestinationSpace => "Space at the destination",
            Self::DatabaseRole => "Source is an open primary",
            Self::ArchiveLog => "ARCHIVELOG mode",
            Self::SupplementalLogging => "Supplemental logging",
            Self::ForceLogging => "Force logging",
            Self::ArchiveRetention => "Archived log retention",
            Self::UndoRetention => "Undo retention",
            Self::RacAddress => "RAC address",
            Self::RedoAtStart => "Redo from the start point",
            Self::NameLengths => "Length of names",
            Self::TextKeys => "Text keys",
            Self::MappingNotes => "What the mapping leaves out",
            Self::ValueRanges => "Values fit their types",
            Self::NullableColumns => "NULLs into NOT NULL columns",
            Self::DataPump => "Data Pump imports",
            Self::DestinationDialect => "Tables in the destination's dialect",
            Self::ObjectSettings => "Names, columns and merges",
            Self::RowFilters => "Row filters",
            Self::EtlScript => "ETL script",
            Self::Topology => "Topology",
            Self::RunDatabases => "Names and number of databases",
            Self::Swap => "Tables can be swapped",
            Self::TimestampColumns => "Timestamp columns and keys",
            Self::LateCommits => "Transactions that commit late",
            Self::JobScript => "Job script",
            Self::JobReader => "Reader",
            Self::JobWriter => "Writer",
            Self::JobColumns => "Columns by position",
            Self::UnloggedCascades => "Cascades",
            Self::Listener => "Address for consumers",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Passed,
    /// Blocks the start until it is ignored.
    Alert,
    /// Blocks the start.
    Failed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub check: Check,
    pub outcome: Outcome,
    /// What was found, in a sentence.
    pub found: String,
    /// A line for each object concerned.
    pub details: Vec<String>,
    /// How to mend it.
    pub remedy: Option<String>,
    /// The statements or settings that mend it, ready to paste.
    pub sql: Option<String>,
    /// What ignoring the alert may lead to.
    pub risk: Option<String>,
}

impl Finding {
    pub fn passed(check: Check, found: impl Into<String>) -> Self {
        let found = found.into();
        Self { check, outcome: Outcome::Passed, found, details: Vec::new(), remedy: None, sql: None, risk: None }
    }

    pub fn alert(check: Check, found: impl Into<String>, remedy: impl Into<String>, risk: impl Into<String>) -> Self {
        Self { outcome: Outcome::Alert, risk: Some(risk.into()), ..Self::failed(check, found, remedy) }
    }

    pub fn failed(check: Check, found: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { outcome: Outcome::Failed, remedy: Some(remedy.into()), ..Self::passed(check, found) }
    }

    pub fn with_details(self, details: Vec<String>) -> Self {
        Self { details, ..self }
    }

    pub fn with_sql(self, sql: impl Into<String>) -> Self {
        Self { sql: Some(sql.into()).filter(|sql| !sql.is_empty()), ..self }
    }
}
