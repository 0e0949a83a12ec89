//! The shape that a table takes at the destination: its name, its columns, and which of its rows.

mod checks;
mod ddl;
mod objects;
pub mod placing;
mod rules;

use std::collections::BTreeSet;
use std::sync::Arc;

use penstock_core::{
    Charset, Column, ColumnType, Error, ErrorKind, Fit, ForeignKey, Key, KeyKind, KeyPart, Result, Row, RowFilter,
    SessionSettings, Table, TableDefinition, Target, Value,
};
use penstock_model::Operation;
use penstock_sql::adapt::Refusal;
use penstock_sql::reshape::{self, Reshaping};

pub use self::ddl::{DdlOutcome, creates_table, removes_rows};
pub use self::rules::{Rules, Settings};
use crate::etl::{Context, Program};

/// A label, a database and a table, with their separators.
const SOURCE_COLUMN_TYPE: &str = "varchar(260)";

#[derive(Debug)]
pub struct Shape {
    pub source: Arc<Table>,
    /// The destination's columns and keys, under the source's name. Text is still in the source's character sets.
    pub layout: Arc<Table>,
    pub reshaping: Reshaping,
    pub filter: Option<RowFilter>,
    pub program: Option<Program>,
    pub operations: BTreeSet<Operation>,
    /// What a merged table's rows hold in their source column.
    pub label: Option<String>,
    /// For each of the source's columns.
    is_kept: Vec<bool>,
}

fn mismatch(cause: String) -> Error {
    ErrorKind::SettingsMismatch.because(cause)
}

fn source_column(name: &str) -> Column {
    Column {
        name: name.into(),
        kind: ColumnType::Text,
        declared: SOURCE_COLUMN_TYPE.into(),
        charset: Some(Charset { name: "utf8mb4".into(), collation: Some("utf8mb4_bin".into()) }),
        nullable: false,
        generated: false,
        zone_dependent: false,
    }
}

/// Text that told letter case apart still does. ENUM and SET keep theirs: a label that did not fit would not be refused.
fn charset_under(chosen: &str, column: &Column) -> Option<Charset> {
    let own = column.charset.as_ref()?;
    if column.kind != ColumnType::Text || own.name == chosen {
        return Some(own.clone());
    }
    let is_exact = own.collation.as_ref().is_some_and(|it| it.ends_with("_bin") || it.ends_with("_cs"));
    Some(Charset { name: chosen.into(), collation: is_exact.then(|| format!("{chosen}_bin")) })
}

impl Shape {
    fn new(rules: &Rules, source: &Arc<Table>) -> Result<Self> {
        let name = &source.name;
        let (filter, program) = (rules.filter(source)?, rules.program(source)?);
        let label = rules.label(name);
        let new_name = |(index, column): (usize, &Column)| {
            if source.address_column() == Some(&column.name) {
                return Some(column.name.clone());
            }
            let by_script = program.iter().flat_map(|it| &it.renamed).find(|(at, _)| *at == index);
            let is_dropped = program.as_ref().is_some_and(|it| it.dropped.contains(&index));
            let listed = rules.column(name, &column.name).filter(|_| !is_dropped)?;
            Some(by_script.map_or(listed, |(_, name)| name.clone()))
        };
        let names: Vec<_> = source.columns.iter().enumerate().map(new_name).collect();
        let pairs = || source.columns.iter().zip(&names);
        let changed = pairs().filter(|(old, new)| new.as_ref() != Some(&old.name));
        let mut reshaping = Reshaping {
            columns: changed.map(|(old, new)| (old.name.clone(), new.clone())).collect(),
            added: program.iter().flat_map(|it| it.added.clone()).collect(),
            ..rules.reshaping_by_name(name)
        };
        let kept = pairs().filter_map(|(old, new)| Some(Column { name: new.clone()?, ..old.clone() }));
        let mut columns: Vec<_> = kept.chain(reshaping.added.iter().cloned()).collect();
        if let Some(chosen) = &rules.settings.charset {
            let stated = |column: &Column| Some((column.name.clone(), charset_under(chosen, column)?));
            let default = Charset { name: chosen.clone(), collation: None };
            reshaping.charsets = Some((default, source.columns.iter().filter_map(stated).collect()));
            reshaping.added.iter_mut().for_each(|column| column.charset = charset_under(chosen, column));
        }
        let merging = reshaping.source_column.as_deref().map(source_column);
        columns.extend(merging.clone());
        reshaping.added.extend(merging);

        let mut shape = Self {
            source: source.clone(),
            layout: source.clone(),
            operations: rules.operations(name),
            is_kept: names.iter().map(Option::is_some).collect(),
            reshaping,
            filter,
            program,
            label,
        };
        shape.lay_out(rules, columns);
        shape.check(rules).map(|()| shape)
    }

    fn lay_out(&mut self, rules: &Rules, columns: Vec<Column>) {
        let (source, mut left_out) = (self.source.clone(), Vec::new());
        let mut noted = |name: &String, is_kept: bool| left_out.extend((!is_kept).then(|| name.clone()));
        let mut keys = Vec::new();
        for key in &source.keys {
            let kept = self.key(key);
            noted(&key.name, kept.is_some());
            keys.extend(kept);
        }
        let by_source = |name: &String| Key { name: name.clone(), kind: KeyKind::Plain, parts: vec![whole_part(name)] };
        keys.extend(self.reshaping.source_column.iter().map(by_source));
        let mut foreign_keys = Vec::new();
        for key in &source.foreign_keys {
            let kept = self.foreign_key(rules, key);
            noted(&key.name, kept.is_some());
            foreign_keys.extend(kept);
        }
        self.reshaping.keys_left_out = left_out;
        let layout = Table { columns, keys, foreign_keys, ..(*source).clone() };
        if layout != *source {
            self.layout = Arc::new(layout);
        }
    }

    fn key(&self, key: &Key) -> Option<Key> {
        let part = |part: &KeyPart| match &part.column {
            Some(name) => Some(KeyPart { column: Some(self.reshaping.column(name)?.into()), ..part.clone() }),
            None => Some(part.clone()),
        };
        let mut parts: Vec<_> = key.parts.iter().map(part).collect::<Option<_>>()?;
        parts.extend(self.reshaping.source_column.iter().filter(|_| key.is_unique()).map(|it| whole_part(it)));
        Some(Key { name: self.reshaping.constraint(&key.name), kind: key.kind, parts })
    }

    /// As the destination has it. `None` if it is left out.
    pub fn foreign_key(&self, rules: &Rules, key: &ForeignKey) -> Option<ForeignKey> {
        if self.reshaping.lacks_foreign_keys || rules.is_merged(&key.parent) {
            return None;
        }
        Some(ForeignKey {
            name: self.reshaping.constraint(&key.name),
            columns: key.columns.iter().map(|it| self.reshaping.column(it).map(String::from)).collect::<Option<_>>()?,
            parent: rules.destination(&key.parent),
            parent_columns: key.parent_columns.iter().map(|it| rules.column(&key.parent, it)).collect::<Option<_>>()?,
            ..key.clone()
        })
    }

    /// Whether the destination's table has other columns than the source's, or has them in another character set.
    pub fn changes_columns(&self) -> bool {
        let Reshaping { columns, added, charsets, .. } = &self.reshaping;
        !columns.is_empty() || !added.is_empty() || charsets.is_some()
    }

    /// Whether it may change or leave out a row.
    pub fn changes_rows(&self) -> bool {
        self.filter.is_some() || self.program.is_some() || self.label.is_some() || self.is_kept.contains(&false)
    }

    /// Whether the user has chosen that the destination's rows drift from the source's.
    pub fn is_lossy(&self) -> bool {
        let drops_changes = self.program.as_ref().is_some_and(|it| it.drops_rows && !it.drops_by_row);
        drops_changes || self.operations.len() < Operation::ALL.len()
    }

    /// In the destination's layout, of a column of the source.
    pub fn place(&self, index: usize) -> Option<usize> {
        self.is_kept.get(index)?.then(|| self.is_kept[..index].iter().filter(|&&kept| kept).count())
    }

    /// The layout, with its text in the character sets that the destination's table is given.
    pub fn as_created(&self) -> Table {
        let mut table = (*self.layout).clone();
        let own = self.reshaping.charsets.iter().flat_map(|(_, columns)| columns);
        let own = own.filter_map(|(name, charset)| Some((self.reshaping.column(name)?, charset)));
        let added = self.reshaping.added.iter().filter_map(|it| Some((it.name.as_str(), it.charset.as_ref()?)));
        for (name, charset) in own.chain(added) {
            if let Some(index) = table.column_index(name) {
                table.columns[index].charset = Some(charset.clone());
            }
        }
        table
    }

    pub fn target(&self, owned: bool) -> Target {
        let fit = if self.changes_columns() { Fit::ByName } else { Fit::Mirror };
        Target { layout: self.layout.clone(), name: self.reshaping.name.clone(), owned, fit }
    }

    /// The row as the destination is to have it, or `None` if the script drops it. The filter is not asked.
    pub fn convert(&self, mut row: Row, context: &Context) -> Result<Option<Row>> {
        if let Some(program) = &self.program
            && !program.run(&mut row, context)?
        {
            return Ok(None);
        }
        Ok(Some(self.project(row)))
    }

    /// Without running the script, so what that adds is unlogged.
    pub fn project(&self, mut row: Row) -> Row {
        let mut is_kept = self.is_kept.iter();
        row.retain(|_| is_kept.next() != Some(&false));
        row.resize(self.layout.columns.len() - usize::from(self.label.is_some()), Value::Unlogged);
        row.extend(self.label.iter().map(|label| Value::Text(label.clone().into_bytes())));
        row
    }

    /// For finding a row, if the script would not add the same values to it again.
    pub fn without_added(&self, mut row: Row) -> Row {
        let own = self.is_kept.iter().filter(|&&kept| kept).count();
        let added = self.program.as_ref().map_or(0, |program| program.added.len());
        row.iter_mut().skip(own).take(added).for_each(|value| *value = Value::Unlogged);
        row
    }

    /// Under the destination's name.
    pub fn definition(&self, rules: &Rules, definition: &TableDefinition) -> Result<TableDefinition> {
        if rules.keeps_definitions() {
            return Ok(definition.clone());
        }
        let name = &self.source.name;
        let lookup = |table: &_, _| if table == name { self.reshaping.clone() } else { rules.reshaping_by_name(table) };
        let create = reshape::statement(&definition.create, &SessionSettings::default(), &lookup)
            .map_err(|refusal: Refusal| mismatch(format!("{name} cannot be created as chosen: {refusal}")))?;
        let layout = Arc::new(Table { name: self.reshaping.name.clone(), ..(*self.layout).clone() });
        Ok(TableDefinition { layout, create, auto_increment: definition.auto_increment })
    }
}

fn whole_part(column: &str) -> KeyPart {
    KeyPart { column: Some(column.into()), prefix: false, descending: false }
}
