//! Characters that word processors, web pages and input methods put into text, and that look right or cannot be seen.

const FULL_WIDTH: std::ops::RangeInclusive<char> = '\u{ff01}'..='\u{ff5e}';

/// A byte-order mark, the zero-width characters, and DOS's end of file.
pub fn is_invisible(character: char) -> bool {
    matches!(character, '\u{feff}' | '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{1a}')
}

/// Whether it can stand between two tokens.
pub fn is_blank(character: char) -> bool {
    character.is_whitespace() || is_invisible(character)
}

pub fn is_curly_quote(character: char) -> bool {
    matches!(character, '‘' | '’' | '“' | '”')
}

pub fn is_full_width(character: char) -> bool {
    FULL_WIDTH.contains(&character)
}

/// The ASCII character that a full-width one stands for, and any other as it is.
pub fn narrowed(character: char) -> char {
    let shift = u32::from(*FULL_WIDTH.start()) - u32::from('!');
    is_full_width(character).then(|| char::from_u32(u32::from(character) - shift)).flatten().unwrap_or(character)
}

/// `None` for a character that is what it seems.
pub fn describe(character: char) -> Option<String> {
    let what = match character {
        _ if is_curly_quote(character) => "a curly quote".into(),
        _ if is_full_width(character) => format!("a full-width {}", narrowed(character)),
        _ if is_invisible(character) => "an invisible character".into(),
        _ if character.is_whitespace() && !character.is_ascii() => "a blank that is no plain space".into(),
        _ => return None,
    };
    Some(format!("U+{:04X}, {what}", u32::from(character)))
}

/// A name for a message, with each character that cannot be seen written as its number.
pub fn revealed(name: &str) -> String {
    let reveal =
        |it: char| if is_blank(it) && !it.is_ascii() { format!("<U+{:04X}>", u32::from(it)) } else { it.into() };
    name.chars().map(reveal).collect()
}

/// A fault of syntax in `text`, with what a reader cannot tell from its line and column.
pub fn explain_json(text: &str, error: serde_json::Error) -> serde_json::Error {
    // This reading knows a trailing comma, which one that skips values does not.
    let error = serde_json::from_str::<serde_json::Value>(text).err().unwrap_or(error);
    let line = text.split('\n').nth(error.line().saturating_sub(1)).unwrap_or_default();
    let hint = match line[line.floor_char_boundary(error.column().saturating_sub(1))..].chars().next() {
        _ if error.to_string().starts_with("invalid escape") => r"write a backslash as \\".into(),
        _ if error.to_string().starts_with("control character") => {
            r"close the quote, or write a line break as \n and a tab as \t".into()
        }
        Some('/' | '#') => "JSON has no comments".into(),
        Some('\'') => "JSON's quotes are double".into(),
        Some(found) if let Some(stray) = describe(found) => format!("there stands {stray}"),
        _ => return error,
    };
    serde::de::Error::custom(format_args!("{error}; {hint}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_of_json_names_its_character() {
        for (text, hint) in [
            ("{\r\n\u{a0}\"a\": 1}", "line 2 column 1; there stands U+00A0"),
            ("{\"名\": 1，\"b\": 2}", "a full-width ,"),
            ("{“a”: 1}", "a curly quote"),
            ("// a task\n{}", "no comments"),
            ("{'a': 1}", "quotes are double"),
            (r#"{"a": "C:\certs"}"#, "a backslash"),
            ("{\"a\": \"b\nc\"}", "a line break"),
            ("{\"a\": 1,}", "trailing comma"),
            ("", "EOF"),
        ] {
            let error = serde_json::from_str::<serde::de::IgnoredAny>(text).unwrap_err();
            let told = explain_json(text, error).to_string();
            assert!(told.contains(hint), "{told}");
        }
    }

    #[test]
    fn only_what_cannot_be_seen_is_revealed() {
        assert_eq!(revealed("商 店\u{a0}\u{200b}"), "商 店<U+00A0><U+200B>");
    }
}
