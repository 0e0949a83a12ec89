//! A cursor over tokens. The grammar lives in the submodules. Nothing recurses, so nesting needs no limit.

mod alter;
mod column;
mod statement;
mod table;

use std::collections::BTreeMap;
use std::ops::Range;

use penstock_core::TableName;
pub use statement::transaction_control;

use crate::lexer::{Dialect, Lexeme, Lexer, SyntaxError, Token};
use crate::quote_table;

pub(crate) type Parsed<T> = Result<T, SyntaxError>;

/// Text to put in the place of a span when the statement is rendered for a destination.
pub(crate) type Rewrite = (Range<usize>, String);

/// By character set. Servers differ in these, so a destination is told the collation that the source implied.
pub type DefaultCollations = BTreeMap<String, String>;

pub(crate) struct Parser<'a> {
    text: &'a str,
    pub tokens: Vec<Token>,
    at: usize,
    dialect: Dialect,
    database: &'a str,
    pub default_collations: Option<&'a DefaultCollations>,
    /// Where the last `CHARACTER SET x` ends.
    charset_end: Option<usize>,
    /// The table that the statement is about, once that is known.
    pub subject: Option<TableName>,
    pub rewrites: Vec<Rewrite>,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, dialect: Dialect, database: &'a str) -> Parsed<Self> {
        let tokens = Lexer::new(text, dialect).collect::<Parsed<_>>()?;
        Ok(Self {
            text,
            tokens,
            at: 0,
            dialect,
            database,
            default_collations: None,
            charset_end: None,
            subject: None,
            rewrites: Vec::new(),
        })
    }

    pub fn peek(&self) -> Option<&Token> {
        self.tokens.get(self.at)
    }

    pub fn advance(&mut self) {
        self.at = (self.at + 1).min(self.tokens.len());
    }

    /// Where the next token starts.
    fn here(&self) -> usize {
        self.peek().map_or(self.text.len(), |token| token.span.start)
    }

    /// From `start` to the end of the last token taken.
    fn since(&self, start: usize) -> Range<usize> {
        start..self.tokens[..self.at].last().map_or(start, |token| token.span.end.max(start))
    }

    /// `phrase` is keywords with single blanks between them.
    fn sees(&self, phrase: &str) -> bool {
        let mut ahead = self.tokens[self.at..].iter();
        phrase.split(' ').all(|keyword| ahead.next().is_some_and(|token| token.is(keyword)))
    }

    fn sees_any(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.sees(phrase))
    }

    pub fn take(&mut self, phrase: &str) -> bool {
        let seen = self.sees(phrase);
        self.at += if seen { phrase.split(' ').count() } else { 0 };
        seen
    }

    fn take_any<'p>(&mut self, phrases: &[&'p str]) -> Option<&'p str> {
        phrases.iter().copied().find(|phrase| self.take(phrase))
    }

    fn sees_symbol(&self, symbol: char) -> bool {
        self.peek().is_some_and(|token| token.is_symbol(symbol))
    }

    pub fn take_symbol(&mut self, symbol: char) -> bool {
        let seen = self.sees_symbol(symbol);
        self.at += usize::from(seen);
        seen
    }

    fn unexpected(&self, wanted: &str) -> SyntaxError {
        match self.peek() {
            Some(token) => SyntaxError(format!("expected {wanted}, found {}", &self.text[token.span.clone()])),
            None => SyntaxError(format!("expected {wanted} at the end")),
        }
    }

    fn expect(&mut self, phrase: &str) -> Parsed<()> {
        if self.take(phrase) { Ok(()) } else { Err(self.unexpected(phrase)) }
    }

    fn expect_symbol(&mut self, symbol: char) -> Parsed<()> {
        if self.take_symbol(symbol) { Ok(()) } else { Err(self.unexpected(&symbol.to_string())) }
    }

    pub fn name(&mut self) -> Parsed<String> {
        let name = self.peek().and_then(Token::name).map(String::from).ok_or_else(|| self.unexpected("a name"))?;
        self.advance();
        Ok(name)
    }

    /// The value of an option, which may be a name or a string and may follow `=`.
    fn option_value(&mut self) -> Parsed<String> {
        self.take_symbol('=');
        if let Some(Lexeme::Text(text)) = self.peek().map(|token| token.lexeme.clone()) {
            self.advance();
            return Ok(text);
        }
        self.name()
    }

    fn table_name_in(&mut self, database: &str) -> Parsed<TableName> {
        let start = self.here();
        let first = self.name()?;
        let (database, table) = if self.take_symbol('.') { (first, self.name()?) } else { (database.into(), first) };
        let name = TableName::new(self.dialect.object_name(&database), self.dialect.object_name(&table));
        // The blank keeps a quoted name from running into a keyword's or another name's quotes.
        let before = if self.text[..start].ends_with(char::is_whitespace) { "" } else { " " };
        self.rewrites.push((self.since(start), format!("{before}{}", quote_table(&name))));
        Ok(name)
    }

    fn table_name(&mut self) -> Parsed<TableName> {
        self.table_name_in(self.database)
    }

    fn subject_name(&mut self) -> Parsed<TableName> {
        let name = self.table_name()?;
        Ok(self.subject.insert(name).clone())
    }

    fn name_list(&mut self) -> Parsed<Vec<String>> {
        self.expect_symbol('(')?;
        let names = self.separated(Self::name)?;
        self.expect_symbol(')')?;
        Ok(names)
    }

    fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.take_symbol(',') {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn at_item_end(&self) -> bool {
        self.peek().is_none_or(|token| matches!(token.lexeme, Lexeme::Symbol(',' | ')' | ';')))
    }

    /// Passes one token, or a whole group in parentheses.
    pub fn skip(&mut self) {
        let mut depth = 0usize;
        while let Some(token) = self.peek() {
            depth = (depth + usize::from(token.is_symbol('('))).saturating_sub(usize::from(token.is_symbol(')')));
            self.advance();
            if depth == 0 {
                return;
            }
        }
    }

    /// Passes the rest of a list's item. An ALTER's partitioning follows its last item without a comma.
    fn skip_item(&mut self) {
        while !self.at_item_end() && !self.sees("PARTITION BY") {
            self.skip();
        }
    }

    fn remove_since(&mut self, start: usize) {
        self.rewrites.push((self.since(start), String::new()));
    }
}

/// The part of `text` in `span`, with the rewrites that fall inside it.
pub(crate) fn rewritten(text: &str, span: Range<usize>, rewrites: &[Rewrite]) -> String {
    let mut inside: Vec<_> = rewrites.iter().filter(|(at, _)| span.start <= at.start && at.end <= span.end).collect();
    inside.sort_by_key(|(at, _)| (at.start, at.end));
    let (mut result, mut done) = (String::new(), span.start);
    for (at, replacement) in inside {
        if at.start >= done {
            result += &text[done..at.start];
            result += replacement;
            done = at.end;
        }
    }
    result + &text[done..span.end]
}
