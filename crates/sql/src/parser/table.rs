//! CREATE TABLE, and the keys and options that ALTER TABLE shares with it.

use penstock_core::{Charset, ForeignKey, Key, KeyKind, KeyPart, ReferentialAction};

use super::{Parsed, Parser};
use crate::ast::{CreateMode, CreateTable, Element, KeyDefinition, TableOptions};

const CONSTRAINT_KINDS: &[&str] = &["PRIMARY", "UNIQUE", "FOREIGN", "CHECK"];
/// They tie a table to the source's disks or to an engine that the destination's table will not have.
const SOURCE_ONLY_OPTIONS: &[&str] =
    &["DATA DIRECTORY", "INDEX DIRECTORY", "TABLESPACE", "PAGE_CHECKSUM", "TRANSACTIONAL"];

impl Parser<'_> {
    pub(super) fn create_table(&mut self, mode: CreateMode) -> Parsed<CreateTable> {
        let mode = if self.take("IF NOT EXISTS") { CreateMode::IfNotExists } else { mode };
        let name = self.subject_name()?;
        let (mut like, mut elements) = (None, Vec::new());
        let parenthesized = self.take_symbol('(');
        if self.take("LIKE") {
            like = Some(self.table_name()?);
        } else if parenthesized && !self.sees_any(&["SELECT", "WITH"]) {
            elements = self.separated(|parser| {
                let start = parser.since(0).end;
                Ok((parser.element()?, start..parser.here()))
            })?;
            self.expect_symbol(')')?;
        }
        let as_select = self.tokens[self.at..].iter().any(|token| token.is("SELECT"));
        let as_select = as_select || (like.is_none() && elements.is_empty());
        let options = if as_select { TableOptions::default() } else { self.options_to_the_end()? };
        Ok(CreateTable { name, mode, like, elements, options, as_select })
    }

    pub(super) fn element(&mut self) -> Parsed<Element> {
        let mut constraint = String::new();
        if self.take("CONSTRAINT") {
            self.take("IF NOT EXISTS");
            if !self.sees_any(CONSTRAINT_KINDS) {
                constraint = self.name()?;
            }
        }
        let element = if self.take("FOREIGN KEY") {
            self.take("IF NOT EXISTS");
            let index_name = if self.sees_symbol('(') { String::new() } else { self.name()? };
            let name = if constraint.is_empty() && self.dialect.mariadb { index_name } else { constraint };
            let columns = self.name_list()?;
            self.expect("REFERENCES")?;
            Element::ForeignKey(self.references(name, columns)?)
        } else if let Some(kind) = self.key_kind() {
            let if_not_exists = self.take("IF NOT EXISTS");
            let named = !self.sees_symbol('(') && !self.sees("USING");
            let name = if named { self.name()? } else { constraint };
            self.skip_index_type();
            Element::Key(KeyDefinition { key: Key { name, kind, parts: self.key_parts()? }, if_not_exists })
        } else if self.sees_any(&["CHECK", "PERIOD FOR", "PERIOD IF"]) {
            Element::Other
        } else {
            let name = self.name()?;
            return self.column_definition(name).map(Element::Column);
        };
        self.skip_item();
        Ok(element)
    }

    pub(super) fn key_kind(&mut self) -> Option<KeyKind> {
        let phrases = ["PRIMARY KEY", "UNIQUE", "FULLTEXT", "SPATIAL", "VECTOR KEY", "VECTOR INDEX", "KEY", "INDEX"];
        let kind = match self.take_any(&phrases)? {
            "PRIMARY KEY" => KeyKind::Primary,
            "UNIQUE" => KeyKind::Unique,
            "FULLTEXT" => KeyKind::Fulltext,
            "KEY" | "INDEX" => KeyKind::Plain,
            _ => KeyKind::Spatial,
        };
        self.take_any(&["KEY", "INDEX"]);
        Some(kind)
    }

    pub(super) fn skip_index_type(&mut self) {
        if self.take_any(&["USING", "TYPE"]).is_some() {
            self.advance();
        }
    }

    pub(super) fn key_parts(&mut self) -> Parsed<Vec<KeyPart>> {
        self.expect_symbol('(')?;
        let parts = self.separated(|parser| {
            let column = if parser.sees_symbol('(') { None } else { Some(parser.name()?) };
            let prefix = parser.sees_symbol('(');
            if prefix {
                parser.skip();
            }
            let descending = parser.take("DESC");
            parser.skip_item();
            Ok(KeyPart { prefix: prefix && column.is_some(), column, descending })
        })?;
        self.expect_symbol(')')?;
        Ok(parts)
    }

    /// What follows REFERENCES.
    pub(super) fn references(&mut self, name: String, columns: Vec<String>) -> Parsed<ForeignKey> {
        let database = self.subject.as_ref().map(|child| child.database.clone()).unwrap_or_default();
        let parent = self.table_name_in(&database)?;
        let parent_columns = if self.sees_symbol('(') { self.name_list()? } else { columns.clone() };
        let unstated = ReferentialAction::Unstated;
        let mut key = ForeignKey { name, columns, parent, parent_columns, on_delete: unstated, on_update: unstated };
        if self.take("MATCH") {
            self.advance();
        }
        while let Some(event) = self.take_any(&["ON DELETE", "ON UPDATE"]) {
            let action = match self.take_any(&["CASCADE", "SET NULL", "NO ACTION", "RESTRICT", "SET DEFAULT"]) {
                Some("CASCADE") => ReferentialAction::Cascade,
                Some("SET NULL") => ReferentialAction::SetNull,
                Some("NO ACTION") => ReferentialAction::NoAction,
                Some(_) => ReferentialAction::Restrict,
                None => return Err(self.unexpected("a referential action")),
            };
            *(if event == "ON DELETE" { &mut key.on_delete } else { &mut key.on_update }) = action;
        }
        Ok(key)
    }

    /// Takes `CHARACTER SET x` or `COLLATE y`, if one is next.
    pub(super) fn charset_option(&mut self, charset: &mut Option<Charset>) -> Parsed<bool> {
        let Some(phrase) = self.take_any(&["CHARACTER SET", "CHAR SET", "CHARSET", "COLLATE"]) else {
            return Ok(false);
        };
        let value = Charset::canonical(&self.option_value()?.to_lowercase());
        let charset = charset.get_or_insert_default();
        if phrase != "COLLATE" {
            charset.name = value;
            self.charset_end = Some(self.since(0).end);
        } else if value != "default" {
            // MariaDB's uca1400 collations can be named without a character set; the name then stays empty.
            if charset.name.is_empty() && !value.starts_with("uca") {
                charset.name = value.split('_').next().unwrap_or_default().into();
            }
            charset.collation = Some(value);
        }
        Ok(true)
    }

    /// To be called when all the attributes or options that could state a collation have been read.
    pub(super) fn state_default_collation(&mut self, charset: &mut Option<Charset>) {
        if let (Some(end), Some(Charset { name, collation: collation @ None })) = (self.charset_end.take(), charset)
            && let Some(default) =
                self.default_collations.and_then(|defaults| defaults.get(name)).filter(|_| name != "binary")
        {
            self.rewrites.push((end..end, format!(" COLLATE {default}")));
            *collation = Some(default.clone());
        }
    }

    /// Takes one option, or else one token.
    pub(super) fn table_option(&mut self, options: &mut TableOptions) -> Parsed<()> {
        let start = self.here();
        if self.charset_option(&mut options.charset)? {
        } else if self.take("ENGINE") {
            options.engine = Some(self.option_value()?.to_lowercase());
            self.rewrites.push((self.since(start), "ENGINE=InnoDB".into()));
        } else if self.take("AUTO_INCREMENT") {
            let counter = self.option_value()?.parse().ok();
            options.auto_increment = counter.map(|counter| (counter, self.since(start)));
        } else if self.take("WITH SYSTEM VERSIONING") {
            options.system_versioned = true;
        } else if self.take("ROW_FORMAT") {
            if matches!(self.option_value()?.to_lowercase().as_str(), "fixed" | "page") {
                self.rewrites.push((self.since(start), "ROW_FORMAT=DEFAULT".into()));
            }
        } else if self.take_any(SOURCE_ONLY_OPTIONS).is_some() {
            self.option_value()?;
            self.remove_since(start);
        } else if self.take("START TRANSACTION") {
            // MySQL adds it when it logs CREATE TABLE AS SELECT, and accepts it only from a replica's applier.
            self.remove_since(start);
        } else {
            self.advance();
        }
        Ok(())
    }

    pub(super) fn options_to_the_end(&mut self) -> Parsed<TableOptions> {
        let mut options = TableOptions::default();
        while self.peek().is_some() && !self.sees("PARTITION BY") {
            self.table_option(&mut options)?;
        }
        self.state_default_collation(&mut options.charset);
        self.partitioning()?;
        Ok(options)
    }

    /// Runs to the end of the statement. Of a partition's options, only those to rewrite matter.
    pub(super) fn partitioning(&mut self) -> Parsed<()> {
        while self.peek().is_some() {
            let assigns = |at: usize| self.tokens.get(self.at + at).is_some_and(|token| token.is_symbol('='));
            if (self.sees_any(&["ENGINE", "TABLESPACE"]) && assigns(1))
                || self.sees_any(&["DATA DIRECTORY", "INDEX DIRECTORY", "START TRANSACTION"])
            {
                self.table_option(&mut TableOptions::default())?;
            } else {
                self.advance();
            }
        }
        Ok(())
    }
}
