//! What an account may do, from the output of `SHOW GRANTS`.

use crate::lexer::Dialect;
use crate::parser::Parser;

/// `None` stands for `*`.
struct Grant {
    revoked: bool,
    privileges: Vec<String>,
    database: Option<String>,
    table: Option<String>,
}

pub struct Grants(Vec<Grant>);

impl Grants {
    /// Lines that grant roles or routines, and privileges on single columns, count for nothing.
    pub fn new<'a>(lines: impl IntoIterator<Item = &'a str>) -> Self {
        Self(lines.into_iter().filter_map(parse).collect())
    }

    /// With no database it asks for the global privilege; with no table, for the whole database.
    pub fn allow(&self, privilege: &str, database: Option<&str>, table: Option<&str>) -> bool {
        let applies = |grant: &&Grant| {
            grant.privileges.iter().any(|held| held == privilege || held == "ALL PRIVILEGES")
                && match (&grant.database, &grant.table) {
                    (None, _) => true,
                    (Some(pattern), None) => database.is_some_and(|name| matches_pattern(pattern, name)),
                    (Some(on), Some(name)) => database == Some(on) && table == Some(name),
                }
        };
        let (revokes, grants): (Vec<_>, Vec<_>) = self.0.iter().filter(applies).partition(|grant| grant.revoked);
        // A partial revoke takes away only what was granted globally.
        grants.iter().any(|grant| revokes.is_empty() || grant.database.is_some())
    }
}

fn parse(line: &str) -> Option<Grant> {
    let mut parser = Parser::new(line, Dialect::default(), "").ok()?;
    let revoked = !parser.take("GRANT") && parser.take("REVOKE");
    let mut privileges = vec![String::new()];
    while !parser.take("ON") {
        let current = privileges.last_mut()?;
        if parser.take_symbol(',') {
            privileges.push(String::new());
        } else if let Ok(word) = parser.name() {
            *current = format!("{current} {word}").trim().to_uppercase();
        } else {
            parser.peek()?;
            parser.skip();
            current.clear();
        }
    }
    let level =
        |parser: &mut Parser<'_>| if parser.take_symbol('*') { Some(None) } else { parser.name().ok().map(Some) };
    let database = level(&mut parser)?;
    parser.take_symbol('.').then_some(())?;
    Some(Grant { revoked, privileges, database, table: level(&mut parser)? })
}

/// A database in a grant is a LIKE pattern.
fn matches_pattern(pattern: &str, name: &str) -> bool {
    let name: Vec<char> = name.chars().collect();
    // matched[n]: the pattern so far matches the name's first n characters.
    let mut matched: Vec<bool> = (0..=name.len()).map(|length| length == 0).collect();
    let mut pattern = pattern.chars();
    while let Some(symbol) = pattern.next() {
        let literal = if symbol == '\\' { pattern.next() } else { Some(symbol) };
        matched = (0..=name.len())
            .map(|length| match symbol {
                '%' => matched[..=length].contains(&true),
                _ => length > 0 && matched[length - 1] && (symbol == '_' || literal == Some(name[length - 1])),
            })
            .collect();
    }
    matched[name.len()]
}
