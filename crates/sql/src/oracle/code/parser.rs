//! A cursor over tokens. Where it can, the grammar reports what it does not know and reads on.

mod declaration;
mod definition;
mod expression;
mod primary;
mod query;
mod statement;

use penstock_model::{ObjectKind, Obstacle};

use super::MAX_DEPTH;
use super::ast::{Definition, Path};
use crate::oracle::ObjectName;
use crate::oracle::lexer::{self, Kind, Token};

/// More than the longest head has.
const HEADER_TOKENS: usize = 16;

type Parsed<T> = Result<T, Obstacle>;

pub(super) fn header(text: &str) -> Option<(ObjectKind, ObjectName)> {
    let (mut tokens, mut start) = (Vec::new(), 0);
    while start < text.len()
        && tokens.len() < HEADER_TOKENS
        && let Ok((kind, length)) = lexer::scan(&text[..start], &text[start..])
    {
        tokens.extend(kind.map(|kind| Token { kind, text: &text[start..start + length], start }));
        start += length;
    }
    Parser::new(&text[..start], tokens).header()
}

pub(super) fn parse(text: &str) -> (Option<Definition>, Vec<Obstacle>) {
    let tokens = match lexer::tokens(text) {
        Ok(tokens) => tokens,
        Err(error) => {
            return (None, vec![Obstacle { construct: error.cause().into(), line: error.line().try_into().ok() }]);
        }
    };
    let mut parser = Parser::new(text, tokens);
    let definition = parser.definition().map_err(|obstacle| parser.obstacles.push(obstacle)).ok();
    (definition, parser.obstacles)
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
    /// The offsets of the line feeds.
    breaks: Vec<usize>,
    at: usize,
    depth: usize,
    /// Of the operator chain that is being read.
    deepest: usize,
    obstacles: Vec<Obstacle>,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, tokens: Vec<Token<'a>>) -> Self {
        let breaks = text.match_indices('\n').map(|(at, _)| at).collect();
        Self { text, tokens, breaks, at: 0, depth: 0, deepest: 0, obstacles: Vec::new() }
    }

    fn peek(&self) -> Option<Token<'a>> {
        self.tokens.get(self.at).copied()
    }

    fn line(&self) -> u32 {
        let offset = self.peek().or(self.tokens.last().copied()).map_or(0, |token| token.start);
        u32::try_from(1 + self.breaks.partition_point(|&at| at < offset)).unwrap_or(u32::MAX)
    }

    /// `phrase` is keywords and symbols with single blanks between them. `_` stands for any token.
    fn sees(&self, phrase: &str) -> bool {
        let mut ahead = self.tokens.iter().skip(self.at);
        phrase.split(' ').all(|word| ahead.next().is_some_and(|token| word == "_" || token.is(word)))
    }

    fn sees_any(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.sees(phrase))
    }

    fn take(&mut self, phrase: &str) -> bool {
        let seen = self.sees(phrase);
        self.at += if seen { phrase.split(' ').count() } else { 0 };
        seen
    }

    fn take_any(&mut self, phrases: &[&'static str]) -> Option<&'static str> {
        phrases.iter().copied().find(|phrase| self.take(phrase))
    }

    /// Takes the first phrase that is next, and gives what it stands for.
    fn choose<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(phrase, _)| self.take(phrase)).map(|&(_, meaning)| meaning)
    }

    fn expect(&mut self, phrase: &str) -> Parsed<()> {
        if self.take(phrase) { Ok(()) } else { Err(self.unexpected(phrase)) }
    }

    fn after<T>(&mut self, phrase: &str, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        if self.take(phrase) { read(self).map(Some) } else { Ok(None) }
    }

    fn obstacle(&self, construct: impl Into<String>) -> Obstacle {
        Obstacle { construct: construct.into(), line: Some(self.line()) }
    }

    fn unexpected(&self, wanted: &str) -> Obstacle {
        self.obstacle(match self.peek() {
            Some(token) => format!("{:.40} is not understood here: expected {wanted}", token.text),
            None => format!("the text ends early: expected {wanted}"),
        })
    }

    /// Fails if one of the phrases is next.
    fn refuse(&self, phrases: &[&str]) -> Parsed<()> {
        match phrases.iter().find(|phrase| self.sees(phrase)) {
            Some(phrase) => Err(self.obstacle(format!("{} is not translated", phrase.trim_end_matches([' ', '('])))),
            None => Ok(()),
        }
    }

    /// Reports and passes one of the phrases, if it is next.
    fn pass_refused(&mut self, phrases: &[&'static str]) -> bool {
        self.obstacles.extend(self.refuse(phrases).err());
        self.take_any(phrases).is_some()
    }

    /// Every level of a tree passes through here, which bounds every recursion over it.
    fn reach(&mut self, depth: usize) -> Parsed<()> {
        self.deepest = self.deepest.max(depth);
        match depth > MAX_DEPTH {
            true => Err(self.obstacle(format!("blocks, queries and operators nest more than {MAX_DEPTH} deep"))),
            false => Ok(()),
        }
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.reach(self.depth + 1)?;
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Reads up to and including `end`. What fails is reported and passed.
    fn recovering<T>(&mut self, end: &str, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Option<T> {
        let (start, deepest) = (self.at, self.deepest);
        match read(self).and_then(|it| self.expect(end).map(|()| it)) {
            Ok(it) => return Some(it),
            Err(obstacle) => self.obstacles.push(obstacle),
        }
        (self.at, self.deepest) = (start, deepest);
        while self.peek().is_some() && !self.take(end) {
            self.skip();
        }
        None
    }

    /// Passes one token, or a whole group in parentheses.
    fn skip(&mut self) {
        self.at = lexer::after_group(&self.tokens, self.at);
    }

    fn name(&mut self) -> Parsed<String> {
        let name = self.peek().and_then(|token| token.name()).ok_or_else(|| self.unexpected("a name"))?;
        self.at += 1;
        Ok(name)
    }

    fn path(&mut self) -> Parsed<Path> {
        let mut path = vec![self.name()?];
        while !self.sees_any(&[". .", ". *"]) && self.take(".") {
            path.push(self.name()?);
        }
        if self.sees("@") { Err(self.obstacle("a database link is not translated")) } else { Ok(path) }
    }

    fn object_name(&mut self) -> Parsed<ObjectName> {
        super::ast::object_name(&self.path()?).ok_or_else(|| self.obstacle("a name has too many parts"))
    }

    fn commas<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.take(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn list<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect("(")?;
        let items = self.commas(item)?;
        self.expect(")")?;
        Ok(items)
    }

    fn optional_list<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        if self.take("( )") || !self.sees("(") { Ok(Vec::new()) } else { self.list(item) }
    }

    fn sees_kind(&self, kind: Kind) -> bool {
        self.peek().is_some_and(|token| token.kind == kind)
    }

    fn taken_since(&self, start: usize) -> &[Token<'a>] {
        self.tokens.get(start..self.at).unwrap_or_default()
    }

    fn written_since(&self, start: usize) -> &'a str {
        let taken = self.taken_since(start);
        let ends = taken.first().zip(taken.last());
        ends.map_or("", |(first, last)| &self.text[first.start..last.start + last.text.len()])
    }
}
