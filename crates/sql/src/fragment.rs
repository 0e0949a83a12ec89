//! The pieces of SQL in a batch job's script. They are read only as far as it takes to put them together safely.

use std::ops::Range;

use penstock_model::DatabaseKind;

use crate::lexer::{Dialect, Lexeme, Lexer, SyntaxError, Token};

/// What may follow the rows of a query, and so has to come after a LIMIT.
const ENDINGS: [&str; 3] = ["LIMIT", "FOR", "LOCK"];

#[derive(Clone, Debug)]
pub struct Fragment<'a> {
    text: &'a str,
    /// Those outside all parentheses, and the outermost parentheses themselves.
    outer: Vec<Token>,
}

impl<'a> Fragment<'a> {
    /// Without the comments and semicolons at its end.
    pub fn new(text: &'a str, server: DatabaseKind) -> Result<Self, SyntaxError> {
        let is_oracle = server == DatabaseKind::Oracle;
        let dialect = Dialect { ansi_quotes: is_oracle, no_backslash_escapes: is_oracle, ..Dialect::default() };
        // To Oracle, # is a letter.
        let readable = if is_oracle { text.replace('#', "_") } else { text.into() };
        let (mut outer, mut depth) = (Vec::new(), 0_usize);
        for token in Lexer::new(&readable, dialect) {
            let token = token?;
            if token.is_symbol(')') {
                depth = depth.checked_sub(1).ok_or(SyntaxError("a ) has no (".into()))?;
            }
            let is_outer = depth == 0;
            depth += usize::from(token.is_symbol('('));
            outer.extend(is_outer.then_some(token));
        }
        if depth > 0 {
            return Err(SyntaxError("a ( is not closed".into()));
        }
        while outer.pop_if(|token| token.is_symbol(';')).is_some() {}
        Ok(Self { text: &text[..outer.last().map_or(0, |token| token.span.end)], outer })
    }

    pub fn text(&self) -> &'a str {
        self.text.trim_start()
    }

    pub fn has_several_statements(&self) -> bool {
        self.outer.iter().any(|token| token.is_symbol(';'))
    }

    /// The places of what its semicolons part, in the text that it was made from.
    pub fn pieces(&self) -> Vec<Range<usize>> {
        let cuts = self.outer.iter().filter(|token| token.is_symbol(';')).map(|token| token.span.start);
        let starts = [0].into_iter().chain(cuts.clone().map(|cut| cut + 1));
        starts.zip(cuts.chain([self.text.len()])).map(|(start, end)| start..end).collect()
    }

    /// Outside parentheses, and not as the name in `t.name`.
    pub fn has_keyword(&self, keyword: &str) -> bool {
        self.place_of(&[keyword]).is_some()
    }

    fn place_of(&self, keywords: &[&str]) -> Option<usize> {
        let is_name = |place: usize| place > 0 && self.outer[place - 1].is_symbol('.');
        (0..self.outer.len()).find(|&place| keywords.iter().any(|it| self.outer[place].is(it)) && !is_name(place))
    }

    pub fn begins_with(&self, keywords: &[&str]) -> bool {
        self.place_of(keywords) == Some(0)
    }

    pub fn is_query(&self) -> bool {
        let opens = self.outer.first().is_some_and(|token| token.is_symbol('('));
        (opens || self.begins_with(&["SELECT", "WITH"])) && !self.has_keyword("INTO")
    }

    pub fn is_for_update(&self) -> bool {
        self.outer.windows(2).any(|pair| pair[0].is("FOR") && pair[1].is("UPDATE"))
    }

    /// Whether [`Self::without_rows`] cuts something off.
    pub fn has_ending(&self) -> bool {
        self.place_of(&ENDINGS).is_some()
    }

    /// A MySQL query that has its columns and no row.
    pub fn without_rows(&self) -> String {
        let end = self.place_of(&ENDINGS).map_or(self.text.len(), |place| self.outer[place].span.start);
        format!("{}\nLIMIT 0", &self.text[..end])
    }

    fn text_of(&self, tokens: &[Token]) -> &'a str {
        tokens.first().zip(tokens.last()).map_or("", |(first, last)| &self.text[first.span.start..last.span.end])
    }

    /// What its commas part.
    pub fn items(&self) -> Vec<&'a str> {
        self.outer.split(|token| token.is_symbol(',')).map(|item| self.text_of(item)).collect()
    }

    /// Its comma-separated expressions, each without the alias after its AS.
    pub fn expressions(&self) -> Vec<&'a str> {
        let items = self.outer.split(|token| token.is_symbol(','));
        let text = |item: &[Token]| {
            let is_aliased = item.len() > 2 && item[item.len() - 2].is("AS");
            self.text_of(&item[..item.len() - if is_aliased { 2 } else { 0 }])
        };
        items.map(text).collect()
    }

    /// For one expression. Only the `name` that the server gives it tells an alias without AS from an operand.
    pub fn without_alias(&self, name: &str) -> &'a str {
        let ends_operand = |token: &Token| token.is_symbol(')') || !matches!(token.lexeme, Lexeme::Symbol(_));
        match self.outer.split_last() {
            Some((last, rest)) if last.name() == Some(name) && rest.last().is_some_and(ends_operand) => {
                self.text_of(rest)
            }
            _ => self.text(),
        }
    }
}

/// The parts of a MySQL name such as ``shop.`order` ``. A bare part may hold a hyphen. `None` for anything else.
pub fn name_parts(text: &str) -> Option<Vec<String>> {
    let (mut parts, mut end) = (vec![String::new()], 0);
    for token in Lexer::new(text.trim(), Dialect::default()) {
        let Token { lexeme, span } = token.ok()?;
        match lexeme {
            _ if std::mem::replace(&mut end, span.end) != span.start => return None,
            Lexeme::Word(name) | Lexeme::QuotedName(name) => parts.last_mut()?.push_str(&name),
            Lexeme::Symbol('-') => parts.last_mut()?.push('-'),
            Lexeme::Symbol('.') => parts.push(String::new()),
            _ => return None,
        }
    }
    (end == text.trim().len() && parts.iter().all(|part| !part.is_empty())).then_some(parts)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Fragment<'_> {
        Fragment::new(text, DatabaseKind::Mysql).unwrap()
    }

    #[test]
    fn only_what_stands_outside_quotes_and_parentheses_counts() {
        let filter = read(" a = 'limit;' AND t.limit IN (SELECT 1 LIMIT 1); -- done");
        assert!(!filter.has_keyword("LIMIT") && !filter.has_several_statements());
        assert!(filter.text().ends_with("LIMIT 1)"));
        assert!(read("1 limit 10").has_keyword("LIMIT") && read("1; DROP TABLE t").has_several_statements());
        assert!(Fragment::new("1) OR (1", DatabaseKind::Mysql).is_err());
        assert_eq!(read("SELECT a FROM t LIMIT 5 FOR UPDATE").without_rows(), "SELECT a FROM t \nLIMIT 0");
    }

    #[test]
    fn a_list_falls_into_expressions() {
        let list = read("id, CAST(a AS CHAR) as b,IF(a, ',', 2)");
        assert_eq!(list.expressions(), ["id", "CAST(a AS CHAR)", "IF(a, ',', 2)"]);
        assert_eq!(Fragment::new("SERIAL#, '\\'", DatabaseKind::Oracle).unwrap().expressions(), ["SERIAL#", "'\\'"]);
    }

    #[test]
    fn a_name_is_words_and_nothing_else() {
        assert_eq!(name_parts(" my-shop.`a.b` "), Some(vec!["my-shop".into(), "a.b".into()]));
        assert_eq!(["t x", "t#x", "a.", "", "f(x)"].map(name_parts), [None, None, None, None, None]);
    }
}
