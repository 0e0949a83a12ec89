//! Follows a condition far enough to tell its columns from its keywords. Precedence is left to the source.

use std::ops::Range;

use penstock_model::DatabaseKind;

use super::lexer::{Kind, Token};
use super::vocabulary::{self, CLOCKS, NEGATABLE, QUERY_WORDS, RESERVED, TYPES, UNITS, Vocabulary};
use crate::span::{Checked, Flaw, Span};

const MAX_NESTING: usize = 50;
const CLOCK: &str = "A filter cannot use the clock: a row would enter or leave it without a change for the stream to \
    see. Write a fixed date.";
const QUERY: &str = "A filter cannot hold a subquery: the stream sees only the row that changed. List the values.";

/// A place where the filter names a column.
pub(super) struct Reference {
    pub name: String,
    pub table: Option<String>,
    pub tokens: Range<usize>,
    pub span: Span,
    /// The token of the function, if the column is a whole argument of one.
    pub argument_of: Option<usize>,
}

struct Reader<'a> {
    tokens: &'a [Token],
    at: usize,
    depth: usize,
    source: DatabaseKind,
    words: &'static Vocabulary,
    references: Vec<Reference>,
}

/// In the order of the text.
pub(super) fn references(tokens: &[Token], source: DatabaseKind) -> Checked<Vec<Reference>> {
    let mut reader = Reader { tokens, at: 0, depth: 0, source, words: vocabulary::of(source), references: Vec::new() };
    if reader.sees("WHERE") {
        return Err(reader.flaw("Leave out the word WHERE, and write only the condition."));
    }
    reader.expression()?;
    match reader.next() {
        None => Ok(reader.references),
        Some(token) if token.is(")") => Err(token.span.flaw("This parenthesis closes nothing.")),
        Some(token) if token.is_in("ORDER GROUP HAVING LIMIT FETCH UNION") => {
            Err(token.span.flaw(format!("A filter is only a condition, so it cannot have {}.", token.text)))
        }
        Some(_) => Err(reader.expected("an operator such as =, AND or OR")),
    }
}

impl<'a> Reader<'a> {
    fn next(&self) -> Option<&'a Token> {
        self.tokens.get(self.at)
    }

    fn sees(&self, list: &str) -> bool {
        self.next().is_some_and(|token| token.is_in(list))
    }

    fn take(&mut self, list: &str) -> bool {
        let found = self.sees(list);
        self.at += usize::from(found);
        found
    }

    fn flaw(&self, message: impl Into<String>) -> Flaw {
        self.next().or(self.tokens.last()).map(|token| token.span).unwrap_or_default().flaw(message)
    }

    fn expected(&self, what: &str) -> Flaw {
        self.flaw(format!("Expected {what} {}.", if self.next().is_some() { "here" } else { "at the end" }))
    }

    fn require(&mut self, list: &str, what: &str) -> Checked<()> {
        if self.take(list) { Ok(()) } else { Err(self.expected(what)) }
    }

    fn require_kind(&mut self, kinds: &[Kind], what: &str) -> Checked<()> {
        self.next().filter(|token| kinds.contains(&token.kind)).ok_or_else(|| self.expected(what))?;
        self.at += 1;
        Ok(())
    }

    fn close(&mut self, opening: &Token) -> Checked<()> {
        self.next().ok_or_else(|| opening.span.flaw("This parenthesis is not closed."))?;
        self.require(")", "an operator or a closing parenthesis")
    }

    fn expression(&mut self) -> Checked<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(self.flaw(format!("A filter can nest at most {MAX_NESTING} deep.")));
        }
        self.operand()?;
        loop {
            if self.take("IS") {
                self.take("NOT");
                self.require(self.words.states, "NULL")?;
            } else if self.source == DatabaseKind::Mysql && self.take("COLLATE") {
                self.require_kind(&[Kind::Word, Kind::Text], "the name of a collation")?;
            } else if self.source == DatabaseKind::Oracle && self.take("AT") {
                self.require("TIME", "TIME ZONE")?;
                self.require("ZONE", "ZONE")?;
                self.require_kind(&[Kind::Text], "a time zone in quotes")?;
            } else if self.take("NOT") {
                self.require(NEGATABLE, "IN, LIKE or BETWEEN")?;
                self.operand()?;
            } else if self.take(self.words.infixes) {
                self.operand()?;
            } else {
                self.depth -= 1;
                return Ok(());
            }
        }
    }

    fn operand(&mut self) -> Checked<()> {
        while self.take(self.words.prefixes) {}
        let is_operand = |it: &&Token| it.is("(") || (it.kind != Kind::Symbol && !it.is_in(RESERVED));
        let token = self.next().filter(is_operand).ok_or_else(|| self.expected("a column or a value"))?;
        self.at += 1;
        match token.kind {
            Kind::Text | Kind::Number | Kind::Bits => Ok(()),
            Kind::Symbol => {
                self.expression()?;
                while self.take(",") {
                    self.expression()?;
                }
                self.close(token)
            }
            Kind::QuotedName(_) => self.column(),
            Kind::Word => self.word(token),
        }
    }

    /// The word has been taken.
    fn word(&mut self, word: &Token) -> Checked<()> {
        let (is_mysql, is_call) = (self.source == DatabaseKind::Mysql, self.sees("("));
        let introduces = self.next().is_some_and(|next| matches!(next.kind, Kind::Text | Kind::Bits));
        // Without parentheses, these can be columns.
        let is_name = !is_call && (word.is_in("NOW CURDATE CURTIME") || (is_mysql && word.is("SYSDATE")));
        if word.is_in(CLOCKS) && !is_name {
            Err(word.span.flaw(CLOCK))
        } else if word.is_in(QUERY_WORDS) || (word.is_in("ANY SOME") && is_call) {
            Err(word.span.flaw(QUERY))
        } else if word.is_in(self.words.constants) {
            Ok(())
        } else if word.is("CASE") {
            self.case()
        } else if word.is("INTERVAL") && (is_mysql || introduces) {
            self.interval()
        } else if introduces && (word.is_in("DATE TIME TIMESTAMP") || (is_mysql && word.text.starts_with('_'))) {
            self.at += 1;
            Ok(())
        } else if is_call && word.is_in(self.words.functions) {
            self.call(word)
        } else {
            self.column()
        }
    }

    /// Its first word has been taken.
    fn column(&mut self) -> Checked<()> {
        let (start, mut names) = (self.at - 1, Vec::new());
        self.at = start;
        while names.is_empty() || self.take(".") {
            names.push(match self.next() {
                Some(Token { kind: Kind::QuotedName(name), .. }) => name.clone(),
                Some(word) if word.is_in(self.words.outside_values) => {
                    return Err(self.flaw(format!("A filter can use only the row's own columns, not {}.", word.text)));
                }
                Some(Token { kind: Kind::Word, text, .. }) => text.clone(),
                _ => return Err(self.expected("a column")),
            });
            self.at += 1;
        }
        let span = self.tokens[start].span.through(self.tokens[self.at - 1].span);
        if self.sees("(") {
            return Err(span.flaw(format!(
                "A filter cannot call {}. Use a built-in function whose result depends on the row alone.",
                names.join(".")
            )));
        } else if names.len() > 2 {
            return Err(span.flaw("Name the column alone."));
        }
        let (name, table) = (names.pop().unwrap_or_default(), names.pop());
        self.references.push(Reference { name, table, tokens: start..self.at, span, argument_of: None });
        Ok(())
    }

    fn case(&mut self) -> Checked<()> {
        if !self.sees("WHEN") {
            self.expression()?;
        }
        while self.take("WHEN") {
            self.expression()?;
            self.require("THEN", "THEN")?;
            self.expression()?;
        }
        if self.take("ELSE") {
            self.expression()?;
        }
        self.require("END", "END")
    }

    fn interval(&mut self) -> Checked<()> {
        self.expression()?;
        loop {
            self.require(UNITS, "a unit such as DAY")?;
            self.size()?;
            if !self.take("TO") {
                return Ok(());
            }
        }
    }

    /// Such as `(10, 2)` or `(5 CHAR)`, if it is there.
    fn size(&mut self) -> Checked<()> {
        let Some(opening) = self.next().filter(|it| it.is("(")) else { return Ok(()) };
        while self.take("( ,") {
            self.require_kind(&[Kind::Number], "a number")?;
        }
        self.take("CHAR BYTE");
        self.close(opening)
    }

    fn call(&mut self, function: &Token) -> Checked<()> {
        let (name_at, opening) = (self.at - 1, &self.tokens[self.at]);
        self.at += 1;
        if function.is("UNIX_TIMESTAMP") && self.sees(")") {
            return Err(function.span.flaw(CLOCK));
        } else if function.is_in("EXTRACT TIMESTAMPDIFF TIMESTAMPADD") {
            self.require(UNITS, "a unit such as DAY")?;
            self.require("FROM ,", "FROM or a comma")?;
        } else if function.is("TRIM") && self.take("BOTH LEADING TRAILING") {
            self.take("FROM");
        }
        loop {
            let start = self.at;
            self.expression()?;
            if let Some(reference) = self.references.last_mut().filter(|it| it.tokens == (start..self.at)) {
                reference.argument_of = Some(name_at);
            }
            if function.is_in("CAST CONVERT") {
                self.conversion()?;
                break;
            } else if !self.take(", FROM FOR") {
                break;
            } else if function.is_in("TO_DATE TO_TIMESTAMP TO_TIMESTAMP_TZ") {
                self.date_format()?;
            }
        }
        self.close(opening)
    }

    fn conversion(&mut self) -> Checked<()> {
        if !self.take("USING") {
            self.require("AS ,", "AS and a type")?;
            self.require(TYPES, "a built-in type")?;
            self.size()?;
            while self.take(TYPES) {}
            if !(self.take("CHARSET") || (self.take("CHARACTER") && self.take("SET"))) {
                return Ok(());
            }
        }
        self.require_kind(&[Kind::Word], "the name of a character set")
    }

    /// Oracle takes the century, year and month that a format leaves out from its clock.
    fn date_format(&self) -> Checked<()> {
        let format = self.next().filter(|it| it.kind == Kind::Text).map(|it| it.text.to_uppercase());
        let has = |parts: &[&str]| format.as_ref().is_some_and(|it| parts.iter().any(|part| it.contains(part)));
        if has(&["NLS_"]) || (has(&["YYYY"]) && has(&["MM", "MON", "DDD"])) {
            return Ok(());
        }
        Err(self.flaw("Give a format with YYYY and MM. Oracle would take what it leaves out from the clock."))
    }
}
