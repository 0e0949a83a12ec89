//! A source layout matched against the destination's real table.

use std::collections::HashMap;
use std::sync::Arc;

use penstock_core::{Column, ColumnType, ErrorKind, Fit, Result, Table, Target, same_identifier};
use penstock_model::job::WriteMode;
use penstock_sql::adapt::collation::{Likeness, likeness};
use penstock_sql::{quote, quote_table};

use super::comparison::{as_stored, differences, local_keys, missing_cascades, surplus_constraints};
use super::dialect::Wishes;
use crate::connection::{Connection, Server};

const ROW_ALIAS: &str = "penstock_row";

pub(crate) struct Binding {
    pub layout: Arc<Table>,
    pub table: String,
    /// For each of the layout's columns. `None` for a generated one that the destination lacks.
    pub columns: Vec<Option<Column>>,
    /// Quoted, for each of the layout's columns.
    pub names: Vec<String>,
    /// The layout's columns that take values.
    pub written: Vec<usize>,
    pub identity: Option<Vec<usize>>,
    /// From ` INTO` through `VALUES `.
    pub insert_head: String,
    pub overwrite_tail: String,
    pub keep_tail: String,
    /// A unique key has another collation here, under which two of the source's values may be one.
    pub may_merge_keys: bool,
    pub is_polardbx: bool,
    /// The columns whose times are in another zone than the session's, each with that zone as a literal.
    pub local_times: HashMap<usize, String>,
}

impl Binding {
    pub(super) async fn new(connection: &mut Connection, target: &Target, wishes: &Wishes) -> Result<Self> {
        let Target { layout, name, .. } = target;
        let missing = || ErrorKind::DestinationRefused.because(format!("The destination has no table {name}"));
        let (definition, spread) = connection.spread_definition(name).await?.ok_or_else(missing)?;
        let (actual, stored) = (definition.layout, as_stored(layout, &connection.server.profile()));
        let local = local_keys(layout, &actual, &spread).into_iter().find(|difference| difference.blocking);
        let loose = || loose_cascade(layout, &actual).filter(|_| target.owned && wishes.repeats_cascades);
        if let Some(fault) = fault(&stored, target, &actual).or(local.map(|it| it.text)).or_else(loose) {
            return Err(ErrorKind::TableMismatch.because(format!("Table {name} at the destination: {fault}")));
        }
        // A delete and an insert would reset columns of the destination's own, and fail on its own keys.
        let has_additions = actual.columns.iter().any(|it| layout.column_index(&it.name).is_none())
            || !surplus_constraints(&stored, &actual).is_empty();
        let may_merge_keys = (target.owned || !has_additions) && may_merge_keys(layout, &actual, target.fit);
        Ok(Self { may_merge_keys, ..Self::unchecked(&connection.server, &actual, layout.clone()) })
    }

    /// `layout` has the types of the values that will come, under the names of the columns that take them.
    pub fn unchecked(server: &Server, actual: &Table, layout: Arc<Table>) -> Self {
        let columns: Vec<_> = layout
            .columns
            .iter()
            .map(|it| actual.column_index(&it.name).map(|index| actual.columns[index].clone()))
            .collect();
        let names: Vec<_> = layout.columns.iter().map(|column| quote(&column.name)).collect();
        let written: Vec<_> =
            (0..columns.len()).filter(|&index| columns[index].as_ref().is_some_and(|it| !it.generated)).collect();
        let list = |item: &dyn Fn(&str) -> String, count: usize| {
            written.iter().take(count).map(|&index| item(&names[index])).collect::<Vec<_>>().join(", ")
        };
        // MySQL warns about VALUES() since it has aliases, and MariaDB has no aliases.
        let overwrite_tail = if server.is_at_least(80_019, u32::MAX) {
            format!(
                " AS {ROW_ALIAS} ON DUPLICATE KEY UPDATE {}",
                list(&|it| format!("{it} = {ROW_ALIAS}.{it}"), usize::MAX)
            )
        } else {
            format!(" ON DUPLICATE KEY UPDATE {}", list(&|it| format!("{it} = VALUES({it})"), usize::MAX))
        };
        let table = quote_table(&actual.name);
        Self {
            insert_head: format!(" INTO {table} ({}) VALUES ", list(&str::to_string, usize::MAX)),
            keep_tail: format!(" ON DUPLICATE KEY UPDATE {}", list(&|it| format!("{it} = {it}"), 1)),
            overwrite_tail,
            may_merge_keys: false,
            is_polardbx: server.is_polardbx(),
            local_times: HashMap::new(),
            identity: layout.identity_columns(),
            layout,
            table,
            columns,
            names,
            written,
        }
    }

    pub fn verb_and_tail(&self, mode: WriteMode) -> (&'static str, &str) {
        match mode {
            WriteMode::Insert => ("INSERT", ""),
            WriteMode::Replace => ("REPLACE", ""),
            WriteMode::Update => ("INSERT", &self.overwrite_tail),
        }
    }
}

/// How the destination's collation of a column compares with the source's, if it is the same or a substitute.
fn column_likeness(name: &str, layout: &Table, actual: &Table) -> Option<Likeness> {
    let [ours, theirs] = [layout, actual].map(|table| collation(table.columns.get(table.column_index(name)?)?));
    likeness(ours?, theirs?)
}

fn may_merge_keys(layout: &Table, actual: &Table, fit: Fit) -> bool {
    let is_text = |name: &str| layout.column_index(name).is_some_and(|at| layout.columns[at].kind == ColumnType::Text);
    let is_inexact = |name: &str| match column_likeness(name, layout, actual) {
        Some(likeness) => likeness > Likeness::Exact,
        None => fit == Fit::ByName && is_text(name),
    };
    let mut parts = layout.keys.iter().filter(|key| key.is_unique()).flat_map(|key| &key.parts);
    // An expression may take its collation from any column.
    parts.any(|part| match &part.column {
        Some(name) => is_inexact(name),
        None => layout.columns.iter().any(|column| is_inexact(&column.name)),
    })
}

fn loose_cascade(layout: &Table, actual: &Table) -> Option<String> {
    let is_loose = |name: &String| column_likeness(name, layout, actual) == Some(Likeness::Loose);
    let key = layout.unlogged_cascades().find(|key| key.columns.iter().any(is_loose))?;
    Some(format!("foreign key {} has another collation here, so it would cascade to other rows", key.name))
}

fn fault(layout: &Table, target: &Target, actual: &Table) -> Option<String> {
    let mut found = differences(layout, actual);
    if target.owned {
        found.extend(surplus_constraints(layout, actual));
    } else {
        found.extend(missing_cascades(layout, actual));
    }
    if let Some(difference) = found.into_iter().find(|difference| difference.blocking) {
        return Some(difference.text);
    }
    let is_in_unique_key = |column: &Column| {
        let mut unique_columns = actual.keys.iter().filter(|key| key.is_unique()).flat_map(|key| key.column_names());
        unique_columns.any(|name| same_identifier(name, &column.name))
    };
    // The destination ran the same DDL as the source, so this also proves the schema history right.
    let mirrors = |(ours, theirs): &(&Column, &Column)| {
        let is_json = ours.kind == ColumnType::Json;
        let alike = std::mem::discriminant(&ours.kind) == std::mem::discriminant(&theirs.kind)
            && ours.charset_name() == theirs.charset_name()
            && is_unsigned(ours) == is_unsigned(theirs)
            && (collation(ours).is_none()
                || column_likeness(&ours.name, layout, actual).is_some()
                || !is_in_unique_key(ours));
        same_identifier(&ours.name, &theirs.name) && (alike || is_json)
    };
    let is_mirror = target.owned && target.fit == Fit::Mirror;
    let (ours, theirs) = layout.columns.iter().zip(&actual.columns).find(|pair| is_mirror && !mirrors(pair))?;
    let describe = |it: &Column| {
        format!("{} {} {}", it.name, it.declared, collation(it).or(it.charset_name()).unwrap_or_default())
    };
    Some(format!("it has column {} where the source has {}", describe(theirs).trim(), describe(ours).trim()))
}

fn is_unsigned(column: &Column) -> bool {
    matches!(column.kind, ColumnType::Integer { unsigned: true, .. })
}

fn collation(column: &Column) -> Option<&str> {
    column.charset.as_ref()?.collation.as_deref()
}
