//! Tells the kinds of statement apart.

use penstock_core::TableName;

use super::{Parsed, Parser};
use crate::ast::{AlterAction, Alteration, CreateMode, Ddl, KeyDefinition, TransactionControl};
use crate::lexer::{Dialect, Lexer};

const DML: &[&str] = &["INSERT", "UPDATE", "DELETE", "REPLACE", "LOAD", "SELECT", "WITH", "CALL", "DO"];
const IRRELEVANT: &[&str] = &[
    "GRANT",
    "REVOKE",
    "FLUSH",
    "ANALYZE",
    "OPTIMIZE",
    "REPAIR",
    "INSTALL",
    "UNINSTALL",
    "RENAME USER",
    "SET PASSWORD",
    "SET DEFAULT ROLE",
];
const IRRELEVANT_OBJECTS: &[&str] = &[
    "TEMPORARY",
    "USER",
    "ROLE",
    "SERVER",
    "TABLESPACE",
    "UNDO",
    "LOGFILE",
    "INSTANCE",
    "RESOURCE",
    "SPATIAL REFERENCE",
];
const OTHER_OBJECTS: &[&str] =
    &["VIEW", "TRIGGER", "PROCEDURE", "FUNCTION", "EVENT", "SEQUENCE", "PACKAGE BODY", "PACKAGE", "LIBRARY"];

/// Recognizes the statements that the server itself writes around transactions.
pub fn transaction_control(text: &str, dialect: Dialect) -> Option<TransactionControl> {
    use TransactionControl::{Begin, Commit, NoEffect, Rollback, RollbackTo, Savepoint, XaCommit, XaRollback};
    let tokens: Vec<_> = Lexer::new(text, dialect).take(5).map_while(Result::ok).collect();
    let starts = |phrase: &str| phrase.split(' ').enumerate().all(|(at, it)| tokens.get(at).is_some_and(|t| t.is(it)));
    let last_name = || tokens.last().and_then(|token| token.name()).unwrap_or_default().to_lowercase();
    let xid = || text[tokens[1].span.end..].trim().to_lowercase();
    Some(match () {
        () if starts("BEGIN") || starts("XA START") => Begin,
        () if starts("COMMIT") => Commit,
        () if starts("ROLLBACK TO") => RollbackTo(last_name()),
        () if starts("ROLLBACK") => Rollback,
        () if starts("SAVEPOINT") => Savepoint(last_name()),
        () if starts("XA COMMIT") => XaCommit(xid()),
        () if starts("XA ROLLBACK") => XaRollback(xid()),
        () if starts("XA END") || starts("RELEASE SAVEPOINT") => NoEffect,
        () => return None,
    })
}

impl Parser<'_> {
    pub fn statement(&mut self) -> Parsed<Ddl> {
        let start = self.here();
        if self.take("SET STATEMENT") {
            while self.peek().is_some() && !self.take("FOR") {
                self.skip();
            }
            // The log's own record of the session already holds the settings that matter.
            self.remove_since(start);
        }
        if self.peek().is_none() || self.sees_any(IRRELEVANT) {
            return Ok(Ddl::Irrelevant);
        }
        if self.sees_any(DML) {
            return Ok(Ddl::Dml(self.dml_target()));
        }
        if self.take("TRUNCATE") {
            self.take("TABLE");
            return self.subject_name().map(Ddl::Truncate);
        }
        if self.take("RENAME") {
            return self.rename_tables();
        }
        let verb = self.take_any(&["CREATE", "ALTER", "DROP"]).ok_or_else(|| self.unexpected("a known statement"))?;
        let mode = if self.take("OR REPLACE") { CreateMode::OrReplace } else { CreateMode::Plain };
        self.take_any(&["ONLINE", "OFFLINE"]);
        let ignores_duplicates = self.take("IGNORE");
        self.take_any(&["ONLINE", "OFFLINE"]);
        if verb == "CREATE" && self.take("TEMPORARY TABLE") {
            self.take("IF NOT EXISTS");
            self.table_name().map(Ddl::CreateTemporary)
        } else if self.sees_any(IRRELEVANT_OBJECTS) {
            Ok(Ddl::Irrelevant)
        } else if self.take_any(&["TABLE", "TABLES"]).is_some() {
            match verb {
                "CREATE" => self.create_table(mode).map(|create| Ddl::CreateTable(Box::new(create))),
                "ALTER" => self.alter_table(ignores_duplicates),
                _ => self.drop_tables(),
            }
        } else if self.take_any(&["DATABASE", "SCHEMA"]).is_some() {
            self.database_statement(verb, mode)
        } else if self.sees_any(&["INDEX", "UNIQUE", "FULLTEXT", "SPATIAL", "VECTOR"]) {
            if verb == "DROP" { self.drop_index() } else { self.create_index(mode) }
        } else {
            self.other_object(verb)
        }
    }

    fn dml_target(&mut self) -> Option<TableName> {
        let verb = self.take_any(&["INSERT", "REPLACE", "UPDATE", "DELETE"])?;
        while self.take_any(&["LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "QUICK", "IGNORE", "INTO"]).is_some() {}
        if verb == "DELETE" {
            self.expect("FROM").ok()?;
        }
        let table = self.table_name().ok()?;
        let is_alone = self.peek().is_none() || self.sees_any(&["SET", "WHERE", "ORDER", "LIMIT"]);
        (is_alone || matches!(verb, "INSERT" | "REPLACE")).then_some(table)
    }

    pub(super) fn skip_lock_wait(&mut self) {
        if self.take("WAIT") {
            self.advance();
        }
        self.take("NOWAIT");
    }

    fn rename_tables(&mut self) -> Parsed<Ddl> {
        self.take_any(&["TABLE", "TABLES"]).ok_or_else(|| self.unexpected("TABLE"))?;
        self.take("IF EXISTS");
        let pair = |parser: &mut Self| {
            let from = parser.table_name()?;
            parser.skip_lock_wait();
            parser.expect("TO")?;
            Ok((from, parser.table_name()?))
        };
        self.separated(pair).map(Ddl::RenameTables)
    }

    fn drop_tables(&mut self) -> Parsed<Ddl> {
        self.take("IF EXISTS");
        self.separated(Self::table_name).map(Ddl::DropTables)
    }

    fn database_statement(&mut self, verb: &str, mode: CreateMode) -> Parsed<Ddl> {
        let mode = if self.take("IF NOT EXISTS") { CreateMode::IfNotExists } else { mode };
        self.take("IF EXISTS");
        let unnamed = verb == "ALTER"
            && self.sees_any(&["DEFAULT", "CHARACTER", "CHARSET", "COLLATE", "ENCRYPTION", "READ ONLY", "COMMENT"]);
        let name = if unnamed { self.database.into() } else { self.name()? };
        let name = self.dialect.object_name(&name);
        let charset = self.options_to_the_end()?.charset;
        Ok(match verb {
            "CREATE" => Ddl::CreateDatabase { name, mode, charset },
            "ALTER" => Ddl::AlterDatabase { name, charset },
            _ => Ddl::DropDatabase(name),
        })
    }

    fn create_index(&mut self, mode: CreateMode) -> Parsed<Ddl> {
        let kind = self.key_kind().ok_or_else(|| self.unexpected("INDEX"))?;
        let if_not_exists = self.take("IF NOT EXISTS");
        let name = self.name()?;
        self.skip_index_type();
        self.expect("ON")?;
        let table = self.subject_name()?;
        let key = penstock_core::Key { name: name.clone(), kind, parts: self.key_parts()? };
        let replaced = (mode == CreateMode::OrReplace).then_some(AlterAction::DropKey(name));
        let actions = replaced.into_iter().chain([AlterAction::AddKey(KeyDefinition { key, if_not_exists })]).collect();
        Ok(Ddl::AlterTable(table, Box::new(Alteration { actions, ..Alteration::default() })))
    }

    fn drop_index(&mut self) -> Parsed<Ddl> {
        self.expect("INDEX")?;
        self.take("IF EXISTS");
        let actions = vec![AlterAction::DropKey(self.name()?)];
        self.expect("ON")?;
        Ok(Ddl::AlterTable(self.subject_name()?, Box::new(Alteration { actions, ..Alteration::default() })))
    }

    /// The kind of object follows clauses such as ALGORITHM and DEFINER.
    fn other_object(&mut self, verb: &str) -> Parsed<Ddl> {
        let unknown = self.unexpected("a known kind of object");
        while self.peek().is_some() {
            if let Some(kind) = self.take_any(OTHER_OBJECTS) {
                self.take_any(&["IF NOT EXISTS", "IF EXISTS"]);
                let name: TableName = self.table_name()?;
                return Ok(Ddl::OtherObject { action: format!("{verb} {kind}"), name });
            }
            self.skip();
        }
        Err(unknown)
    }
}
