//! Finds a text's translation: exactly, or by taking the entries that have placeholders as patterns.
//!
//! In a pattern, `{name}` is a value and stays as it is. `{+name}` is a phrase of the server's own, such as `3 tables`,
//! and the pattern applies only if that can be translated too. `{*name}` is a cause, translated if it can be.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::fill;

/// In the packed form, these part the pages' texts from the server's, one entry from the next, and an entry's halves.
pub const SEPARATORS: [&str; 3] = ["\u{1d}", "\u{1e}", "\u{1f}"];
/// How many patterns may lie inside one another.
const DEPTH: usize = 3;
/// A page's entry with fewer letters of its own, such as `Edit the {item}`, would catch texts that are not its.
const TELLING_LETTERS: usize = 12;
/// A longer text is some server's dump, and not worth searching.
const LONGEST_BYTES: usize = 4096;

pub struct Catalog<'a> {
    pages: HashMap<&'a str, &'a str>,
    messages: HashMap<&'a str, &'a str>,
    /// The most specific first.
    patterns: Vec<(Pattern<'a>, &'a str)>,
}

impl<'a> Catalog<'a> {
    pub fn unpack(packed: &'a str) -> Self {
        let [parts, entries, halves] = SEPARATORS;
        let (pages, messages) = packed.split_once(parts).unwrap_or_default();
        let read = |part: &'a str| part.split(entries).filter_map(move |entry| entry.split_once(halves));
        let patterns_of = |part: &'a str| read(part).map(|(english, chinese)| (Pattern::new(english), chinese));
        let telling = patterns_of(pages).filter(|(pattern, _)| pattern.letters() >= TELLING_LETTERS);
        let mut patterns: Vec<_> = patterns_of(messages).chain(telling).collect();
        patterns.retain(|(pattern, _)| !pattern.slots.is_empty());
        patterns.sort_by_cached_key(|(pattern, _)| Reverse(pattern.specificity()));
        Self { pages: read(pages).collect(), messages: read(messages).collect(), patterns }
    }

    pub fn exact(&self, english: &str) -> Option<&'a str> {
        self.pages.get(english).or_else(|| self.messages.get(english)).copied()
    }

    pub fn told(&self, english: &str) -> Option<String> {
        let searched = || (english.len() <= LONGEST_BYTES).then(|| self.search(english, DEPTH))?;
        self.exact(english).map(String::from).or_else(searched)
    }

    /// As a whole, or else sentence by sentence if each of them is known.
    fn search(&self, english: &str, depth: usize) -> Option<String> {
        let by_sentence = || english.split_inclusive(". ").map(|it| self.phrase(it.trim_end(), depth)).collect();
        let has_sentences = english.contains(". ") && english.ends_with('.');
        self.by_pattern(english, depth).or_else(|| has_sentences.then(by_sentence)?)
    }

    fn by_pattern(&self, english: &str, depth: usize) -> Option<String> {
        let depth = depth.checked_sub(1)?;
        self.patterns.iter().find_map(|(pattern, chinese)| {
            let mut values = Vec::new();
            for (name, value) in pattern.values(english)? {
                let value = match name.chars().next() {
                    Some('+') => self.phrase(value, depth)?,
                    Some('*') => self.phrase(value, depth).unwrap_or_else(|| value.into()),
                    _ => value.into(),
                };
                values.push((name, value));
            }
            Some(fill(chinese, &values))
        })
    }

    /// Not among the pages' texts, where a column called `Name` would be found.
    fn phrase(&self, english: &str, depth: usize) -> Option<String> {
        let exact = self.messages.get(english).map(|chinese| String::from(*chinese));
        exact.or_else(|| self.counted(english)).or_else(|| self.listed(english)).or_else(|| self.search(english, depth))
    }

    /// `throttles, tags`.
    fn listed(&self, english: &str) -> Option<String> {
        let items: Option<Vec<_>> = english.split(", ").map(|item| self.messages.get(item).copied()).collect();
        Some(items?.join("、"))
    }

    /// `3 tables`, by the entry `{count} table`.
    fn counted(&self, english: &str) -> Option<String> {
        let (count, noun) = english.split_once(' ').filter(|(count, _)| count.parse::<f64>().is_ok())?;
        let chinese = self.exact(&format!("{{count}} {}", noun.strip_suffix('s').unwrap_or(noun)))?;
        Some(fill(chinese, &[("count", count.into())]))
    }
}

pub struct Pattern<'a> {
    start: &'a str,
    /// Each placeholder's name, with the text that follows it.
    pub slots: Vec<(&'a str, &'a str)>,
}

impl<'a> Pattern<'a> {
    pub fn new(template: &'a str) -> Self {
        let mut parts = template.split('{');
        let start = parts.next().unwrap_or_default();
        let is_name = |name: &str| name.chars().all(|it| it.is_ascii_alphanumeric() || "_+*".contains(it));
        match parts.map(|part| part.split_once('}').filter(|(name, _)| is_name(name))).collect::<Option<Vec<_>>>() {
            Some(slots) => Self { start, slots },
            // The braces are the text's own, as in a sample of JSON.
            None => Self { start: template, slots: Vec::new() },
        }
    }

    pub fn pieces(&self) -> impl Iterator<Item = &'a str> {
        std::iter::once(self.start).chain(self.slots.iter().map(|(_, piece)| *piece))
    }

    pub fn letters(&self) -> usize {
        self.pieces().flat_map(str::bytes).filter(u8::is_ascii_alphabetic).count()
    }

    pub fn phrases(&self) -> usize {
        self.slots.iter().filter(|(name, _)| name.starts_with('+')).count()
    }

    fn specificity(&self) -> (usize, usize) {
        (self.pieces().map(str::len).sum(), self.phrases())
    }

    /// Each value ends where the next piece first appears, so one pass decides.
    fn values<'t>(&self, text: &'t str) -> Option<Vec<(&'a str, &'t str)>> {
        let (&(last, end), others) = self.slots.split_last()?;
        let mut rest = text.strip_prefix(self.start)?.strip_suffix(end)?;
        let mut values = Vec::new();
        for &(name, piece) in others {
            let (value, after) = rest.split_once(piece)?;
            values.push((name, value));
            rest = after;
        }
        values.push((last, rest));
        values.iter().all(|(_, value)| !value.is_empty()).then_some(values)
    }
}
