//! Columns, keys and checks. Each method returns whether its element is kept.

use std::ops::Range;

use penstock_core::{Charset, Column, same_identifier};

use super::{Job, Outcome, Side};
use crate::adapt::Refusal;
use crate::quote;

const KEYS: &[&str] = &["PRIMARY", "UNIQUE", "FULLTEXT", "SPATIAL", "VECTOR KEY", "VECTOR INDEX", "KEY", "INDEX"];
const TEXT_TYPES: &[&str] = &["CHAR", "VARCHAR", "TINYTEXT", "TEXT", "MEDIUMTEXT", "LONGTEXT", "ENUM", "SET"];
/// The name that follows these is not a column's.
const NAMING_WORDS: &[&str] = &["AS", "COLLATE", "USING", "CHARSET", "SET", "CONSTRAINT"];

fn charset_attributes(charset: &Charset) -> String {
    let collation = charset.collation.as_ref().map(|name| format!(" COLLATE {name}"));
    format!(" CHARACTER SET {}{}", charset.name, collation.unwrap_or_default())
}

pub(super) fn added_column(column: &Column) -> String {
    let charset = column.charset.as_ref().map(charset_attributes).unwrap_or_default();
    format!("{} {}{charset} {}NULL", quote(&column.name), column.declared, if column.nullable { "" } else { "NOT " })
}

impl Job<'_> {
    pub(super) fn element(&mut self, Range { start, end }: Range<usize>) -> Outcome<bool> {
        let mut at = start;
        if self.text.is(at, "CONSTRAINT") {
            at = self.text.past(at + 1, &["IF NOT EXISTS"]);
            at += usize::from(!self.text.is_any(at, &["PRIMARY", "UNIQUE", "FOREIGN", "CHECK"]));
        }
        if self.text.is(at, "FOREIGN KEY") {
            Ok(!self.after.lacks_foreign_keys && self.key(at..end, false) && self.references(at..end))
        } else if self.text.is_any(at, KEYS) {
            Ok(self.key(at..end, self.text.is_any(at, &["PRIMARY", "UNIQUE"])))
        } else if self.text.is_any(at, &["CHECK", "PERIOD FOR", "PERIOD IF"]) {
            let open = self.text.find_group(at..end).unwrap_or(end);
            Ok(self.expression(open..self.text.after(open).min(end)).is_none())
        } else {
            self.column(start..end)
        }
    }

    /// Its parts are the first group in the range.
    pub(super) fn key(&mut self, range: Range<usize>, is_unique: bool) -> bool {
        let Some(parts) = self.text.find_group(range).map(|open| self.text.inside(open)) else { return true };
        if let Some(name) = self.after.source_column.as_ref().filter(|_| is_unique) {
            self.text.replace(parts.end..parts.end, format!(",{}", quote(name)));
        }
        self.text.items(parts).into_iter().all(|part| match self.text.is_symbol(part.start, '(') {
            true => self.expression(part).is_none(),
            false => self.rename_column(part.start, Side::After),
        })
    }

    fn references(&mut self, range: Range<usize>) -> bool {
        let Some(at) = self.text.find(range, &["REFERENCES"]) else { return true };
        let Some(parent) = self.text.table(at + 1).map(|name| (self.lookup)(&name, Side::After)) else { return true };
        let columns = if self.text.is_symbol(at + 4, '(') { self.text.inside(at + 4) } else { 0..0 };
        for at in columns {
            let Some(old) = self.text.name(at) else { continue };
            let Some(new) = parent.column(old).map(quote) else { return false };
            self.text.replace(at..at + 1, new);
        }
        parent.source_column.is_none()
    }

    pub(super) fn rename_column(&mut self, at: usize, side: Side) -> bool {
        let table = if side == Side::Before { &self.before } else { &self.after };
        let Some(old) = self.text.name(at) else { return true };
        let Some(new) = table.column(old) else { return false };
        if new != old {
            self.text.replace(at..at + 1, quote(new));
        }
        true
    }

    /// Renames its columns. Returns the first that is left out.
    pub(super) fn expression(&mut self, range: Range<usize>) -> Option<String> {
        for at in range {
            let text = &self.text;
            let is_call = text.is_symbol(at + 1, '(') && text.quoted_name(at).is_none();
            let is_qualified = text.is_symbol(at - 1, '.') || text.is_symbol(at + 1, '.');
            if !(is_call || is_qualified || text.is_any(at - 1, NAMING_WORDS) || self.rename_column(at, Side::After)) {
                return self.text.name(at).map(String::from);
            }
        }
        None
    }

    pub(super) fn column(&mut self, Range { start, mut end }: Range<usize>) -> Outcome<bool> {
        if !self.rename_column(start, Side::After) {
            return Ok(false);
        }
        if end > start + 3 && self.text.is(end - 2, "AFTER") {
            end -= 2;
            // Rows are written by their columns' names, so the order does not matter.
            if !self.rename_column(end + 1, Side::After) {
                self.text.replace(end..end + 2, String::new());
            }
        }
        if let Some(at) = self.text.find(start + 1..end, &["REFERENCES"]) {
            if self.after.lacks_foreign_keys || !self.references(at..end) {
                return Err(Refusal::NeedsCopy("a foreign key to what the task leaves out".into()));
            }
            end = at;
        }
        let attributes = if self.text.is_symbol(start + 2, '(') { self.text.after(start + 2) } else { start + 2 };
        self.attributes(start, attributes..end)?;
        self.state_charset(start, attributes..end).map(|()| true)
    }

    /// Defaults, checks and generated values can name other columns.
    pub(super) fn attributes(&mut self, column: usize, range: Range<usize>) -> Outcome<bool> {
        for at in self.text.outside(range) {
            let may_name = self.text.is_symbol(at, '(') || self.text.quoted_name(at).is_some();
            if may_name && let Some(lost) = self.expression(at..self.text.after(at)) {
                let name = self.text.name(column).unwrap_or_default();
                return Err(Refusal::Unsupported(format!("column {name} depends on {lost}, which is left out")));
            }
        }
        Ok(true)
    }

    fn state_charset(&mut self, column: usize, attributes: Range<usize>) -> Outcome<()> {
        let name = self.text.name(column).unwrap_or_default();
        let mut charsets = self.after.charsets.iter().flat_map(|(_, columns)| columns);
        let Some((_, charset)) = charsets.find(|(it, _)| same_identifier(it, name)) else { return Ok(()) };
        if self.text.is(column + 1, "JSON") {
            return Ok(());
        }
        let has_synonym = self.text.is_any(attributes.start, &["VARYING", "BINARY", "ASCII", "UNICODE"]);
        if has_synonym || !self.text.is_any(column + 1, TEXT_TYPES) {
            return Err(Refusal::NeedsCopy(format!("the spelling of column {name}'s type")));
        }
        self.text.remove_charsets(attributes.clone());
        self.text.replace(attributes.start..attributes.start, charset_attributes(charset));
        Ok(())
    }
}
