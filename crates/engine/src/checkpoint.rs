//! The task's durable state, kept at the destination as named JSON entries; see `docs/formats.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use penstock_core::{
    Bookmark, Catalog, Charset, DestinationSession, Edit, ErrorKind, ForeignKey, Position, Result, Selection, Table,
    TableName,
};
use penstock_model::{Handover, NameCase, Phase, Recopy, SkippedRow};
use penstock_transform::shape::Settings;
use serde::{Deserialize, Serialize};

use crate::ahead::{Ahead, Mark};
use crate::objects::ObjectRecord;
use crate::record::{Counters, DoneSlice, TableRecord, TableState};
use crate::rounds::Ledger;

pub(crate) const FORMAT_VERSION: u32 = 1;
pub(crate) const WRITER_PREFIX: &str = "writer/";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Header {
    pub version: u32,
    /// Random; ties a change log to this checkpoint.
    pub lineage: String,
    pub selection: Selection,
    pub phases: BTreeSet<Phase>,
    #[serde(default)]
    pub name_case: NameCase,
    /// `None` where the selection is all that there is to say.
    #[serde(default)]
    pub settings: Option<Settings>,
    /// The requests that have been taken up.
    #[serde(default)]
    pub recopy: Vec<Recopy>,
}

/// Written before a DDL statement runs, and cleared with the position after it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Intent {
    pub position: Position,
    /// Of the involved tables, before the statement.
    pub fingerprint: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Entry {
    Header(Header),
    Applied(Bookmark),
    Databases(BTreeMap<String, Charset>),
    Intent(Option<Intent>),
    Table(TableName, TableRecord),
    Counters(TableName, Counters),
    Slice(TableName, DoneSlice),
    Object(ObjectRecord),
    /// Every row has arrived, and none may follow: the destination is about to get its triggers.
    Finished,
    Handover(Handover),
    Skipped(SkippedRow),
    Writer(usize, Mark),
    Ledger(Ledger),
}

fn table_prefix(name: &TableName) -> String {
    format!("table/{}/", serde_json::json!([name.database, name.table]))
}

/// Quoted, so that no name is the prefix of another.
fn object_name(id: &str) -> String {
    format!("object/{}", serde_json::json!(id))
}

/// The same for a row that is refused again.
pub(crate) fn skipped_name(it: &SkippedRow) -> String {
    let key = serde_json::json!([it.row.database, it.row.table, it.row.key, it.is_delete]).to_string();
    format!("skipped/{:08x}{:08x}", crc32fast::hash(key.as_bytes()), crc32fast::hash(it.values.as_bytes()))
}

impl Entry {
    pub fn put(&self) -> Edit {
        let name = match self {
            Self::Header(_) => "header".into(),
            Self::Applied(_) => "applied".into(),
            Self::Databases(_) => "databases".into(),
            Self::Intent(_) => "intent".into(),
            Self::Finished => "finished".into(),
            Self::Ledger(_) => "ledger".into(),
            Self::Handover(_) => "handover".into(),
            Self::Skipped(row) => skipped_name(row),
            Self::Writer(number, _) => format!("{WRITER_PREFIX}{number}"),
            Self::Object(record) => object_name(&record.object.id()),
            Self::Table(name, _) => table_prefix(name) + "state",
            Self::Counters(name, _) => table_prefix(name) + "counters",
            Self::Slice(name, done) => format!("{}slice/{}", table_prefix(name), done.number),
        };
        // These types have only string keys, so they always serialize.
        Edit::Put { name, value: serde_json::to_string(self).unwrap_or_default() }
    }

    pub fn remove_slices(name: &TableName) -> Edit {
        Edit::RemovePrefix(table_prefix(name) + "slice/")
    }
}

/// Changes made through its methods are remembered until [`Checkpoint::commit`].
#[derive(Default)]
pub(crate) struct Checkpoint {
    header: Header,
    applied: Option<Bookmark>,
    databases: BTreeMap<String, Charset>,
    intent: Option<Intent>,
    tables: BTreeMap<TableName, TableRecord>,
    counters: BTreeMap<TableName, Counters>,
    slices: BTreeMap<TableName, Vec<DoneSlice>>,
    objects: BTreeMap<String, ObjectRecord>,
    is_finished: bool,
    handover: Option<Handover>,
    skipped: BTreeMap<String, SkippedRow>,
    ledger: Ledger,
    ahead: Ahead,
    has_changed_ahead: bool,
    edits: Vec<Edit>,
    counted: BTreeSet<TableName>,
}

impl Checkpoint {
    /// `None` for a task that has not begun.
    pub async fn load(destination: &mut dyn DestinationSession) -> Result<Option<Self>> {
        Self::whole(destination.load_checkpoint().await?)
    }

    pub fn whole(entries: Vec<(String, String)>) -> Result<Option<Self>> {
        if entries.is_empty() {
            return Ok(None);
        }
        let checkpoint = Self::part(entries)?;
        match checkpoint.header.version {
            FORMAT_VERSION => Ok(Some(checkpoint)),
            other => Err(ErrorKind::CheckpointUnusable.because(format!(
                "The checkpoint has format {other}, and this Penstock reads format {FORMAT_VERSION}"
            ))),
        }
    }

    /// For reading a few entries.
    pub fn part(entries: Vec<(String, String)>) -> Result<Self> {
        let mut checkpoint = Self::default();
        for (name, value) in entries {
            checkpoint.absorb(serde_json::from_str(&value).map_err(|error| {
                ErrorKind::CheckpointUnusable.because(format!("Checkpoint entry {name} cannot be read: {error}"))
            })?);
        }
        Ok(checkpoint)
    }

    /// Unlike [`Self::put`], it leaves nothing to commit.
    pub fn absorb(&mut self, entry: Entry) {
        match entry {
            Entry::Header(header) => self.header = header,
            Entry::Applied(bookmark) => self.applied = Some(bookmark),
            Entry::Databases(databases) => self.databases = databases,
            Entry::Intent(intent) => self.intent = intent,
            Entry::Ledger(ledger) => self.ledger = ledger,
            Entry::Finished => self.is_finished = true,
            Entry::Handover(handover) => self.handover = Some(handover),
            Entry::Skipped(row) => drop(self.skipped.insert(skipped_name(&row), row)),
            Entry::Writer(_, mark) => self.ahead.absorb(mark),
            Entry::Object(record) => drop(self.objects.insert(record.object.id(), record)),
            Entry::Table(name, record) => drop(self.tables.insert(name, record)),
            Entry::Counters(name, counters) => drop(self.counters.insert(name, counters)),
            Entry::Slice(name, done) => self.slices.entry(name).or_default().push(done),
        }
    }

    pub fn put(&mut self, entry: Entry) {
        self.edits.push(entry.put());
        self.absorb(entry);
    }

    pub fn update(&mut self, name: &TableName, change: impl FnOnce(&mut TableRecord)) {
        if let Some(mut record) = self.tables.get(name).cloned() {
            change(&mut record);
            self.put(Entry::Table(name.clone(), record));
        }
    }

    pub fn count(&mut self, name: &TableName, change: impl FnOnce(&mut Counters)) {
        if self.tables.contains_key(name) {
            change(self.counters.entry(name.clone()).or_default());
            self.counted.insert(name.clone());
        }
    }

    pub fn remove(&mut self, name: &TableName) -> Option<(TableRecord, Counters)> {
        self.edits.push(Edit::RemovePrefix(table_prefix(name)));
        self.counted.remove(name);
        self.slices.remove(name);
        self.has_changed_ahead |= self.ahead.done.remove(name).is_some();
        let counters = self.counters.remove(name).unwrap_or_default();
        Some((self.tables.remove(name)?, counters))
    }

    pub fn remove_object(&mut self, id: &str) {
        self.edits.push(Edit::RemovePrefix(object_name(id)));
        self.objects.remove(id);
    }

    /// For a table that the destination no longer has.
    pub fn forget_rows(&mut self, name: &TableName) {
        self.edits.push(Entry::remove_slices(name));
        self.slices.remove(name);
        self.has_changed_ahead |= self.ahead.done.remove(name).is_some();
    }

    pub fn ahead(&self) -> &Ahead {
        &self.ahead
    }

    /// The next commit replaces every writer's mark with what is then left here.
    pub fn change_ahead(&mut self) -> &mut Ahead {
        self.has_changed_ahead = true;
        &mut self.ahead
    }

    /// Commits the remembered changes with whatever the session has written. Returns the tables whose counters moved.
    pub async fn commit(&mut self, destination: &mut dyn DestinationSession) -> Result<BTreeSet<TableName>> {
        let (mut edits, counted) = (std::mem::take(&mut self.edits), std::mem::take(&mut self.counted));
        edits.extend(counted.iter().map(|name| Entry::Counters(name.clone(), self.counters(name)).put()));
        if std::mem::take(&mut self.has_changed_ahead) {
            edits.push(Edit::RemovePrefix(WRITER_PREFIX.into()));
            edits.extend(self.ahead.as_mark().map(|mark| Entry::Writer(0, mark).put()));
        }
        destination.commit(&edits).await?;
        Ok(counted)
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    /// `None` in a task that does not stream.
    pub fn applied(&self) -> Option<&Bookmark> {
        self.applied.as_ref()
    }

    pub fn databases(&self) -> &BTreeMap<String, Charset> {
        &self.databases
    }

    pub fn intent(&self) -> Option<&Intent> {
        self.intent.as_ref()
    }

    pub fn tables(&self) -> &BTreeMap<TableName, TableRecord> {
        &self.tables
    }

    /// By their ids.
    pub fn objects(&self) -> &BTreeMap<String, ObjectRecord> {
        &self.objects
    }

    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    pub fn is_finished(&self) -> bool {
        self.is_finished
    }

    pub fn handover(&self) -> Option<&Handover> {
        self.handover.as_ref()
    }

    /// By their entries' names.
    pub fn skipped(&self) -> &BTreeMap<String, SkippedRow> {
        &self.skipped
    }

    pub fn layouts(&self) -> impl Iterator<Item = &Table> {
        self.tables.values().filter_map(|record| record.layout.as_deref())
    }

    /// Of the tables that the task's settings have to fit, each as the destination has it or is to get it.
    pub fn followed_layouts(&self) -> impl Iterator<Item = &Arc<Table>> {
        self.tables.values().filter(|record| record.is_followed()).filter_map(|record| match &record.state {
            TableState::Planned(definition) => Some(&definition.layout),
            _ => record.layout.as_ref(),
        })
    }

    /// Those whose actions are not logged, each with its child.
    pub fn cascading_keys(&self) -> impl Iterator<Item = (&TableName, &ForeignKey)> {
        self.layouts().flat_map(|child| child.unlogged_cascades().map(move |key| (&child.name, key)))
    }

    pub fn names_where(&self, test: impl Fn(&TableRecord) -> bool) -> Vec<TableName> {
        self.tables.iter().filter(|(_, record)| test(record)).map(|(name, _)| name.clone()).collect()
    }

    pub fn counters(&self, name: &TableName) -> Counters {
        self.counters.get(name).copied().unwrap_or_default()
    }

    pub fn slices(&self, name: &TableName) -> &[DoneSlice] {
        self.slices.get(name).map_or(&[], Vec::as_slice)
    }

    /// As of the applied position.
    pub fn catalog(&self) -> Catalog {
        let tables = self.tables.iter().map(|(name, record)| (name.clone(), record.layout.clone()));
        Catalog { databases: self.databases.clone(), tables: tables.collect() }
    }
}
