//! Reads a WHERE filter.
//!
//! The source evaluates a filter twice: over its table in the copy, and over literal rows in the stream. Only what is
//! sure to give the same answer both times is let through.

mod columns;
mod grammar;
mod lexer;
mod oracle;
#[cfg(test)]
mod tests;
mod usage;
mod vocabulary;

use penstock_core::{FilterPart, RowFilter, Table, same_identifier};
use penstock_model::DatabaseKind;
use penstock_model::console::preview::Mistake;

use self::grammar::Reference;
use self::lexer::{Kind, Token};
pub(crate) use self::oracle::oracle_name;
pub use self::oracle::{OracleColumn, oracle_columns};
use crate::span::{Checked, Span};

const MAX_CHARS: usize = 16_000;

/// As much as can be told without the table.
pub fn check(text: &str, source: DatabaseKind) -> Result<(), Mistake> {
    parse(text, source).map(drop).map_err(|flaw| flaw.locate(text))
}

/// `find` gives the place in the layout of a name that the user wrote.
pub fn read(
    text: &str,
    source: DatabaseKind,
    table: &Table,
    find: &dyn Fn(&str) -> Option<usize>,
) -> Result<RowFilter, Mistake> {
    cut(text, source, table, find).map_err(|flaw| flaw.locate(text))
}

fn parse(text: &str, source: DatabaseKind) -> Checked<(Vec<Token>, Vec<Reference>)> {
    if text.chars().count() > MAX_CHARS {
        return Err(Span::default().flaw(format!("A filter can have at most {MAX_CHARS} characters.")));
    }
    let tokens = lexer::tokens(text, source)?;
    let references = grammar::references(&tokens, source)?;
    Ok((tokens, references))
}

fn cut(text: &str, source: DatabaseKind, table: &Table, find: &dyn Fn(&str) -> Option<usize>) -> Checked<RowFilter> {
    let (tokens, references) = parse(text, source)?;
    let at_oracle = oracle_columns(table);
    let (mut parts, mut done) = (Vec::new(), 0);
    for reference in &references {
        let Reference { name, span, .. } = reference;
        if let Some(other) = reference.table.as_ref().filter(|it| !same_identifier(it, &table.name.table)) {
            return Err(span.flaw(format!("A filter sees only its own table, not {other}. Name the column alone.")));
        }
        let found = find(name).and_then(|index| Some((index, table.columns.get(index)?)));
        let Some((index, column)) = found else {
            return Err(span.flaw(format!("The table has no column {name}. Text goes in single quotes.")));
        };
        let restriction = match source {
            DatabaseKind::Mysql => columns::of_mysql(column, table),
            DatabaseKind::Oracle => columns::of_oracle(at_oracle.get(index)),
        };
        let restriction = restriction.map_err(|why| span.flaw(format!("A filter cannot use {name}: {why}.")))?;
        if let Some(advice) = restriction.and_then(|it| usage::objection(it, reference, &tokens)) {
            return Err(span.flaw(format!("The stream cannot evaluate {name} in this place. {advice}")));
        }
        parts.extend([spell(&tokens[done..reference.tokens.start]), FilterPart::Column(index)]);
        done = reference.tokens.end;
    }
    parts.push(spell(&tokens[done..]));
    Ok(RowFilter { parts })
}

/// Without comments, and with blanks between the tokens, so that the server cannot join two into anything else.
fn spell(tokens: &[Token]) -> FilterPart {
    let (mut text, mut follows_word) = (String::new(), false);
    for token in tokens {
        // To MySQL, some functions are stored ones if a blank follows their name.
        if !(follows_word && token.is("(")) {
            text.push(' ');
        }
        text.push_str(&token.text);
        follows_word = token.kind == Kind::Word;
    }
    FilterPart::Text(text + " ")
}
