//! Oracle's tokens, borrowed from the text.

use penstock_model::stray;

/// Parentheses may nest this deep.
pub const MAX_NESTING: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct SyntaxError {
    line: usize,
    cause: String,
}

impl SyntaxError {
    pub fn line(&self) -> usize {
        self.line
    }

    pub fn cause(&self) -> &str {
        &self.cause
    }

    pub(super) fn at(text: &str, offset: usize, cause: impl Into<String>) -> Self {
        Self { line: 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count(), cause: cause.into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A keyword or a bare name.
    Word,
    QuotedName,
    Text,
    Digits,
    Symbol,
    /// A semicolon, or SQL*Plus's slash on a line of its own.
    Terminator,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    /// As written, quotes included.
    pub text: &'a str,
    pub start: usize,
}

/// The place after the token at `at` or, if that opens one, after its whole group in parentheses.
pub(super) fn after_group(tokens: &[Token], mut at: usize) -> usize {
    let mut depth = 0usize;
    while let Some(token) = tokens.get(at) {
        depth = (depth + usize::from(token.is("("))).saturating_sub(usize::from(token.is(")")));
        at += 1;
        if depth == 0 {
            break;
        }
    }
    at
}

impl Token<'_> {
    /// `expected` is a keyword or a symbol.
    pub fn is(&self, expected: &str) -> bool {
        self.text.eq_ignore_ascii_case(expected)
    }

    /// The name as the dictionary holds it.
    pub fn name(&self) -> Option<String> {
        match self.kind {
            Kind::Word => Some(self.text.chars().map(upper_case).collect()),
            Kind::QuotedName => Some(self.text.trim_matches('"').into()),
            _ => None,
        }
    }
}

/// Letter by letter: Oracle does not turn `ß` into `SS`.
fn upper_case(letter: char) -> char {
    let mut upper = letter.to_uppercase();
    if upper.len() == 1 { upper.next().unwrap_or(letter) } else { letter }
}

/// The parentheses of the result are balanced.
pub(super) fn tokens(text: &str) -> Result<Vec<Token<'_>>, SyntaxError> {
    let (mut tokens, mut start, mut open) = (Vec::new(), 0, Vec::new());
    while start < text.len() {
        let fault = |cause: &str| SyntaxError::at(text, start, cause);
        let (kind, length) = scan(&text[..start], &text[start..]).map_err(fault)?;
        let token = &text[start..start + length];
        match token {
            "(" if open.len() == MAX_NESTING => {
                return Err(fault(&format!("parentheses nest more than {MAX_NESTING} deep")));
            }
            "(" => open.push(start),
            ")" => _ = open.pop().ok_or_else(|| fault("a ) closes nothing"))?,
            _ => {}
        }
        let kind = if token == "/" && !open.is_empty() { Some(Kind::Symbol) } else { kind };
        tokens.extend(kind.map(|kind| Token { kind, text: token, start }));
        start += length;
    }
    match open.pop() {
        Some(start) => Err(SyntaxError::at(text, start, "a ( is not closed")),
        None => Ok(tokens),
    }
}

/// The kind and length of what `rest` starts with. Blanks and comments have no kind.
pub(super) fn scan(before: &str, rest: &str) -> Result<(Option<Kind>, usize), &'static str> {
    let run = |belongs: fn(char) -> bool| rest.find(|it| !belongs(it)).unwrap_or(rest.len());
    // The redo's DDL can end in a NUL.
    let is_blank = |it: char| stray::is_blank(it) || it == '\0';
    let first = rest.chars().next().unwrap_or_default();
    Ok(if is_blank(first) {
        (None, run(is_blank))
    } else if rest.starts_with("--") {
        (None, run(|it| it != '\n'))
    } else if let Some(comment) = rest.strip_prefix("/*") {
        (None, comment.find("*/").ok_or("a comment is not closed")? + 4)
    } else if let Some(name) = rest.strip_prefix('"') {
        (
            Some(Kind::QuotedName),
            name.find('"').filter(|&end| end > 0).ok_or("a \" holds no name or is not closed")? + 2,
        )
    } else if let Some(length) = string_length(rest) {
        (Some(Kind::Text), length.ok_or("a string is not closed")?)
    } else if first.is_ascii_digit() {
        (Some(Kind::Digits), run(|it| it.is_ascii_digit()))
    } else if first.is_alphabetic() {
        (Some(Kind::Word), run(|it| it.is_alphanumeric() || matches!(it, '_' | '$' | '#')))
    } else if stray::narrowed(first) == ';' || (first == '/' && is_alone_on_its_line(before, &rest[1..])) {
        (Some(Kind::Terminator), first.len_utf8())
    } else {
        (Some(Kind::Symbol), first.len_utf8())
    })
}

fn is_alone_on_its_line(before: &str, after: &str) -> bool {
    let is_edge = |neighbour: Option<char>| neighbour.is_none_or(|it| it == '\n');
    let is_ink = |it: &char| *it == '\n' || !stray::is_blank(*it);
    is_edge(before.chars().rev().find(is_ink)) && is_edge(after.chars().find(is_ink))
}

/// `None` unless `rest` starts like `'…'`, `N'…'`, `q'[…]'` or `Nq'[…]'`. The inner `None` is a missing end.
fn string_length(rest: &str) -> Option<Option<usize>> {
    let unprefixed = rest.strip_prefix(['n', 'N']).unwrap_or(rest);
    let after = match unprefixed.strip_prefix(['q', 'Q']) {
        Some(quoted) => after_own_delimiter(quoted.strip_prefix('\'')?),
        None => after_closing_quote(unprefixed.strip_prefix('\'')?),
    };
    Some(after.map(|after| rest.len() - after.len()))
}

fn after_own_delimiter(body: &str) -> Option<&str> {
    let mut characters = body.chars();
    let closing = match characters.next()? {
        '[' => ']',
        '(' => ')',
        '{' => '}',
        '<' => '>',
        same => same,
    };
    Some(characters.as_str().split_once(&format!("{closing}'"))?.1)
}

fn after_closing_quote(mut body: &str) -> Option<&str> {
    loop {
        let after = body.split_once('\'')?.1;
        match after.strip_prefix('\'') {
            Some(doubled) => body = doubled,
            None => return Some(after),
        }
    }
}
