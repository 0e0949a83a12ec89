//! Cuts a SQL*Plus script or saved DBMS_METADATA output into statements, so that a bad one hides no other.

use penstock_model::stray;

use super::lexer::{self, Kind, Token};

/// SQL*Plus's commands, which end with their line, and how far each may be shortened.
#[rustfmt::skip]
const COMMANDS: [(&str, usize); 30] = [
    ("ACCEPT", 3), ("BREAK", 3), ("BTITLE", 3), ("CLEAR", 2), ("COLUMN", 3), ("COMPUTE", 4), ("CONNECT", 4),
    ("DEFINE", 3), ("DESCRIBE", 4), ("DISCONNECT", 4), ("EXECUTE", 4), ("EXIT", 4), ("HOST", 2), ("PASSWORD", 5),
    ("PAUSE", 3), ("PRINT", 3), ("PROMPT", 3), ("QUIT", 4), ("REMARK", 3), ("REPFOOTER", 4), ("REPHEADER", 4),
    ("SET", 3), ("SHOW", 3), ("SPOOL", 3), ("START", 3), ("TIMING", 4), ("TTITLE", 3), ("UNDEFINE", 5),
    ("VARIABLE", 3), ("WHENEVER", 8),
];
const BLOCKS: [&str; 8] = ["PROCEDURE", "FUNCTION", "TRIGGER", "PACKAGE", "TYPE", "JAVA", "DECLARE", "BEGIN"];
#[rustfmt::skip]
const MODIFIERS: [&str; 15] = [
    "OR", "REPLACE", "EDITIONABLE", "NONEDITIONABLE", "EDITIONING", "NO", "FORCE", "NOFORCE", "PUBLIC", "SHARED",
    "UNIQUE", "BITMAP", "AND", "COMPILE", "RESOLVE",
];
const FEEDBACK: [&str; 4] =
    [" rows selected.", " row selected.", "no rows selected", "PL/SQL procedure successfully completed."];
const HEAD_TOKENS: usize = 24;
const OPENING_CHARS: usize = 80;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PieceKind {
    /// A command of SQL*Plus, by its full name. `@` is `START`.
    Command(&'static str),
    Sql,
    /// Why it cannot be cut into tokens.
    Unreadable(&'static str),
}

#[derive(Clone, Debug)]
pub struct Piece<'a> {
    pub kind: PieceKind,
    /// Without its terminator. PL/SQL keeps its last semicolon.
    pub text: &'a str,
    /// Of its first word, counted from 1.
    pub line: usize,
    /// Its first tokens, names as the dictionary holds them, without words such as OR REPLACE.
    pub head: Vec<String>,
    /// The first `&variable` outside quotes, and the first inside.
    pub variable: Option<&'a str>,
    pub quoted_variable: Option<&'a str>,
}

pub fn split(script: &str) -> Vec<Piece<'_>> {
    let (mut pieces, mut at, mut line) = (Vec::new(), 0, 1);
    while at < script.len() {
        let rest = &script[at..];
        let length = match lexer::scan(&script[..at], rest) {
            Ok((None | Some(Kind::Terminator), length)) => length,
            _ if is_spool_noise(opening(rest)) => first_line(rest).len(),
            _ => {
                let (piece, length) = command(rest, line).unwrap_or_else(|| statement(script, at, line));
                pieces.push(piece);
                length
            }
        };
        line += rest[..length].matches('\n').count();
        at += length;
    }
    pieces
}

fn first_line(text: &str) -> &str {
    text.split('\n').next().unwrap_or_default()
}

/// Enough of the first line to tell what it is. A whole script can stand on one.
fn opening(text: &str) -> &str {
    first_line(&text[..text.char_indices().nth(OPENING_CHARS).map_or(text.len(), |(at, _)| at)])
}

/// What SQL*Plus writes around a query's result.
fn is_spool_noise(line: &str) -> bool {
    let words = line.trim().trim_start_matches(|it: char| it.is_ascii_digit());
    line.starts_with("SQL>") || line.starts_with("DBMS_METADATA.GET_") || FEEDBACK.contains(&words)
}

fn command_name(line: &str) -> Option<&'static str> {
    let word = line.split(|it: char| it.is_whitespace() || it == ';').next().unwrap_or_default().to_uppercase();
    let is_it = |(name, shortest): &(&str, usize)| word.len() >= *shortest && name.starts_with(&word);
    match line.chars().next() {
        Some('@') => Some("START"),
        Some('!') => Some("HOST"),
        _ => COMMANDS.into_iter().find(is_it).map(|(name, _)| name),
    }
}

fn command(rest: &str, line: usize) -> Option<(Piece<'_>, usize)> {
    let (name, mut length) = (command_name(opening(rest))?, 0);
    for part in rest.split_inclusive('\n') {
        length += part.len();
        if matches!(name, "REMARK" | "PROMPT") || !part.trim_end().ends_with(" -") {
            break;
        }
    }
    let text = rest[..length].trim_end().trim_end_matches(';');
    let head = text.split_whitespace().take(HEAD_TOKENS).map(str::to_uppercase).collect();
    let (variable, quoted_variable) = (variable_in(text), None);
    Some((Piece { kind: PieceKind::Command(name), text, line, head, variable, quoted_variable }, length))
}

fn variable_at(text: &str) -> Option<&str> {
    let name = text.strip_prefix('&')?;
    let name = name.strip_prefix('&').unwrap_or(name);
    let length = name.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(name.len());
    (length > 0).then(|| &text[..text.len() - name.len() + length])
}

fn variable_in(text: &str) -> Option<&str> {
    text.match_indices('&').find_map(|(at, _)| variable_at(&text[at..]))
}

/// DBMS_METADATA writes no terminators by default, so a statement also ends where a line begins another.
fn begins_another(line: &str, previous: &Token<'_>, is_block: bool) -> bool {
    let mut words = line.split_whitespace().map(str::to_uppercase);
    let (first, second) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
    let is_statement = matches!(first.as_str(), "CREATE" | "ALTER" | "GRANT" | "REVOKE")
        || matches!((first.as_str(), second.as_str()), ("COMMENT", "ON") | ("DROP" | "TRUNCATE", "TABLE"));
    match is_block {
        true => is_statement || (previous.is(";") && first == "SHOW" && second.starts_with("ERR")),
        false => is_statement && !["(", ",", "GRANT", "REVOKE", "WITH", "AUDIT"].iter().any(|it| previous.is(it)),
    }
}

fn statement(script: &str, start: usize, line: usize) -> (Piece<'_>, usize) {
    let mut piece =
        Piece { kind: PieceKind::Sql, text: "", line, head: Vec::new(), variable: None, quoted_variable: None };
    let (mut at, mut previous, mut starts_line) = (start, None::<Token<'_>>, false);
    while at < script.len() {
        let rest = &script[at..];
        let (kind, length) = match lexer::scan(&script[..at], rest) {
            Ok(scanned) => scanned,
            Err(cause) => {
                piece.kind = PieceKind::Unreadable(cause);
                at += first_line(rest).len();
                break;
            }
        };
        let text = &rest[..length];
        let Some(kind) = kind else {
            starts_line |= text.contains('\n');
            at += length;
            continue;
        };
        let defined = piece.head.get(usize::from(piece.head.first().is_some_and(|it| it == "CREATE")));
        let is_block = defined.is_some_and(|word| BLOCKS.contains(&word.as_str()));
        // A trigger on DDL names statements in its head, before any semicolon.
        let is_event = |it: &Token<'_>| ["BEFORE", "AFTER", "OR"].iter().any(|word| it.is(word));
        let is_over = |it: Token<'_>| {
            let is_call = is_block && text == "DBMS_METADATA" && !it.is(";");
            (is_spool_noise(opening(rest)) && !is_call)
                || (!is_event(&it) && begins_another(opening(rest), &it, is_block))
        };
        if (kind == Kind::Terminator && (text == "/" || !is_block)) || (starts_line && previous.is_some_and(is_over)) {
            break;
        }
        if kind == Kind::Symbol && text.chars().any(|it| stray::describe(it).is_some()) {
            piece.kind = PieceKind::Unreadable(
                "it has a curly quote or a full-width character outside quotes; type the plain one",
            );
        }
        let token = Token { kind, text, start: at };
        if piece.head.len() < HEAD_TOKENS && !(piece.head.len() == 1 && MODIFIERS.iter().any(|it| token.is(it))) {
            piece.head.push(token.name().unwrap_or_else(|| text.chars().take(40).collect()));
        }
        match kind {
            Kind::Text | Kind::QuotedName => piece.quoted_variable = piece.quoted_variable.or(variable_in(text)),
            _ => piece.variable = piece.variable.or(variable_at(rest)),
        }
        (previous, starts_line, at) = (Some(token), false, at + length);
        piece.text = &script[start..at];
    }
    (piece, at - start)
}
