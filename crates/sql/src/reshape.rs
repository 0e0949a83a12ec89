//! Rewrites a table's DDL for the names, columns and character set that a task gives it.
//!
//! It edits the text in place, so that comments and unknown clauses reach [`crate::adapt`] as the source wrote them.

mod element;
mod mentions;
#[cfg(test)]
mod tests;
mod text;

use std::ops::Range;

use penstock_core::{Charset, Column, SessionSettings, TableName, same_identifier};

pub use self::mentions::{mentioned_table, with_databases};
use self::text::Text;
use crate::adapt::Refusal;
use crate::lexer::Dialect;
use crate::{charset_clause, quote, quote_table};

type Outcome<T> = Result<T, Refusal>;

/// What becomes of one table. Its columns and keys are given by the source's names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reshaping {
    pub source: TableName,
    pub name: TableName,
    /// Those that get another name, or with `None` are left out.
    pub columns: Vec<(String, Option<String>)>,
    pub added: Vec<Column>,
    /// Indexes and foreign keys.
    pub keys_left_out: Vec<String>,
    /// The table's default, and what each column of text is then to have.
    pub charsets: Option<(Charset, Vec<(String, Charset)>)>,
    pub lacks_foreign_keys: bool,
    /// In a merged table: the added column that ends every unique key.
    pub source_column: Option<String>,
}

impl Reshaping {
    /// `None` if it is left out.
    pub fn column<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        self.columns.iter().find(|(old, _)| same_identifier(old, name)).map_or(Some(name), |(_, new)| new.as_deref())
    }

    /// The server names constraints after their table, and they must be unique in the database.
    pub fn constraint(&self, name: &str) -> String {
        let is_generated = |rest: &&str| {
            let number = rest.strip_prefix("_ibfk_").or(rest.strip_prefix("_chk_"));
            number.is_some_and(|it| it.parse::<u32>().is_ok())
        };
        let rest = name.strip_prefix(&self.source.table).filter(is_generated);
        rest.map_or(name.into(), |rest| format!("{}{rest}", self.name.table))
    }
}

/// Which side of a statement a table is asked about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}

pub type Lookup<'a> = dyn Fn(&TableName, Side) -> Reshaping + 'a;

/// Every table in it must be written as [`quote_table`] does. The result is empty if nothing of it is left.
pub fn statement(sql: &str, settings: &SessionSettings, lookup: &Lookup<'_>) -> Result<String, Refusal> {
    let text = Text::read(sql, dialect(settings))?;
    let tables: Vec<_> = (0..text.len()).filter_map(|at| Some((at, text.table(at)?))).collect();
    let Some((subject_at, subject)) = tables.first().cloned() else { return Ok(sql.into()) };
    let (before, after) = (lookup(&subject, Side::Before), lookup(&subject, Side::After));
    let mut job = Job { text, before, after, lookup };
    for (at, table) in &tables {
        job.text.replace(*at..at + 3, quote_table(&lookup(table, Side::After).name));
    }
    job.rename_constraints();

    let (head, body, end) = (0..subject_at, subject_at + 3, job.text.len());
    let has = |word: &str| job.text.find(head.clone(), &[word]).is_some();
    if job.text.is(0, "ALTER") {
        job.alter(body)
    } else if job.text.is(0, "DROP INDEX") {
        let is_left_out = job.text.name(subject_at - 2).is_some_and(|name| job.is_left_out(name));
        Ok(if is_left_out { String::new() } else { job.text.whole() })
    } else if has("INDEX") {
        Ok(if job.key(body..end, false) { job.text.whole() } else { String::new() })
    } else if has("CREATE") && job.text.is_symbol(body, '(') && !job.text.is(body + 1, "LIKE") {
        job.create(body)
    } else {
        Ok(job.text.whole())
    }
}

/// Whether it creates a table, rather than altering one.
pub fn creates_table(sql: &str, settings: &SessionSettings) -> bool {
    Text::read(sql, dialect(settings)).is_ok_and(|text| text.is_any(0, &["CREATE TABLE", "CREATE OR REPLACE TABLE"]))
}

/// Whether rows go with a partition.
pub fn removes_rows(sql: &str, settings: &SessionSettings) -> bool {
    crate::adapt::removed_rows(sql, dialect(settings)) != crate::adapt::Removal::Nothing
}

/// Each column of a CREATE TABLE by name, as a clause that adds it to a table whose other writers do not know it.
pub fn optional_columns(create: &str) -> Result<Vec<(String, String)>, Refusal> {
    let mut text = Text::read(create, dialect(&SessionSettings::default()))?;
    let Some(open) = text.find_group(0..text.len()) else { return Ok(Vec::new()) };
    let mut columns = Vec::new();
    for item in text.items(text.inside(open)) {
        if let Some(name) = text.quoted_name(item.start).map(String::from) {
            if let Some(at) = text.find(item.clone(), &["NOT NULL"]) {
                text.replace(at..at + 1, String::new());
            }
            columns.push((name, text.between(item).trim().into()));
        }
    }
    Ok(columns)
}

/// Every version comment is read as code, because the destination may run it.
fn dialect(settings: &SessionSettings) -> Dialect {
    let has_mode = |mode: &str| settings.sql_mode.split(',').any(|it| it == mode);
    Dialect {
        mariadb: settings.mariadb == Some(true),
        version: u32::MAX,
        ansi_quotes: has_mode("ANSI_QUOTES"),
        no_backslash_escapes: has_mode("NO_BACKSLASH_ESCAPES"),
        ..Dialect::default()
    }
}

/// One statement's rewriting. Ranges are of tokens.
struct Job<'a> {
    text: Text<'a>,
    before: Reshaping,
    after: Reshaping,
    lookup: &'a Lookup<'a>,
}

impl Job<'_> {
    fn is_left_out(&self, key: &str) -> bool {
        self.before.keys_left_out.iter().any(|it| same_identifier(it, key))
    }

    fn rename_constraints(&mut self) {
        for at in 0..self.text.len() {
            let renamed = self.text.name(at).map(|old| (old, self.after.constraint(old)));
            if let Some((_, new)) = renamed.filter(|(old, new)| old != new) {
                self.text.replace(at..at + 1, quote(&new));
            }
        }
    }

    fn create(&mut self, open: usize) -> Outcome<String> {
        let inside = self.text.inside(open);
        let mut elements = self.elements(inside.clone())?;
        elements.extend(self.after.added.iter().map(|column| format!("\n  {}", element::added_column(column))));
        // It lets one source's rows be removed without locking the others'.
        elements.extend(self.after.source_column.iter().map(|name| format!("\n  KEY {0} ({0})", quote(name))));
        let options = inside.end + 1..self.text.len();
        self.partitioning(options.clone())?;
        let mut default = String::new();
        if let Some((charset, _)) = &self.after.charsets {
            default = format!(" {}", charset_clause(charset).replace('`', ""));
            self.text.remove_charsets(options.clone());
        }
        let (head, tail) = (self.text.between(0..open), self.text.between(options));
        Ok(format!("{head}({}\n){default}{tail}", elements.join(",")))
    }

    /// The text of those that are kept.
    fn elements(&mut self, list: Range<usize>) -> Outcome<Vec<String>> {
        let mut kept = Vec::new();
        for item in self.text.items(list) {
            if self.element(item.clone())? {
                kept.push(self.text.between(item).trim_end_matches(' ').into());
            }
        }
        // The line break before the closing parenthesis goes, unless it ends a comment.
        if let Some(last) = kept.last_mut().filter(|last: &&mut String| !last.contains(['#', '-'])) {
            last.truncate(last.trim_end().len());
        }
        Ok(kept)
    }

    /// Returns whether there is any.
    fn partitioning(&mut self, range: Range<usize>) -> Outcome<bool> {
        let mut found = false;
        for phrase in ["PARTITION BY", "SUBPARTITION BY"] {
            let Some(start) = self.text.find(range.clone(), &[phrase]) else { continue };
            found = true;
            let open = self.text.find_group(start..range.end).filter(|&at| !self.text.is_any(at + 1, &["PARTITION"]));
            if let Some(lost) = open.and_then(|open| self.expression(open..self.text.after(open))) {
                return Err(Refusal::Unsupported(format!("it is partitioned by column {lost}, which is left out")));
            }
        }
        Ok(found)
    }

    fn alter(&mut self, body: usize) -> Outcome<String> {
        let body = self.text.past(body, &["NOWAIT"]) + if self.text.is(body, "WAIT") { 2 } else { 0 };
        let (mut kept, mut has_lost, mut has_work) = (Vec::new(), false, false);
        for item in self.text.items(body..self.text.len()) {
            let partitions = self.partitioning(item.clone())?;
            let end = self.text.find(item.clone(), &["PARTITION BY"]).unwrap_or(item.end);
            if self.action(item.start..end)? {
                has_work |= !self.text.is_any(item.start, &["ALGORITHM", "LOCK"]);
                kept.push(self.text.between(item));
            } else if partitions {
                return Err(Refusal::NeedsCopy("new partitions, beside a change to what is left out".into()));
            } else {
                has_lost = true;
            }
        }
        if has_lost && !has_work {
            return Ok(String::new());
        }
        Ok(format!("{} {}", self.text.between(0..body).trim_end_matches(' '), kept.join(",").trim_start()))
    }

    /// Returns whether it is kept.
    fn action(&mut self, Range { start, end }: Range<usize>) -> Outcome<bool> {
        let text = &self.text;
        let column = text.past(text.past(start + 1, &["COLUMN"]), &["IF EXISTS", "IF NOT EXISTS"]);
        let kinds = ["INDEX", "KEY", "FOREIGN KEY", "CONSTRAINT", "CHECK"];
        let key = text.past(text.past(start + 1, &kinds), &["IF EXISTS"]);
        if text.is_any(start + 1, &["PARTITION", "PRIMARY KEY"]) && !text.is(start, "ADD PRIMARY") {
            Ok(true)
        } else if text.is(start, "ADD") && text.is_symbol(column, '(') {
            let inside = text.inside(column);
            let elements = self.elements(inside.clone())?;
            self.text.replace(inside.start - 1..inside.end + 1, format!("({})", elements.join(",")));
            Ok(!elements.is_empty())
        } else if text.is(start, "ADD") {
            self.element(column..end)
        } else if text.is_any(start, &["DROP", "ALTER", "RENAME"]) && text.is_any(start + 1, &kinds) {
            Ok(!text.name(key).is_some_and(|name| self.is_left_out(name)))
        } else if text.is_any(start, &["DROP", "ALTER"]) {
            let is_kept = self.rename_column(column, Side::Before);
            if is_kept && self.text.is(start, "ALTER") { self.attributes(column, column + 1..end) } else { Ok(is_kept) }
        } else if text.is(start, "MODIFY") {
            self.column(column..end)
        } else if text.is_any(start, &["CHANGE", "RENAME COLUMN"]) {
            let is_kept = match text.is(start, "CHANGE") {
                true => self.column(column + 1..end)?,
                false => self.rename_column(column + 2, Side::After),
            };
            if self.rename_column(column, Side::Before) != is_kept {
                return Err(Refusal::NeedsCopy("a column that is renamed into or out of the selection".into()));
            }
            Ok(is_kept)
        } else if text.is(start, "ORDER BY") && !self.after.columns.is_empty() {
            Err(Refusal::NeedsCopy("a new order, in a table whose columns the task changes".into()))
        } else if text.is(start, "CONVERT TO") && self.after.charsets.is_some() {
            Err(Refusal::NeedsCopy("a conversion, in a table whose character set the task chooses".into()))
        } else {
            let sets_default = text.is_any(text.past(start, &["DEFAULT"]), &["CHARACTER", "CHARSET", "COLLATE"]);
            Ok(!(sets_default && self.after.charsets.is_some()))
        }
    }
}
