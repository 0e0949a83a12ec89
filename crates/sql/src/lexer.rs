//! Tokens with their places in the text, under the rules of the session that sent it.

use std::ops::Range;

/// What decides how a server reads a statement.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dialect {
    pub mariadb: bool,
    /// As version comments write it: 101106 for 10.11.6.
    pub version: u32,
    /// The server lowers the case of database and table names.
    pub lower_case_names: bool,
    pub ansi_quotes: bool,
    pub no_backslash_escapes: bool,
    pub real_as_float: bool,
}

impl Dialect {
    pub fn object_name(&self, name: &str) -> String {
        if self.lower_case_names { name.to_lowercase() } else { name.into() }
    }

    fn runs_comment(&self, for_mariadb: bool, version: u32) -> bool {
        // MariaDB passes over the versions that belong to MySQL 5.7 and later.
        let foreign = if self.mariadb { !for_mariadb && (50_700..100_000).contains(&version) } else { for_mariadb };
        !foreign && version <= self.version
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SyntaxError(pub(crate) String);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Lexeme {
    /// A keyword, a bare name or a number.
    Word(String),
    QuotedName(String),
    Text(String),
    Symbol(char),
}

#[derive(Clone, Debug)]
pub(crate) struct Token {
    pub lexeme: Lexeme,
    pub span: Range<usize>,
}

impl Token {
    pub fn is(&self, keyword: &str) -> bool {
        matches!(&self.lexeme, Lexeme::Word(word) if word.eq_ignore_ascii_case(keyword))
    }

    pub fn is_symbol(&self, symbol: char) -> bool {
        self.lexeme == Lexeme::Symbol(symbol)
    }

    pub fn name(&self) -> Option<&str> {
        match &self.lexeme {
            Lexeme::Word(name) | Lexeme::QuotedName(name) => Some(name),
            _ => None,
        }
    }
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '$') || !character.is_ascii()
}

/// Stops at the end of the text, or after an error.
pub(crate) struct Lexer<'a> {
    text: &'a str,
    at: usize,
    dialect: Dialect,
    in_version_comment: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, dialect: Dialect) -> Self {
        Self { text, at: 0, dialect, in_version_comment: false }
    }

    fn skip_blanks_and_comments(&mut self) {
        loop {
            let rest = &self.text[self.at..];
            let dashes = rest.strip_prefix("--").is_some_and(|after| after.bytes().next().is_none_or(|it| it <= b' '));
            self.at += if rest.starts_with(|it: char| it.is_ascii_whitespace() || it == '\x0b') {
                1
            } else if dashes || rest.starts_with('#') {
                rest.find('\n').unwrap_or(rest.len())
            } else if self.in_version_comment && rest.starts_with("*/") {
                self.in_version_comment = false;
                2
            } else if let Some(body) = rest.strip_prefix("/*") {
                let opening = self.version_comment_opening(body);
                self.in_version_comment |= opening.is_some();
                2 + opening.or(body.find("*/").map(|end| end + 2)).unwrap_or(body.len())
            } else {
                return;
            };
        }
    }

    /// The length of `!50100` if the comment's body is code to this server.
    fn version_comment_opening(&self, body: &str) -> Option<usize> {
        let after_mark = body.strip_prefix("M!").or(body.strip_prefix('!'))?;
        let digits = after_mark.bytes().take(6).take_while(u8::is_ascii_digit).count();
        let digits = if digits < 5 { 0 } else { digits };
        let runs = self.dialect.runs_comment(body.starts_with('M'), after_mark[..digits].parse().unwrap_or(0));
        runs.then_some(body.len() - after_mark.len() + digits)
    }

    fn quoted(&mut self, quote: char, escapes: bool) -> Result<String, SyntaxError> {
        let start = self.at + 1;
        let mut characters = self.text[start..].char_indices().peekable();
        let mut value = String::new();
        while let Some((offset, character)) = characters.next() {
            if character == quote && characters.next_if(|&(_, next)| next == quote).is_none() {
                self.at = start + offset + 1;
                return Ok(value);
            }
            match characters.next_if(|_| escapes && character == '\\').map(|(_, escaped)| escaped) {
                None => value.push(character),
                Some('0') => value.push('\0'),
                Some('b') => value.push('\x08'),
                Some('n') => value.push('\n'),
                Some('r') => value.push('\r'),
                Some('t') => value.push('\t'),
                Some('Z') => value.push('\x1a'),
                Some(wildcard @ ('%' | '_')) => value.extend(['\\', wildcard]),
                Some(other) => value.push(other),
            }
        }
        self.at = self.text.len();
        Err(SyntaxError(format!("a {quote} is not closed")))
    }
}

impl Iterator for Lexer<'_> {
    type Item = Result<Token, SyntaxError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.skip_blanks_and_comments();
        let (start, rest) = (self.at, &self.text[self.at..]);
        let lexeme = match rest.chars().next()? {
            '`' => self.quoted('`', false).map(Lexeme::QuotedName),
            '"' if self.dialect.ansi_quotes => self.quoted('"', false).map(Lexeme::QuotedName),
            quote @ ('"' | '\'') => self.quoted(quote, !self.dialect.no_backslash_escapes).map(Lexeme::Text),
            first if is_word_character(first) => {
                let length = rest.find(|it| !is_word_character(it)).unwrap_or(rest.len());
                self.at += length;
                Ok(Lexeme::Word(rest[..length].into()))
            }
            symbol => {
                self.at += 1;
                Ok(Lexeme::Symbol(symbol))
            }
        };
        Some(lexeme.map(|lexeme| Token { lexeme, span: start..self.at }))
    }
}
