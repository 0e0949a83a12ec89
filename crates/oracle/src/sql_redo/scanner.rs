//! Words, names and literals, borrowed from the text. There are no comments: `--` outside a string is an error.

use std::borrow::Cow;

use crate::error::{Cause, RedoError, Result};

#[derive(Debug)]
pub(crate) enum Literal<'a> {
    Null,
    Text(Cow<'a, str>),
    /// Without quotes.
    Number(&'a str),
    /// The UTF-16 units of `UNISTR(…) || UNISTR(…)`. A surrogate pair may span two calls.
    National(Vec<u16>),
    Hex(Cow<'a, str>),
    /// `is_plain` is false if a mask or a calendar says that the text is not year, month, day and time of day.
    Moment {
        text: Cow<'a, str>,
        is_plain: bool,
    },
    YearToMonth(Cow<'a, str>),
    DayToSecond(Cow<'a, str>),
    EmptyClob,
    EmptyBlob,
    /// Stands in for a 32K string whose value follows.
    EmptyString,
    Unsupported,
}

pub(super) struct Scanner<'a> {
    length: usize,
    /// Never starts with a blank.
    rest: &'a str,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { length: text.len(), rest: text.trim_ascii_start() }
    }

    fn advance(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest.trim_ascii_start();
        taken
    }

    fn run(&self, belongs: impl Fn(u8) -> bool) -> &'a str {
        &self.rest[..self.rest.bytes().position(|byte| !belongs(byte)).unwrap_or(self.rest.len())]
    }

    #[cold]
    fn unexpected(&self, wanted: &str) -> RedoError {
        let offset = self.length - self.rest.len();
        Cause::MalformedSql.because(format!("expected {wanted} after {offset} bytes of SQL_REDO"))
    }

    #[inline]
    pub fn take(&mut self, symbols: &str) -> bool {
        let seen = self.rest.starts_with(symbols);
        if seen {
            self.advance(symbols.len());
        }
        seen
    }

    pub fn expect(&mut self, symbols: &str) -> Result<()> {
        if self.take(symbols) { Ok(()) } else { Err(self.unexpected(&format!("`{symbols}`"))) }
    }

    pub fn expect_end(&mut self) -> Result<()> {
        self.take(";");
        if self.rest.is_empty() { Ok(()) } else { Err(self.unexpected("the end")) }
    }

    /// Empty if no word comes next.
    pub fn peek_word(&self) -> &'a str {
        self.run(is_in_word)
    }

    pub fn word(&mut self) -> Result<&'a str> {
        match self.peek_word() {
            "" => Err(self.unexpected("a word")),
            word => Ok(self.advance(word.len())),
        }
    }

    #[inline]
    pub fn take_word(&mut self, word: &str) -> bool {
        let (rest, word) = (self.rest.as_bytes(), word.as_bytes());
        let ends = || !rest.get(word.len()).is_some_and(|&byte| is_in_word(byte));
        rest.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
            && ends()
            && !self.advance(word.len()).is_empty()
    }

    pub fn expect_words(&mut self, words: &[&str]) -> Result<()> {
        match words.iter().find(|word| !self.take_word(word)) {
            Some(missing) => Err(self.unexpected(&format!("`{missing}`"))),
            None => Ok(()),
        }
    }

    pub fn count(&mut self) -> Result<usize> {
        let digits = self.peek_word();
        let count = digits.parse().map_err(|_| self.unexpected("a whole number"))?;
        self.advance(digits.len());
        Ok(count)
    }

    pub fn name(&mut self) -> Result<&'a str> {
        let length = self.rest.strip_prefix('"').and_then(|name| name.bytes().position(|byte| byte == b'"'));
        let length = length.ok_or_else(|| self.unexpected("a quoted name"))?;
        Ok(&self.advance(length + 2)[1..=length])
    }

    pub fn string(&mut self) -> Result<Cow<'a, str>> {
        let body = self.rest.strip_prefix('\'').ok_or_else(|| self.unexpected("a string"))?;
        let (mut end, mut has_quotes) = (0, false);
        loop {
            end +=
                memchr::memchr(b'\'', &body.as_bytes()[end..]).ok_or_else(|| self.unexpected("a string that ends"))?;
            if !body[end + 1..].starts_with('\'') {
                self.advance(end + 2);
                return Ok(if has_quotes { body[..end].replace("''", "'").into() } else { body[..end].into() });
            }
            (end, has_quotes) = (end + 2, true);
        }
    }

    pub fn literal(&mut self) -> Result<Literal<'a>> {
        match self.rest.as_bytes().first() {
            Some(b'\'') => return Ok(Literal::Text(self.string()?)),
            Some(b'0'..=b'9' | b'-' | b'+' | b'.') => {
                let number = self.run(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E'));
                return Ok(Literal::Number(self.advance(number.len())));
            }
            _ => {}
        }
        if self.take("/* JSON */") {
            self.expect_words(&["HEXTORAW"])?;
            return self.argument().map(|_| Literal::Unsupported);
        }
        let unknown = Self { ..*self };
        Ok(match self.advance(self.peek_word().len()) {
            "NULL" | "null" => Literal::Null,
            "TO_DATE" | "TO_TIMESTAMP" | "TO_TIMESTAMP_TZ" => self.moment()?,
            "HEXTORAW" => Literal::Hex(self.argument()?),
            "UNISTR" => self.national()?,
            "TO_YMINTERVAL" => Literal::YearToMonth(self.argument()?),
            "TO_DSINTERVAL" => Literal::DayToSecond(self.argument()?),
            "EMPTY_CLOB" if self.take("()") => Literal::EmptyClob,
            "EMPTY_BLOB" if self.take("()") => Literal::EmptyBlob,
            "LM_EMPTY_STRING" => Literal::EmptyString,
            "Unsupported" => {
                self.take_word("Type");
                Literal::Unsupported
            }
            _ => return Err(unknown.unexpected("a value")),
        })
    }

    fn argument(&mut self) -> Result<Cow<'a, str>> {
        self.expect("(")?;
        let argument = self.string()?;
        self.expect(")")?;
        Ok(argument)
    }

    fn moment(&mut self) -> Result<Literal<'a>> {
        self.expect("(")?;
        let (text, mut is_plain) = (self.string()?, true);
        if self.take(",") {
            is_plain = is_plain_mask(&self.string()?);
            if self.take(",") {
                let settings = self.string()?.to_ascii_uppercase();
                is_plain &= !settings.contains("CALENDAR") || settings.contains("GREGORIAN");
            }
        }
        self.expect(")")?;
        Ok(Literal::Moment { text, is_plain })
    }

    fn national(&mut self) -> Result<Literal<'a>> {
        let mut units = Vec::new();
        loop {
            let escaped = self.argument()?;
            unescape(&escaped, &mut units).ok_or_else(|| self.unexpected("four hex digits after each \\"))?;
            if !self.take("||") {
                return Ok(Literal::National(units));
            }
            self.expect_words(&["UNISTR"])?;
        }
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn is_plain_mask(mask: &str) -> bool {
    const PLAIN: &str = "YYYY-MM-DD HH24:MI:SS";
    let start = mask.strip_prefix(['S', 's']).unwrap_or(mask).get(..PLAIN.len());
    start.is_some_and(|start| start.eq_ignore_ascii_case(PLAIN))
}

fn unescape(mut text: &str, units: &mut Vec<u16>) -> Option<()> {
    while let Some((plain, escape)) = text.split_once('\\') {
        units.extend(plain.encode_utf16());
        let mut unit = [0, b'\\'];
        text = match escape.strip_prefix('\\') {
            Some(after) => after,
            None => {
                let (digits, after) = escape.split_at_checked(4)?;
                hex::decode_to_slice(digits, &mut unit).ok()?;
                after
            }
        };
        units.push(u16::from_be_bytes(unit));
    }
    units.extend(text.encode_utf16());
    Some(())
}
