//! A script's tokens.

use penstock_model::stray;

use super::datum::Datum;
use super::number;
use crate::span::{Checked, NARROW, STRAIGHTEN, Span};

/// Longer ones come before those that they start with.
const SYMBOLS: &str = "== != <> <= >= && || < > = + - * / % ! ? : ( ) [ ] ,";

#[derive(Clone, Debug)]
pub(super) enum Token {
    Word(String),
    Backquoted(String),
    Literal(Datum),
    Symbol(&'static str),
    End,
}

type Scanned<T> = Result<T, &'static str>;

/// The last is [`Token::End`].
pub(super) fn tokens(text: &str) -> Checked<Vec<(Token, Span)>> {
    let (mut tokens, mut start) = (Vec::new(), 0);
    while let Some(first) = text[start..].chars().next() {
        let (token, length) =
            scan(&text[start..], first).map_err(|message| Span::new(start, start + first.len_utf8()).flaw(message))?;
        tokens.extend(token.map(|token| (token, Span::new(start, start + length))));
        start += length;
    }
    let end = tokens.last().map_or(0, |(_, span)| span.end);
    tokens.push((Token::End, Span::new(end, end)));
    Ok(tokens)
}

/// Blanks and comments are no token.
fn scan(rest: &str, first: char) -> Scanned<(Option<Token>, usize)> {
    let run = |belongs: fn(char) -> bool| &rest[..rest.find(|it| !belongs(it)).unwrap_or(rest.len())];
    let (token, length) = match first {
        _ if stray::is_blank(first) => return Ok((None, run(stray::is_blank).len())),
        '#' => return Ok((None, run(|it| !matches!(it, '\n' | '\r')).len())),
        '/' if rest.starts_with("/*") => {
            return Ok((None, rest[2..].find("*/").ok_or("This comment is not closed.")? + 4));
        }
        '`' => quoted(rest, first).map(|(name, length)| (Token::Backquoted(name), length))?,
        '\'' | '"' => quoted(rest, first).map(|(text, length)| (Token::Literal(Datum::Text(text)), length))?,
        '0'..='9' => {
            let digits = run(|it| it.is_alphanumeric() || matches!(it, '.' | '_'));
            let number = number::parse(digits).ok_or("Write a number as 123 or 1.5, and a column in backquotes.")?;
            (Token::Literal(number), digits.len())
        }
        _ if first.is_alphabetic() || first == '_' => {
            let word = run(|it| it.is_alphanumeric() || matches!(it, '_' | '$'));
            (keyword(word).map_or_else(|| Token::Word(word.into()), Token::Literal), word.len())
        }
        ';' => return Err("A script is one statement. Put several inside e_compose(a, b), with commas between them."),
        _ if stray::is_full_width(first) => return Err(NARROW),
        _ if stray::is_curly_quote(first) => return Err(STRAIGHTEN),
        _ => {
            let symbol = SYMBOLS.split(' ').find(|symbol| rest.starts_with(symbol));
            let symbol = symbol.ok_or("This character has no meaning in a script. Text goes in quotes.")?;
            (Token::Symbol(symbol), symbol.len())
        }
    };
    Ok((Some(token), length))
}

fn keyword(word: &str) -> Option<Datum> {
    match word.to_ascii_lowercase().as_str() {
        "true" => Some(Datum::Bool(true)),
        "false" => Some(Datum::Bool(false)),
        "null" => Some(Datum::Null),
        _ => None,
    }
}

/// What the quotes hold, and the length with them.
fn quoted(text: &str, quote: char) -> Scanned<(String, usize)> {
    const BAD_CODE: &str = "In this text, a \\u is not followed by the four hex digits of a character.";
    // As in Java, a character beyond the first plane is written as two \u codes.
    let mut units = Vec::new();
    let mut characters = text.char_indices().skip(1).peekable();
    while let Some((at, mut character)) = characters.next() {
        if character == quote && characters.next_if(|&(_, next)| next == quote).is_none() {
            return Ok((String::from_utf16(&units).map_err(|_| BAD_CODE)?, at + 1));
        }
        // Any other backslash stays, for regular expressions.
        if character == '\\'
            && quote != '`'
            && let Some((_, escaped)) = characters.next_if(|&(_, next)| "nrt0u\\'\"".contains(next))
        {
            character = match escaped {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                '0' => '\0',
                'u' => {
                    let digits: String = characters.by_ref().take(4).map(|(_, digit)| digit).collect();
                    units.push(u16::from_str_radix(&digits, 16).map_err(|_| BAD_CODE)?);
                    continue;
                }
                same => same,
            };
        }
        units.extend_from_slice(character.encode_utf16(&mut [0; 2]));
    }
    Err("This quote is not closed.")
}
