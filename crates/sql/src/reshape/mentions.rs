//! The names in a view, a routine or a trigger. Without its grammar, only databases can safely be renamed.

use penstock_core::{SessionSettings, same_identifier};

use super::dialect;
use super::text::Text;
use crate::quote;

fn read<'a>(sql: &'a str, sql_mode: &str) -> Option<Text<'a>> {
    Text::read(sql, dialect(&SessionSettings { sql_mode: sql_mode.into(), ..SessionSettings::default() })).ok()
}

/// `rename` is asked about every name that starts a qualified one, with the name that follows it.
pub fn with_databases(sql: &str, sql_mode: &str, rename: &dyn Fn(&str, &str) -> Option<String>) -> String {
    let Some(mut text) = read(sql, sql_mode) else { return sql.into() };
    for at in 0..text.len() {
        let is_first = text.is_symbol(at + 1, '.') && !(at > 0 && text.is_symbol(at - 1, '.'));
        let names = text.name(at).zip(text.name(at + 2)).filter(|_| is_first);
        if let Some(new) = names.and_then(|(first, second)| rename(first, second)) {
            text.replace(at..at + 1, quote(&new));
        }
    }
    text.whole()
}

/// The first of the tables whose name stands anywhere in the text.
pub fn mentioned_table<'t>(sql: &str, sql_mode: &str, tables: &[&'t str]) -> Option<&'t str> {
    let text = read(sql, sql_mode).filter(|_| !tables.is_empty())?;
    (0..text.len())
        .filter_map(|at| text.name(at))
        .find_map(|name| tables.iter().copied().find(|table| same_identifier(table, name)))
}
