//! A statement's tokens, and the edits made to them so far.

use std::ops::Range;

use penstock_core::TableName;

use crate::lexer::{Dialect, Lexeme, Lexer, Token};
use crate::parser::{Parsed, Rewrite, rewritten};

pub(super) struct Text<'a> {
    sql: &'a str,
    tokens: Vec<Token>,
    rewrites: Vec<Rewrite>,
}

impl<'a> Text<'a> {
    pub fn read(sql: &'a str, dialect: Dialect) -> Parsed<Self> {
        Ok(Self { sql, tokens: Lexer::new(sql, dialect).collect::<Parsed<_>>()?, rewrites: Vec::new() })
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    /// `phrase` is keywords with single blanks between them.
    pub fn is(&self, at: usize, phrase: &str) -> bool {
        phrase.split(' ').enumerate().all(|(step, word)| self.tokens.get(at + step).is_some_and(|it| it.is(word)))
    }

    pub fn is_any(&self, at: usize, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.is(at, phrase))
    }

    pub fn is_symbol(&self, at: usize, symbol: char) -> bool {
        self.tokens.get(at).is_some_and(|token| token.is_symbol(symbol))
    }

    pub fn name(&self, at: usize) -> Option<&str> {
        self.tokens.get(at)?.name()
    }

    pub fn quoted_name(&self, at: usize) -> Option<&str> {
        self.name(at).filter(|_| matches!(self.tokens[at].lexeme, Lexeme::QuotedName(_)))
    }

    /// The qualified name that starts here.
    pub fn table(&self, at: usize) -> Option<TableName> {
        let names = self.quoted_name(at).zip(self.quoted_name(at + 2)).filter(|_| self.is_symbol(at + 1, '.'));
        names.map(|(database, table)| TableName::new(database, table))
    }

    /// The place after the first of the phrases that stands here, or else this place.
    pub fn past(&self, at: usize, phrases: &[&str]) -> usize {
        at + phrases.iter().find(|phrase| self.is(at, phrase)).map_or(0, |phrase| phrase.split(' ').count())
    }

    /// The place after one token, or after a whole group in parentheses.
    pub fn after(&self, at: usize) -> usize {
        let mut depth = 0isize;
        let closes = |&place: &usize| {
            depth += isize::from(self.is_symbol(place, '(')) - isize::from(self.is_symbol(place, ')'));
            depth <= 0
        };
        (at..self.len()).find(closes).unwrap_or(self.len()) + 1
    }

    pub fn inside(&self, open: usize) -> Range<usize> {
        open + 1..(self.after(open) - 1).max(open + 1)
    }

    /// The places that are outside parentheses.
    pub fn outside(&self, range: Range<usize>) -> Vec<usize> {
        std::iter::successors(Some(range.start), |&at| Some(self.after(at)))
            .take_while(|&at| at < range.end.min(self.len()))
            .collect()
    }

    pub fn find(&self, range: Range<usize>, phrases: &[&str]) -> Option<usize> {
        self.outside(range).into_iter().find(|&at| self.is_any(at, phrases))
    }

    pub fn find_group(&self, range: Range<usize>) -> Option<usize> {
        self.outside(range).into_iter().find(|&at| self.is_symbol(at, '('))
    }

    /// Cut at the commas outside parentheses.
    pub fn items(&self, range: Range<usize>) -> Vec<Range<usize>> {
        let (mut items, mut start) = (Vec::new(), range.start);
        for end in self.outside(range.clone()).into_iter().filter(|&at| self.is_symbol(at, ',')).chain([range.end]) {
            items.extend((start < end).then_some(start..end));
            start = end + 1;
        }
        items
    }

    /// It takes the place of earlier edits to these tokens. An empty range inserts after the token before it.
    pub fn replace(&mut self, range: Range<usize>, text: String) {
        let end = self.end_of(range.end);
        let start = self.tokens.get(range.start).filter(|_| !range.is_empty()).map_or(end, |it| it.span.start);
        self.rewrites.retain(|(at, _)| !(start <= at.start && at.start < end));
        self.rewrites.push((start..end, text));
    }

    pub fn remove_charsets(&mut self, range: Range<usize>) {
        for at in self.outside(range) {
            let past = self.past(at, &["CHARACTER SET", "CHAR SET", "CHARSET", "COLLATE"]);
            if past > at {
                let start = at - usize::from(at > 0 && self.is(at - 1, "DEFAULT"));
                self.replace(start..past + 1 + usize::from(self.is_symbol(past, '=')), String::new());
            }
        }
    }

    /// Where the token before this place ends.
    fn end_of(&self, place: usize) -> usize {
        self.tokens[..place.min(self.len())].last().map_or(0, |token| token.span.end)
    }

    /// As edited, with the blanks and comments up to the tokens on either side.
    pub fn between(&self, range: Range<usize>) -> String {
        let end = self.tokens.get(range.end).map_or(self.sql.len(), |token| token.span.start);
        rewritten(self.sql, self.end_of(range.start).min(end)..end, &self.rewrites)
    }

    pub fn whole(&self) -> String {
        self.between(0..self.len())
    }
}
