//! The CREATE TABLE, and the layout that a server will report for it.

use std::sync::Arc;

use penstock_core::{ForeignKey, KeyKind, Origin, ReferentialAction, TableDefinition};

use super::comments::{self, MAX_COLUMN_CHARS, MAX_DEFINITION_BYTES, MAX_TABLE_CHARS};
use super::foreign_keys::ForeignKeyPlan;
use super::keys::{KeyPlan, Keys, Part};
use super::mapping::{self, ROWID_LENGTH};
use super::names::Namer;
use super::{Draft, Identity, PADDING_COLLATION, Target, default};
use crate::{DefaultCollations, Dialect, foreign_key_clause, oracle, quote, quote_table};

const ASCII: &str = " CHARACTER SET ascii COLLATE ascii_bin";
/// Of a definition, for an address column and its key.
const ADDRESS_BYTES: usize = 120;

/// A key or a constraint.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Clause {
    /// At the destination.
    pub name: String,
    pub sql: String,
    /// Places in the schema.
    pub columns: Vec<usize>,
    /// What else tells it from another, apart from names that the server follows by itself.
    pub shape: String,
}

/// The parts of a CREATE TABLE, without those for an address column.
#[derive(Clone, Debug, Default)]
pub(super) struct Clauses {
    /// Each with its place in the schema.
    pub columns: Vec<(usize, String)>,
    pub keys: Vec<Clause>,
    pub foreign_keys: Vec<Clause>,
    pub checks: Vec<Clause>,
    /// A literal.
    pub comment: Option<String>,
}

impl Clauses {
    fn constraints(&self) -> impl Iterator<Item = &String> {
        self.keys.iter().chain(&self.foreign_keys).chain(&self.checks).map(|clause| &clause.sql)
    }
}

impl Draft<'_> {
    pub(super) fn clauses(&mut self, keys: &Keys<'_>, foreign_keys: &[ForeignKeyPlan<'_>]) -> Clauses {
        let (mut namer, mut clauses) = (Namer::new(self.rules.name_case), Clauses::default());
        let indexed: Vec<_> = keys.unique.iter().chain(&keys.plain).collect();
        clauses.keys = indexed.iter().map(|key| self.key_clause(key.kind, namer.name(key.name), &key.parts)).collect();
        clauses.foreign_keys =
            foreign_keys.iter().map(|key| self.foreign_key_clause(key, &indexed, &mut namer)).collect();
        // The server would make these indexes itself, and then drop them unasked, which later DDL could not know.
        let mut unserved: Vec<_> = clauses.foreign_keys.iter().collect();
        unserved.retain(|key| !indexed.iter().any(|index| serves(index, &key.columns)));
        for (place, key) in unserved.iter().enumerate() {
            if !unserved[..place].iter().any(|earlier| earlier.columns.starts_with(&key.columns)) {
                let parts = key.columns.iter().map(|&column| Part { column, prefix: None, descending: false });
                clauses.keys.push(self.key_clause(KeyKind::Plain, key.name.clone(), &parts.collect::<Vec<_>>()));
            }
        }
        let set_to_null = foreign_keys.iter().filter(|key| key.on_delete == ReferentialAction::SetNull);
        let set_to_null: Vec<_> = set_to_null.flat_map(|key| key.columns.iter().copied()).collect();
        clauses.checks = self.check_clauses(&set_to_null, &mut namer);
        clauses.columns = self.column_clauses(ADDRESS_BYTES + clauses.constraints().map(String::len).sum::<usize>());
        if let Some(comment) = &self.schema.comment {
            let (literal, note) = comments::literal(comment, MAX_TABLE_CHARS);
            clauses.comment = Some(literal);
            self.notes.extend(note);
        }
        clauses
    }

    pub(super) fn define(&mut self, identity: Identity, parts: &Clauses) -> Option<TableDefinition> {
        let (schema, rules) = (self.schema, self.rules);
        if parts.columns.is_empty() && self.faults.is_empty() {
            self.fault(None, "It has no stored column.", "Leave the table out.");
        }
        let mut clauses: Vec<_> = parts.columns.iter().map(|(_, clause)| clause.clone()).collect();
        let address_column = (identity == Identity::Address).then(|| self.address_column());
        if let Some(name) = address_column.as_deref().map(quote) {
            clauses.push(format!("{name} char({ROWID_LENGTH}){ASCII} NOT NULL"));
            clauses.push(format!("PRIMARY KEY ({name})"));
        }
        clauses.extend(parts.constraints().cloned());
        let mut options =
            format!("ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE={} ROW_FORMAT=DYNAMIC", rules.collation());
        options.extend(parts.comment.iter().map(|literal| format!(" COMMENT={literal}")));
        if !self.faults.is_empty() {
            return None;
        }
        let name = rules.table_name(&schema.owner, &schema.name);
        let text = format!("CREATE TABLE {} (\n  {}\n) {options}", quote_table(&name), clauses.join(",\n  "));
        let described = crate::describe(&name, &text, Dialect::default(), &DefaultCollations::new());
        let remedy = "This is a fault in Penstock. Leave the table out, and report its DDL.";
        let mut definition =
            described.map_err(|error| self.fault(None, format!("Its translation is wrong: {error}."), remedy)).ok()?;
        let layout = Arc::make_mut(&mut definition.layout);
        layout.origin = Some(Origin { notes: String::new(), address_column });
        if rules.for_subscribers {
            for (column, (index, _)) in layout.columns.iter_mut().zip(&parts.columns) {
                column.declared = schema.columns[*index].data_type.to_string();
            }
        }
        Some(definition)
    }

    /// The dictionary calls the columns of a deferrable primary key nullable.
    pub(super) fn is_nullable(&self, index: usize) -> bool {
        let column = &self.schema.columns[index];
        let mut primary = self.schema.keys.iter().filter(|key| key.kind == oracle::KeyKind::Primary && key.holds);
        column.nullable && !primary.any(|key| key.columns.contains(&column.name))
    }

    /// `spent` bytes of the definition are taken already.
    fn column_clauses(&mut self, spent: usize) -> Vec<(usize, String)> {
        let targets: Vec<_> = self.columns.iter().enumerate().filter_map(|(at, it)| Some((at, it.target?))).collect();
        let mut clauses: Vec<_> = targets.iter().map(|&(index, target)| self.column_clause(index, target)).collect();
        let mut room =
            MAX_DEFINITION_BYTES.saturating_sub(spent + clauses.iter().map(|it| it.len() + 17).sum::<usize>());
        for (&(index, _), clause) in targets.iter().zip(&mut clauses) {
            let Some(comment) = &self.schema.columns[index].comment else { continue };
            let (literal, mut note) = comments::literal(comment, MAX_COLUMN_CHARS);
            match room.checked_sub(literal.len()) {
                Some(left) => (room, *clause) = (left, format!("{clause} COMMENT {literal}")),
                None => note = Some("The comment is left out: the table's comments are too long together.".into()),
            }
            self.columns[index].notes.extend(note);
        }
        targets.into_iter().map(|(index, _)| index).zip(clauses).collect()
    }

    fn column_clause(&mut self, index: usize, target: Target) -> String {
        let column = &self.schema.columns[index];
        let mut clause = format!("{} {}", quote(&self.columns[index].name), target.declared());
        if target.is_text() && !mapping::is_free_text(&column.data_type) {
            clause += ASCII;
        } else if target.is_text() && mapping::is_padded(&column.data_type) {
            clause += &format!(" CHARACTER SET utf8mb4 COLLATE {PADDING_COLLATION}");
        }
        if !self.is_nullable(index) {
            clause += " NOT NULL";
        }
        if self.counter == Some(index) {
            clause += " AUTO_INCREMENT";
        }
        if let Some(text) = column.expression.as_deref().filter(|_| !column.is_identity) {
            match default::translate(text, &column.data_type, target, &self.rules.traits) {
                Ok(None) => {}
                Ok(Some(value)) => clause += &format!(" DEFAULT {value}"),
                Err(reason) => {
                    self.columns[index].notes.push(format!("The default {:.80} is left out: {reason}.", text.trim()));
                }
            }
        }
        clause
    }

    fn key_clause(&self, kind: KeyKind, name: String, parts: &[Part]) -> Clause {
        let suffix = |part: &Part| {
            let prefix = part.prefix.map(|length| format!("({length})")).unwrap_or_default();
            format!("{prefix}{}", if part.descending { " DESC" } else { "" })
        };
        let listed: Vec<_> = parts.iter().map(|it| quote(&self.columns[it.column].name) + &suffix(it)).collect();
        let (head, name) = match kind {
            KeyKind::Primary => ("PRIMARY KEY".into(), "PRIMARY".into()),
            KeyKind::Unique => (format!("UNIQUE KEY {}", quote(&name)), name),
            _ => (format!("KEY {}", quote(&name)), name),
        };
        Clause {
            name,
            sql: format!("{head} ({})", listed.join(", ")),
            columns: parts.iter().map(|part| part.column).collect(),
            shape: format!("{kind:?} {:?}", parts.iter().map(suffix).collect::<Vec<_>>()),
        }
    }

    /// Where no index serves the key, one is made under the key's name, which must then be free.
    fn foreign_key_clause(&self, key: &ForeignKeyPlan<'_>, indexes: &[&KeyPlan<'_>], namer: &mut Namer) -> Clause {
        let (source, case) = (key.source, self.rules.name_case);
        let is_served_by_namesake =
            indexes.iter().any(|index| index.name == source.name && serves(index, &key.columns));
        let name = if is_served_by_namesake { Namer::new(case).name(&source.name) } else { namer.name(&source.name) };
        let sql = foreign_key_clause(&ForeignKey {
            name: name.clone(),
            columns: key.columns.iter().map(|&index| self.columns[index].name.clone()).collect(),
            parent: self.rules.table_name(&source.parent_owner, &source.parent_table),
            parent_columns: source.parent_columns.iter().map(|(name, _)| case.apply(name)).collect(),
            on_delete: key.on_delete,
            on_update: ReferentialAction::Unstated,
        });
        let shape = format!("{:?} {:?} {:?}", source.parent_owner, source.parent_table, key.on_delete);
        Clause { name, sql, columns: key.columns.clone(), shape }
    }
}

fn serves(index: &KeyPlan<'_>, columns: &[usize]) -> bool {
    let whole = index.parts.iter().take_while(|part| part.prefix.is_none()).map(|part| part.column);
    whole.take(columns.len()).eq(columns.iter().copied())
}
