//! What committed DDL means for the followed tables. A statement is followed where the destination's rows are sure to
//! end up as the source's; otherwise its table is copied again.

mod alter;
mod lifetime;

use std::sync::Arc;

use penstock_core::{
    LoggedDdl, Result, SchemaChange, SchemaChangeKind, SessionSettings, Statement as Replayed, TableName,
};
use penstock_sql::oracle::{Alteration, CreateTable, ObjectName, Statement, parse_statement};
use penstock_sql::quote_table;

use super::followed::Followed;
use super::handover::{Handover, Moment};
use super::stash::Mined;
use crate::connection::quote;

const SUMMARY_CHARS: usize = 200;

pub(super) struct Ddl {
    pub text: String,
    pub is_continued: bool,
    is_internal: bool,
    object: u64,
    /// LogMiner's, which may name any kind of object.
    name: TableName,
}

/// Whether IDENTIFIED stands in the text as a word of its own. It is reserved, so it is no bare name.
fn has_password(text: &str) -> bool {
    text.split(|it: char| !it.is_alphanumeric() && !"_$#".contains(it))
        .any(|word| word.eq_ignore_ascii_case("identified"))
}

impl Ddl {
    pub fn new(row: &Mined<'_>) -> Self {
        let (is_internal, name) = (row.info.starts_with("INTERNAL DDL"), TableName::new(row.owner, row.table));
        Self { text: row.text.into(), is_continued: row.continued, is_internal, object: row.object, name }
    }

    fn sql(&self) -> &str {
        self.text.trim_matches(|it: char| it.is_whitespace() || it == '\0')
    }

    /// Without what follows IDENTIFIED, which is a password.
    fn summary(&self) -> String {
        let words = self.sql().split_whitespace().take_while(|word| !has_password(word));
        words.collect::<Vec<_>>().join(" ").chars().take(SUMMARY_CHARS).collect()
    }

    fn original(&self) -> String {
        if has_password(self.sql()) { self.summary() } else { self.sql().into() }
    }

    fn for_subscribers(&self, effect: &Effect, is_selected: impl Fn(&TableName) -> bool) -> Option<LoggedDdl> {
        let sql = match effect {
            // The user's own statement follows the move into the recycle bin, and then finds no table.
            Effect::Drop(table) if !self.begins_with_word("DROP") => {
                format!("DROP TABLE {}.{}", quote(&table.source.schema.owner), quote(&table.source.schema.name))
            }
            Effect::Nothing => return None,
            Effect::Create(CreateTable { name, .. }) if !is_selected(&self.qualify(name)) => return None,
            Effect::CopyAgain(names) if !names.iter().any(&is_selected) => return None,
            _ if self.is_internal => return None,
            _ => self.original(),
        };
        Some(LoggedDdl { database: self.name.database.clone(), sql })
    }

    fn begins_with_word(&self, word: &str) -> bool {
        self.sql().split_whitespace().take(6).any(|it| it.eq_ignore_ascii_case(word))
    }

    fn may_change_counters(&self) -> bool {
        self.begins_with_word("TRIGGER")
            || (self.begins_with_word("TABLE") && self.sql().to_uppercase().contains("NEXTVAL"))
    }

    fn qualify(&self, name: &ObjectName) -> TableName {
        TableName::new(name.schema.as_ref().unwrap_or(&self.name.database), &name.name)
    }

    fn may_change_code(&self) -> bool {
        penstock_sql::oracle::is_about_code(self.sql())
    }

    /// As opposed to grants, statistics and the like.
    fn defines_an_object(&self) -> bool {
        let first = self.sql().split_whitespace().next().unwrap_or_default();
        !self.is_internal && ["CREATE", "DROP", "COMMENT"].iter().any(|word| first.eq_ignore_ascii_case(word))
    }
}

enum Effect {
    Nothing,
    /// On a view, a routine or a trigger.
    Objects,
    NotFollowed,
    CopyAgain(Vec<TableName>),
    Create(CreateTable),
    Alter(Arc<Followed>, Statement),
    Drop(Arc<Followed>),
    Truncate(Arc<Followed>),
}

/// A statement at its commit.
struct Step<'a> {
    ddl: &'a Ddl,
    scn: u64,
    moment: Moment,
}

impl Step<'_> {
    /// For constraints that Oracle named, if its name for them cannot be found.
    fn name_stem(&self) -> String {
        format!("SYS_C_{}_{}_", self.ddl.object, self.scn)
    }
}

/// Strict, so that a conversion which would change a value fails. A key of 0 is a value like any other.
fn replayed(sql: String) -> Replayed {
    let sql_mode = "STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION".into();
    Replayed { sql, settings: SessionSettings { sql_mode, ..SessionSettings::default() } }
}

impl Handover<'_> {
    pub async fn follow_ddl(&mut self, ddl: &Ddl, scn: u64, moment: Moment) -> Result<()> {
        let (step, summary) = (&Step { ddl, scn, moment }, ddl.summary());
        let bare = |kind| SchemaChange { kind, summary: summary.clone(), ..SchemaChange::default() };
        let on = |table: &Followed, kind| SchemaChange { involved: vec![table.layout.name.clone()], ..bare(kind) };
        // Capture may have stopped between the statement's change and its commit.
        let effect = if self.resume.has_followed(scn, ddl.sql()) { Effect::Nothing } else { self.effect(ddl, scn) };
        self.logged =
            ddl.for_subscribers(&effect, |name| self.selection.contains(name)).filter(|_| self.is_for_subscribers());
        match effect {
            Effect::Nothing => {}
            Effect::CopyAgain(names) => self.copy_tables(names, None, step).await?,
            Effect::Alter(table, Statement::AlterTable { alterations, .. }) if !self.tables.takes(&table, scn) => {
                // What has its name now is another table, so it has to arrive under its new one.
                if let [Alteration::RenameTable(name)] = &alterations[..] {
                    self.copy_tables(vec![TableName::new(&table.source.schema.owner, name)], None, step).await?;
                }
            }
            Effect::Alter(table, _) | Effect::Drop(table) | Effect::Truncate(table)
                if !self.tables.takes(&table, scn) => {}
            Effect::Objects => self.change_schema(bare(SchemaChangeKind::Objects), moment, 0).await?,
            Effect::NotFollowed => self.change_schema(bare(SchemaChangeKind::NotFollowed), moment, 0).await?,
            Effect::Create(table) => self.create(&table, step).await?,
            Effect::Drop(table) => self.drop_table(&table, step).await?,
            Effect::Truncate(table) => {
                let statement = Some(replayed(format!("TRUNCATE TABLE {}", quote_table(&table.layout.name))));
                let change = SchemaChange { statement, ..on(&table, SchemaChangeKind::Truncate) };
                self.change_schema(change, moment, 0).await?;
            }
            Effect::Alter(table, statement) => {
                let alterations =
                    if let Statement::AlterTable { alterations, .. } = &statement { &alterations[..] } else { &[] };
                let relocates = alterations.contains(&Alteration::MoveRows) && table.layout.address_column().is_none();
                if relocates {
                    self.change_schema(on(&table, SchemaChangeKind::Relocate), moment, 0).await?;
                }
                if !relocates || alterations.len() > 1 {
                    self.alter(&table, &statement, step).await?;
                }
            }
        }
        if self.logged.is_some() {
            self.change_schema(bare(SchemaChangeKind::NotFollowed), moment, 0).await?;
        }
        if ddl.may_change_counters() && !self.is_for_subscribers() {
            self.follow_counters(&ddl.name.database, step).await
        } else {
            Ok(())
        }
    }

    /// Passes over those whose copy is later than the statement anyway.
    async fn copy_tables(&mut self, mut names: Vec<TableName>, reason: Option<&str>, step: &Step<'_>) -> Result<()> {
        names.retain(|name| self.tables.named(name).is_none_or(|table| self.tables.takes(table, step.scn)));
        if names.is_empty() {
            return Ok(());
        }
        let reason = reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
        self.copy_again(&names, step.ddl.summary() + &reason, step.moment).await
    }

    fn effect(&self, ddl: &Ddl, scn: u64) -> Effect {
        if ddl.may_change_code() {
            return if self.selection.has_whole(&ddl.name.database) { Effect::Objects } else { Effect::Nothing };
        }
        let tables = &self.tables;
        let by_number = tables.with_object(ddl.object).filter(|table| tables.takes(table, scn));
        let find = |name: &ObjectName| tables.named(&ddl.qualify(name)).or(by_number).cloned();
        let subject = by_number.or(tables.named(&ddl.name));
        let other =
            || match ddl.defines_an_object() && (subject.is_some() || self.selection.has_whole(&ddl.name.database)) {
                true => Effect::NotFollowed,
                false => Effect::Nothing,
            };
        let statement = match parse_statement(ddl.sql()) {
            Ok(statement) => statement,
            Err(_) if ddl.is_internal => return Effect::Nothing,
            // It may have done anything to its table, or have made one.
            Err(_) => {
                return match subject {
                    Some(table) => Effect::CopyAgain(vec![table.source_name()]),
                    None if ddl.begins_with_word("TABLE") => Effect::CopyAgain(vec![ddl.name.clone()]),
                    None => other(),
                };
            }
        };
        match &statement {
            Statement::CreateTable(table) if !ddl.is_internal => Effect::Create(table.clone()),
            Statement::CreateTable(CreateTable { name, .. }) | Statement::FillTable(name) => {
                Effect::CopyAgain(vec![ddl.qualify(name)])
            }
            Statement::DropTable(name) => find(name).map_or(Effect::Nothing, Effect::Drop),
            Statement::TruncateTable(name) => find(name).map_or(Effect::Nothing, Effect::Truncate),
            Statement::AlterTable { table, alterations } => {
                alteration(ddl, find(table), ddl.qualify(table), alterations, &statement)
            }
            // The index of a key, which the user's statement has brought or taken already.
            _ if ddl.is_internal => Effect::Nothing,
            // Only a new description notes that another schema owns the index.
            Statement::CreateIndex { table, .. } if ddl.qualify(table).database != ddl.name.database => {
                Effect::CopyAgain(find(table).iter().map(|table| table.source_name()).collect())
            }
            Statement::CreateIndex { table, .. } | Statement::Comment { table, .. } => {
                find(table).map_or_else(other, |table| Effect::Alter(table, statement.clone()))
            }
            Statement::DropIndex(index) | Statement::RenameIndex { from: index, .. } => {
                let (owner, holders) = (ddl.qualify(index).database, tables.all());
                let holders: Vec<_> = holders.filter(|table| table.source.schema.has_index(&index.name)).collect();
                // An index can belong to another schema than its table.
                let is_meant = |table: &&&Arc<Followed>| {
                    table.source.objects.index_owners.contains(&owner) || table.source_name() == ddl.name
                };
                match holders.iter().find(|table| table.source.schema.owner == owner) {
                    Some(&table) => Effect::Alter(table.clone(), statement.clone()),
                    None => Effect::CopyAgain(holders.iter().filter(is_meant).map(|it| it.source_name()).collect()),
                }
            }
            Statement::CreateSequence { .. } | Statement::Unrelated => other(),
        }
    }
}

fn alteration(
    ddl: &Ddl,
    table: Option<Arc<Followed>>,
    name: TableName,
    alterations: &[Alteration],
    statement: &Statement,
) -> Effect {
    // A description that is newer than the statement can be of another table with its name.
    let is_meant = |table: &Arc<Followed>| {
        let objects = &table.source.objects;
        let is_its_number = ddl.object == 0 || objects.partitioned || objects.ids.contains(&ddl.object);
        !ddl.is_internal && is_its_number && table.source_name() == name
    };
    match (table, alterations) {
        // A drop into the recycle bin is this rename, and then a DROP.
        (table, [Alteration::RenameTable(new)]) if new.starts_with("BIN$") => {
            table.map_or(Effect::Nothing, Effect::Drop)
        }
        (_, []) => Effect::Nothing,
        (_, [Alteration::RenameConstraint { to, .. }]) if to.starts_with("BIN$") => Effect::Nothing,
        (Some(table), _) if is_meant(&table) => Effect::Alter(table, statement.clone()),
        (table, [Alteration::RenameTable(new)]) => {
            let old = table.map(|table| table.source_name());
            Effect::CopyAgain(old.into_iter().chain([TableName::new(name.database, new)]).collect())
        }
        (table, _) => Effect::CopyAgain(table.iter().map(|table| table.source_name()).collect()),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_keyword_is_taken_for_the_start_of_a_password() {
        assert!(super::has_password("ADD c DATE ENCRYPT/**/Identified BY x"));
        assert!(!super::has_password("ALTER TABLE unidentified ADD identified_at DATE"));
    }
}
