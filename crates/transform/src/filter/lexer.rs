//! A filter's tokens, as Penstock's sessions have the source read them.

use penstock_model::DatabaseKind::{self, Mysql, Oracle};
use penstock_model::stray;

use crate::span::{Checked, NARROW, STRAIGHTEN, Span};

/// Longer ones come before those that they start with.
const MYSQL_SYMBOLS: &str = "<=> <= >= <> != << >> && || = < > + - * / % & | ^ ~ ! ( ) , .";
const ORACLE_SYMBOLS: &str = "<= >= <> != ^= || = < > + - * / ( ) , .";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    QuotedName(String),
    Text,
    Number,
    /// Written in hex or in binary.
    Bits,
    Symbol,
}

#[derive(Clone, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    /// As it is sent to the source.
    pub text: String,
    pub span: Span,
}

impl Token {
    /// `expected` is a keyword or a symbol.
    pub fn is(&self, expected: &str) -> bool {
        self.text.eq_ignore_ascii_case(expected)
    }

    /// `list` has blanks between its entries.
    pub fn is_in(&self, list: &str) -> bool {
        list.split_ascii_whitespace().any(|expected| self.is(expected))
    }
}

type Scanned<T> = Result<T, &'static str>;

pub(super) fn tokens(text: &str, source: DatabaseKind) -> Checked<Vec<Token>> {
    let (mut tokens, mut start) = (Vec::new(), 0);
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let flaw = |message| Span::new(start, start + first.len_utf8()).flaw(message);
        if let Some(length) = blank(rest, source).map_err(flaw)? {
            start += length;
            continue;
        }
        let (kind, length) = scan(rest, first, source).map_err(flaw)?;
        let written = &rest[..length];
        let text = if kind == Kind::Text && source == Oracle { with_plain_quotes(written) } else { written.into() };
        tokens.push(Token { kind, text, span: Span::new(start, start + length) });
        start += length;
    }
    Ok(tokens)
}

fn run(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|it| !belongs(it)).unwrap_or(text.len())
}

/// The length of the blanks or the comment that `rest` starts with.
fn blank(rest: &str, source: DatabaseKind) -> Scanned<Option<usize>> {
    let is_comment = |after: &str| source == Oracle || after.chars().next().is_none_or(|it| it <= ' ');
    if rest.strip_prefix("--").is_some_and(is_comment) || (source == Mysql && rest.starts_with('#')) {
        Ok(Some(run(rest, |it| !matches!(it, '\n' | '\r'))))
    } else if let Some(body) = rest.strip_prefix("/*") {
        if body.starts_with(['!', '+']) || body.starts_with("M!") {
            return Err("The source would run this comment. Remove it, or write what it holds as part of the filter.");
        }
        Ok(Some(body.find("*/").ok_or("This comment is not closed.")? + 4))
    } else {
        Ok(Some(run(rest, stray::is_blank)).filter(|&length| length > 0))
    }
}

fn scan(rest: &str, first: char, source: DatabaseKind) -> Scanned<(Kind, usize)> {
    let is_letter = |it: char| it.is_alphanumeric() || matches!(it, '_' | '$') || (it == '#' && source == Oracle);
    if first == if source == Mysql { '`' } else { '"' } {
        let length = quoted(rest, false).ok_or("This name's quote is not closed.")?;
        let name = rest[1..length - 1].replace(&format!("{first}{first}"), &first.to_string());
        return Ok((Kind::QuotedName(name), length));
    }
    let word = run(rest, is_letter);
    if rest[word..].starts_with(['\'', '"']) {
        let (prefix, body) = (rest[..word].to_ascii_lowercase(), &rest[word..]);
        let string = match (source, prefix.as_str(), body.starts_with('\'')) {
            (Mysql, "", _) | (_, "" | "n", true) => Some((Kind::Text, quoted(body, source == Mysql))),
            (Mysql, "x" | "b", true) => Some((Kind::Bits, quoted(body, false))),
            (Oracle, "q" | "nq", true) => Some((Kind::Text, with_own_quotes(body))),
            _ => None,
        };
        if let Some((kind, length)) = string {
            let length = word + length.ok_or("This quote is not closed.")?;
            if kind == Kind::Bits && !rest[word + 1..length - 1].bytes().all(|it| it.is_ascii_hexdigit()) {
                return Err("Only digits can stand between these quotes.");
            }
            return Ok((kind, length));
        }
    }
    let number = number(rest, source);
    let digits = rest[..word].strip_prefix("0x").or(rest[..word].strip_prefix("0b"));
    if number > 0 && !rest[number..].starts_with(is_letter) {
        return Ok((Kind::Number, number));
    } else if source == Mysql && digits.is_some_and(|it| it.bytes().all(|digit| digit.is_ascii_hexdigit())) {
        return Ok((Kind::Bits, word));
    } else if word > 0 {
        return Ok((Kind::Word, word));
    }
    let symbols = if source == Mysql { MYSQL_SYMBOLS } else { ORACLE_SYMBOLS };
    let symbol = symbols.split(' ').find(|symbol| rest.starts_with(symbol));
    symbol.map(|symbol| (Kind::Symbol, symbol.len())).ok_or(match first {
        ';' => "A filter is one condition. Remove the semicolon.",
        '@' | ':' | '?' => "A filter cannot use variables. Write the value itself.",
        '`' => "Oracle quotes names with \", not with `.",
        _ if stray::is_full_width(first) => NARROW,
        _ if stray::is_curly_quote(first) => STRAIGHTEN,
        _ => "This character has no meaning in a filter. Text goes in single quotes.",
    })
}

/// The length, with both quotes.
fn quoted(text: &str, has_escapes: bool) -> Option<usize> {
    let mut bytes = text.bytes().enumerate().peekable();
    let (_, quote) = bytes.next()?;
    while let Some((at, byte)) = bytes.next() {
        if byte == b'\\' && has_escapes {
            bytes.next();
        } else if byte == quote && bytes.next_if(|&(_, next)| next == quote).is_none() {
            return Some(at + 1);
        }
    }
    None
}

/// The length of the `'[…]'` in Oracle's `q'[…]'`.
fn with_own_quotes(text: &str) -> Option<usize> {
    let opening = text[1..].chars().next()?;
    let closing = "[({<".chars().zip("])}>".chars()).find(|pair| pair.0 == opening).map_or(opening, |pair| pair.1);
    let (body, end) = (1 + opening.len_utf8(), format!("{closing}'"));
    Some(body + text[body..].find(&end)? + end.len())
}

/// Drivers look through a statement for bind variables, and not all of them know `q'[…]'`.
fn with_plain_quotes(written: &str) -> String {
    let Some((prefix, body)) = written.split_once('\'').filter(|(prefix, _)| prefix.ends_with(['q', 'Q'])) else {
        return written.into();
    };
    let mut inner = body.chars();
    inner.next();
    inner.nth_back(1);
    format!("{}'{}'", &prefix[..prefix.len() - 1], inner.as_str().replace('\'', "''"))
}

/// Zero if `rest` does not start with a number.
fn number(rest: &str, source: DatabaseKind) -> usize {
    let digits = |from: usize| run(&rest[from..], |it| it.is_ascii_digit());
    let mut length = digits(0);
    if rest[length..].starts_with('.') && length + digits(length + 1) > 0 {
        length += 1 + digits(length + 1);
    }
    if length > 0 && rest[length..].starts_with(['e', 'E']) {
        let exponent = length + 1 + usize::from(rest[length + 1..].starts_with(['+', '-']));
        if digits(exponent) > 0 {
            length = exponent + digits(exponent);
        }
    }
    length + usize::from(length > 0 && source == Oracle && rest[length..].starts_with(['f', 'F', 'd', 'D']))
}
