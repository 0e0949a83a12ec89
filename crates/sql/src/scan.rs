//! Questions about a statement's literals that need no grammar.

use crate::lexer::{Dialect, Lexeme, Lexer, Token};

const CLOCK_FUNCTIONS: &[&str] =
    &["NOW", "CURRENT_TIMESTAMP", "CURRENT_DATE", "CURRENT_TIME", "CURDATE", "CURTIME", "LOCALTIME", "LOCALTIMESTAMP"];
const BYTE_TYPES: &[&str] = &["BINARY", "VARBINARY", "TINYBLOB", "BLOB", "MEDIUMBLOB", "LONGBLOB", "BYTE"];

/// The moments that a statement may read in its session's time zone: strings that start like a date, and `None` for
/// the present.
pub fn moments(text: &str, dialect: Dialect) -> Vec<Option<String>> {
    let is_date = |text: &str| {
        let mut parts = text.splitn(3, '-');
        parts.next().is_some_and(|year| year.len() == 4 && year.parse::<u16>().is_ok_and(|year| year > 1970))
            && parts.count() == 2
    };
    let moment = |token: Token| match token.lexeme {
        Lexeme::Text(text) => is_date(&text).then_some(Some(text)),
        _ => CLOCK_FUNCTIONS.iter().any(|name| token.is(name)).then_some(None),
    };
    Lexer::new(text, dialect).map_while(Result::ok).filter_map(moment).collect()
}

/// Whether a string beyond ASCII may stand for its bytes, by an introducer or a binary type.
pub(crate) fn has_byte_string(tokens: &[Token]) -> bool {
    let is_wide = |token: &Token| matches!(&token.lexeme, Lexeme::Text(text) if !text.is_ascii());
    let is_introduced =
        |pair: &[Token]| is_wide(&pair[1]) && matches!(&pair[0].lexeme, Lexeme::Word(it) if it.starts_with('_'));
    let has_byte_type = tokens.iter().any(|token| BYTE_TYPES.iter().any(|name| token.is(name)));
    tokens.windows(2).any(is_introduced) || (has_byte_type && tokens.iter().any(is_wide))
}

/// MariaDB's `SHOW CREATE TABLE` puts a binary default between quotes as it is. Writes those that are not UTF-8 in hex.
pub fn with_hex_literals(shown: &[u8]) -> Vec<u8> {
    // One character for each byte, so that the lexer can walk over them.
    let text: String = shown.iter().copied().map(char::from).collect();
    let bytes = |text: &str| text.chars().map(|character| character as u8).collect::<Vec<_>>();
    let (mut result, mut done) = (Vec::new(), 0);
    for token in Lexer::new(&text, Dialect::default()).map_while(Result::ok) {
        if let Lexeme::Text(value) = &token.lexeme
            && std::str::from_utf8(&bytes(value)).is_err()
        {
            let hex: String = bytes(value).iter().map(|byte| format!("{byte:02x}")).collect();
            result.extend(bytes(&format!("{}X'{hex}'", &text[done..token.span.start])));
            done = token.span.end;
        }
    }
    [result, bytes(&text[done..])].concat()
}
