//! ALTER TABLE.

use super::{Parsed, Parser};
use crate::ast::{AlterAction, Alteration, Ddl, Element, Placement};

/// Table options, and actions that leave the layout alone.
const LAYOUT_NEUTRAL: &[&str] = &[
    "ALGORITHM",
    "LOCK",
    "FORCE",
    "ENABLE KEYS",
    "DISABLE KEYS",
    "WITH VALIDATION",
    "WITHOUT VALIDATION",
    "DEFAULT",
    "CHARACTER",
    "CHAR",
    "CHARSET",
    "COLLATE",
    "ENGINE",
    "COMMENT",
    "AUTO_INCREMENT",
    "ROW_FORMAT",
    "KEY_BLOCK_SIZE",
    "MAX_ROWS",
    "MIN_ROWS",
    "AVG_ROW_LENGTH",
    "PACK_KEYS",
    "CHECKSUM",
    "DELAY_KEY_WRITE",
    "STATS_PERSISTENT",
    "STATS_AUTO_RECALC",
    "STATS_SAMPLE_PAGES",
    "COMPRESSION",
    "ENCRYPTION",
    "TABLESPACE",
    "REMOVE PARTITIONING",
    "UPGRADE PARTITIONING",
    "SECONDARY_LOAD",
    "SECONDARY_UNLOAD",
    "WITH SYSTEM VERSIONING",
];

impl Parser<'_> {
    pub(super) fn alter_table(&mut self, ignores_duplicates: bool) -> Parsed<Ddl> {
        self.take("IF EXISTS");
        let table = self.subject_name()?;
        self.skip_lock_wait();
        let mut alteration = Alteration { ignores_duplicates, ..Alteration::default() };
        while self.peek().is_some() {
            if !self.take_symbol(',') && !self.take_symbol(';') {
                self.alter_action(&mut alteration)?;
            }
        }
        Ok(Ddl::AlterTable(table, Box::new(alteration)))
    }

    fn next_but_one(&self, test: impl Fn(&crate::lexer::Token) -> bool) -> bool {
        self.tokens.get(self.at + 1).is_some_and(test)
    }

    fn alter_action(&mut self, alteration: &mut Alteration) -> Parsed<()> {
        if self.sees_any(&["IMPORT", "DISCARD"]) {
            alteration.opaque = Some(None);
            self.at = self.tokens.len();
        } else if self.take("EXCHANGE PARTITION") {
            self.name()?;
            self.expect("WITH TABLE")?;
            alteration.exchange_with = Some(self.table_name()?);
        } else if self.take("CONVERT PARTITION") {
            self.name()?;
            self.expect("TO TABLE")?;
            alteration.opaque = Some(Some(self.table_name()?));
        } else if self.take("CONVERT TABLE") {
            alteration.opaque = Some(Some(self.table_name()?));
            self.partitioning()?;
        } else if self.sees_any(&["PARTITION BY", "ORDER BY"]) || self.next_but_one(|token| token.is("PARTITION")) {
            self.partitioning()?;
        } else if self.take("CONVERT TO") {
            while self.charset_option(&mut alteration.convert_to)? {}
            self.state_default_collation(&mut alteration.convert_to);
        } else if self.take_any(&["ADD SYSTEM VERSIONING", "DROP SYSTEM VERSIONING"]).is_some() {
            alteration.options.system_versioned = true;
        } else if self.take("ADD") {
            self.add(&mut alteration.actions)?;
        } else if self.take("DROP") {
            alteration.actions.extend(self.drop()?);
        } else if let Some(verb) = self.take_any(&["CHANGE", "MODIFY"]) {
            self.take("COLUMN");
            let conditional = self.take("IF EXISTS");
            let old = self.column_name()?;
            let name = if verb == "CHANGE" { self.column_name()? } else { old.clone() };
            let (definition, placement) = (self.column_definition(name)?, self.placement()?);
            alteration.actions.push(AlterAction::Column { replaces: Some(old), definition, placement, conditional });
        } else if self.take("RENAME") {
            self.rename(alteration)?;
        } else if self.take("ALTER") {
            self.skip_item();
        } else if self.sees_any(LAYOUT_NEUTRAL) || self.next_but_one(|token| token.is_symbol('=')) {
            while !self.at_item_end() && !self.sees("PARTITION BY") {
                self.table_option(&mut alteration.options)?;
            }
            if !self.next_but_one(|token| token.is("COLLATE")) {
                self.state_default_collation(&mut alteration.options.charset);
            }
        } else {
            return Err(self.unexpected("a known ALTER TABLE action"));
        }
        Ok(())
    }

    /// MariaDB lets a column's name be qualified.
    fn column_name(&mut self) -> Parsed<String> {
        let mut name = self.name()?;
        while self.take_symbol('.') {
            name = self.name()?;
        }
        Ok(name)
    }

    fn placement(&mut self) -> Parsed<Option<Placement>> {
        Ok(match self.take_any(&["FIRST", "AFTER"]) {
            Some("FIRST") => Some(Placement::First),
            Some(_) => Some(Placement::After(self.name()?)),
            None => None,
        })
    }

    fn add(&mut self, actions: &mut Vec<AlterAction>) -> Parsed<()> {
        self.take("COLUMN");
        let conditional = self.take("IF NOT EXISTS");
        let elements = if self.take_symbol('(') {
            let elements = self.separated(Self::element)?;
            self.expect_symbol(')')?;
            elements
        } else {
            vec![self.element()?]
        };
        let mut placement = self.placement()?;
        actions.extend(elements.into_iter().filter_map(|element| element.into_action(placement.take(), conditional)));
        Ok(())
    }

    fn drop(&mut self) -> Parsed<Option<AlterAction>> {
        let kinds = ["PRIMARY KEY", "INDEX", "KEY", "FOREIGN KEY", "CONSTRAINT", "CHECK", "PERIOD FOR", "PERIOD IF"];
        let kind = self.take_any(&kinds);
        self.take("COLUMN");
        self.take("IF EXISTS");
        let action = match kind {
            Some("PRIMARY KEY") => Some(AlterAction::DropKey("PRIMARY".into())),
            Some("INDEX" | "KEY") => Some(AlterAction::DropKey(self.name()?)),
            Some("FOREIGN KEY") => Some(AlterAction::DropForeignKey(self.name()?)),
            Some("CONSTRAINT") => Some(AlterAction::DropConstraint(self.name()?)),
            Some(_) => None,
            None => Some(AlterAction::DropColumn(self.column_name()?)),
        };
        self.skip_item();
        Ok(action)
    }

    fn rename(&mut self, alteration: &mut Alteration) -> Parsed<()> {
        let Some(kind) = self.take_any(&["COLUMN", "INDEX", "KEY"]) else {
            self.take_any(&["TO", "AS"]);
            self.take_symbol('=');
            alteration.rename_to = Some(self.table_name()?);
            return Ok(());
        };
        self.take("IF EXISTS");
        let from = self.name()?;
        self.expect("TO")?;
        let to = self.name()?;
        alteration.actions.push(match kind {
            "COLUMN" => AlterAction::RenameColumn { from, to },
            _ => AlterAction::RenameKey { from, to },
        });
        Ok(())
    }
}

impl Element {
    pub(crate) fn into_action(self, placement: Option<Placement>, conditional: bool) -> Option<AlterAction> {
        match self {
            Self::Column(definition) => {
                Some(AlterAction::Column { replaces: None, definition, placement, conditional })
            }
            Self::Key(key) => Some(AlterAction::AddKey(key)),
            Self::ForeignKey(key) => Some(AlterAction::AddForeignKey(key)),
            Self::Other => None,
        }
    }
}
