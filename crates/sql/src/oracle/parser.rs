//! A cursor over tokens. The grammar lives in the submodules, and none of it recurses.

mod alter;
mod column;
mod constraint;
mod data_type;
mod statement;

use super::lexer::{self, Kind, Token};
use super::{ObjectName, Statement, SyntaxError};

type Parsed<T> = Result<T, SyntaxError>;

/// Statements may end in `;` or `/`, or just follow each other, as DBMS_METADATA writes them by default.
pub fn parse_script(text: &str) -> Parsed<Vec<Statement>> {
    let (mut parser, mut statements) = (Parser::new(text)?, Vec::new());
    while parser.has_statement() {
        statements.push(parser.statement()?);
    }
    Ok(statements)
}

pub fn parse_statement(text: &str) -> Parsed<Statement> {
    let mut parser = Parser::new(text)?;
    let statement = parser.statement()?;
    if parser.has_statement() { Err(parser.unexpected("the end")) } else { Ok(statement) }
}

pub(super) fn parse_data_type(text: &str) -> Parsed<super::DataType> {
    let mut parser = Parser::new(text)?;
    let data_type = parser.data_type()?;
    if parser.has_statement() { Err(parser.unexpected("the end")) } else { Ok(data_type) }
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
    at: usize,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Parsed<Self> {
        Ok(Self { text, tokens: lexer::tokens(text)?, at: 0 })
    }

    fn peek(&self) -> Option<&Token<'a>> {
        self.tokens.get(self.at)
    }

    fn sees_kind(&self, kind: Kind) -> bool {
        self.peek().is_some_and(|token| token.kind == kind)
    }

    fn has_statement(&mut self) -> bool {
        while self.sees_kind(Kind::Terminator) {
            self.at += 1;
        }
        self.peek().is_some()
    }

    /// `phrase` is keywords and symbols with single blanks between them. `_` stands for any token.
    fn sees(&self, phrase: &str) -> bool {
        self.sees_at(self.at, phrase)
    }

    fn sees_at(&self, at: usize, phrase: &str) -> bool {
        let mut ahead = self.tokens[at..].iter();
        phrase.split(' ').all(|word| ahead.next().is_some_and(|token| word == "_" || token.is(word)))
    }

    fn sees_any(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.sees(phrase))
    }

    /// Whether the tokens taken since `start` hold one of the phrases, at any depth.
    fn passed_any(&self, start: usize, phrases: &[&str]) -> bool {
        (start..self.at).any(|at| phrases.iter().any(|phrase| self.sees_at(at, phrase)))
    }

    fn take(&mut self, phrase: &str) -> bool {
        let seen = self.sees(phrase);
        self.at += if seen { phrase.split(' ').count() } else { 0 };
        seen
    }

    fn take_any(&mut self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.take(phrase))
    }

    fn expect(&mut self, phrase: &str) -> Parsed<()> {
        if self.take(phrase) { Ok(()) } else { Err(self.unexpected(phrase)) }
    }

    fn unexpected(&self, wanted: &str) -> SyntaxError {
        let (offset, found) = match self.peek() {
            Some(token) if token.kind == Kind::Text => (token.start, "a string"),
            Some(token) => (token.start, token.text),
            None => (self.text.len(), "the end"),
        };
        SyntaxError::at(self.text, offset, format!("expected {wanted}, found {found:.130}"))
    }

    fn name(&mut self) -> Parsed<String> {
        let name = self.peek().and_then(Token::name).ok_or_else(|| self.unexpected("a name"))?;
        self.at += 1;
        Ok(name)
    }

    fn object_name(&mut self) -> Parsed<ObjectName> {
        let first = self.name()?;
        Ok(match self.take(".") {
            true => ObjectName { schema: Some(first), name: self.name()? },
            false => ObjectName { schema: None, name: first },
        })
    }

    fn list(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        self.expect("(")?;
        item(self)?;
        while self.take(",") {
            item(self)?;
        }
        self.expect(")")
    }

    fn name_list(&mut self) -> Parsed<Vec<String>> {
        let mut names = Vec::new();
        self.list(|parser| parser.name().map(|name| names.push(name)))?;
        Ok(names)
    }

    fn at_statement_end(&self) -> bool {
        self.peek().is_none()
            || self.sees_kind(Kind::Terminator)
            || self.sees_any(&["CREATE", "ALTER", "COMMENT ON", "GRANT", "DROP TABLE", "TRUNCATE TABLE"])
    }

    fn at_item_end(&self) -> bool {
        self.at_statement_end() || self.sees_any(&[",", ")"])
    }

    /// Passes one token, or a whole group in parentheses.
    fn skip(&mut self) {
        self.at = lexer::after_group(&self.tokens, self.at);
    }

    fn skip_until(&mut self, stop: impl Fn(&Self) -> bool) {
        while self.peek().is_some() && !stop(self) {
            self.skip();
        }
    }

    /// The text of the tokens taken since `start`.
    fn written_since(&self, start: usize) -> String {
        let taken = &self.tokens[start..self.at];
        let ends = taken.first().zip(taken.last());
        ends.map_or("", |(first, last)| &self.text[first.start..last.start + last.text.len()]).into()
    }

    /// The text of a group, parentheses included.
    fn group(&mut self) -> Parsed<String> {
        let start = self.at;
        if !self.sees("(") {
            return Err(self.unexpected("("));
        }
        self.skip();
        Ok(self.written_since(start))
    }
}
