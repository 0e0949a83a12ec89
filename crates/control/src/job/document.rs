//! A script's JSON, with the place of every value. Numbers and booleans may be quoted, and a list of one may be bare.

use std::cell::RefCell;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use jsonc_parser::ast::{Object, Value};
use jsonc_parser::common::{Range, Ranged};
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use penstock_model::console::JobMistake;
use penstock_model::console::preview::Mistake;
use penstock_model::stray;

use super::Parameters;

pub(super) type Checked<T> = Result<T, JobMistake>;

const MOST_NOTICES: usize = 50;

pub(super) struct Document<'a> {
    text: &'a str,
    parameters: &'a Parameters,
    pub notices: RefCell<Vec<String>>,
}

impl<'a> Document<'a> {
    pub fn new(text: &'a str, parameters: &'a Parameters) -> Self {
        Self { text, parameters, notices: RefCell::default() }
    }

    /// DataX takes comments, single quotes and a comma after the last entry.
    pub fn parse(&self) -> Checked<Value<'a>> {
        let options = ParseOptions {
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_hexadecimal_numbers: false,
            allow_non_finite_numbers: false,
            ..ParseOptions::default()
        };
        let parsed = parse_to_ast(self.text, &CollectOptions::default(), &options).map_err(|error| {
            let found = self.text.get(error.range().start..).and_then(|rest| rest.chars().next());
            let cause = found.and_then(stray::describe).unwrap_or_else(|| error.kind().to_string());
            self.mistake(error.range(), "", format!("This is not valid JSON: {cause}."))
        })?;
        parsed.value.ok_or_else(|| self.mistake(Range::new(0, 0), "", "The script is empty."))
    }

    pub fn root(&'a self, value: &'a Value<'a>) -> Node<'a> {
        Node { document: self, value, field: String::new() }
    }

    pub fn mistake(&self, range: Range, field: &str, message: impl Into<String>) -> JobMistake {
        let [start, end] = [range.start, range.end.max(range.start)].map(|at| self.text.floor_char_boundary(at));
        let lines_before = self.text[..start].rsplit('\n');
        let column = lines_before.clone().next().map_or(0, |line| line.chars().count()) + 1;
        let length = self.text[start..end].lines().next().map_or(0, |line| line.chars().count());
        JobMistake {
            field: field.into(),
            mistake: Mistake { message: message.into(), line: lines_before.count(), column, length },
        }
    }

    fn note(&self, notice: String) {
        let mut notices = self.notices.borrow_mut();
        if notices.len() < MOST_NOTICES && !notices.contains(&notice) {
            notices.push(notice);
        }
    }
}

#[derive(Clone)]
pub(super) struct Node<'a> {
    document: &'a Document<'a>,
    value: &'a Value<'a>,
    /// The key that it stands under, after that of its section.
    field: String,
}

impl<'a> Node<'a> {
    pub fn fault(&self, message: impl Display) -> JobMistake {
        let message = if self.field.is_empty() { message.to_string() } else { format!("{}: {message}", self.field) };
        self.document.mistake(self.value.range(), &self.field, message)
    }

    pub fn note(&self, message: impl Display) {
        self.document.note(format!("{}: {message}", self.field));
    }

    fn unfilled(&self) -> Checked<&str> {
        match self.value {
            Value::StringLit(text) => Ok(&text.value),
            Value::NumberLit(number) => Ok(number.value),
            Value::BooleanLit(truth) => Ok(if truth.value { "true" } else { "false" }),
            Value::NullKeyword(_) => Ok("null"),
            Value::Object(_) | Value::Array(_) => Err(self.fault("Write one value here, in quotes.")),
        }
    }

    pub fn exact_text(&self) -> Checked<String> {
        self.document.parameters.fill(self.unfilled()?).map_err(|cause| self.fault(cause))
    }

    /// The server's own complaint about such a blank shows nothing wrong.
    pub fn note_stray_blanks(&self) {
        let sql = self.unfilled().unwrap_or_default().trim();
        let mut unquoted = sql.split(['\'', '"', '`']).step_by(2).flat_map(str::chars);
        if let Some(blank) = unquoted.find(|it| stray::is_blank(*it) && !it.is_ascii()).and_then(stray::describe) {
            self.note(format_args!("It has {blank}. Type a plain space."));
        }
    }

    pub fn password(&self) -> Checked<String> {
        self.document.parameters.fill_password(self.unfilled()?).map_err(|cause| self.fault(cause))
    }

    pub fn url(&self) -> Checked<String> {
        self.document.parameters.fill_url(self.unfilled()?.trim()).map_err(|cause| self.fault(cause))
    }

    /// Not blank.
    pub fn text(&self) -> Checked<String> {
        Some(self.exact_text()?.trim().to_owned())
            .filter(|it| !it.is_empty())
            .ok_or_else(|| self.fault("Enter a value."))
    }

    pub fn is_blank(&self) -> bool {
        match self.value {
            Value::StringLit(_) => self.exact_text().is_ok_and(|text| text.trim().is_empty()),
            Value::Array(list) => list.elements.is_empty(),
            other => other.as_null_keyword().is_some(),
        }
    }

    pub fn number<T: FromStr + PartialOrd + Display>(&self, range: RangeInclusive<T>) -> Checked<T> {
        let number = self.text()?.parse().ok().filter(|number| range.contains(number));
        let kind = if "0.5".parse::<T>().is_ok() { "number" } else { "whole number" };
        number.ok_or_else(|| self.fault(format_args!("Enter a {kind} from {} to {}.", range.start(), range.end())))
    }

    pub fn flag(&self) -> Checked<bool> {
        self.text()?.to_lowercase().parse().map_err(|_| self.fault("Enter true or false."))
    }

    pub fn list(&self) -> Vec<Node<'a>> {
        match self.value {
            Value::Array(list) => list.elements.iter().map(|value| Self { value, ..self.clone() }).collect(),
            _ => vec![self.clone()],
        }
    }

    /// Its keys are then named after `section`.
    pub fn fields(&self, section: &str) -> Checked<Fields<'a>> {
        let object = self.value.as_object().ok_or_else(|| self.fault("Write an object here, in braces."))?;
        let fields = Fields { node: Self { field: section.into(), ..self.clone() }, object, asked: RefCell::default() };
        let mut seen = std::collections::HashSet::new();
        match object.properties.iter().find(|it| !seen.insert(it.name.as_str())) {
            Some(twice) => Err(fields.key_fault(twice.name.range(), twice.name.as_str(), "It is given twice.")),
            None => Ok(fields),
        }
    }
}

pub(super) struct Fields<'a> {
    pub node: Node<'a>,
    object: &'a Object<'a>,
    asked: RefCell<Vec<&'static str>>,
}

impl<'a> Fields<'a> {
    fn path(&self, key: &str) -> String {
        let key: String = key.chars().take(64).collect();
        if self.node.field.is_empty() { key } else { format!("{}.{key}", self.node.field) }
    }

    fn key_fault(&self, range: Range, key: &str, message: &str) -> JobMistake {
        self.node.document.mistake(range, &self.path(key), format!("{}: {message}", self.path(key)))
    }

    /// Blank or not.
    pub fn find(&self, key: &'static str) -> Option<Node<'a>> {
        self.asked.borrow_mut().push(key);
        self.object.get(key).map(|it| Node { value: &it.value, field: self.path(key), ..self.node.clone() })
    }

    /// What is blank is absent.
    pub fn get(&self, key: &'static str) -> Option<Node<'a>> {
        self.find(key).filter(|node| !node.is_blank())
    }

    pub fn require(&self, key: &'static str) -> Checked<Node<'a>> {
        match self.find(key) {
            Some(node) if node.is_blank() => Err(node.fault("Enter a value.")),
            Some(node) => Ok(node),
            None => Err(self.key_fault(
                Range::new(self.object.range.start, self.object.range.start + 1),
                key,
                "It is missing.",
            )),
        }
    }

    pub fn number<T: FromStr + PartialOrd + Display>(
        &self,
        key: &'static str,
        range: RangeInclusive<T>,
    ) -> Checked<Option<T>> {
        self.get(key).map(|node| node.number(range)).transpose()
    }

    pub fn flag(&self, key: &'static str) -> Checked<Option<bool>> {
        self.get(key).map(|node| node.flag()).transpose()
    }

    /// Without the blank ones.
    pub fn texts(&self, key: &'static str) -> Checked<Vec<String>> {
        self.get(key).iter().flat_map(Node::list).filter(|node| !node.is_blank()).map(|node| node.text()).collect()
    }

    pub fn is_blank_but(&self, keys: &[&str]) -> bool {
        let mut others = self.object.properties.iter().filter(|it| !keys.contains(&it.name.as_str()));
        others.all(|it| Node { value: &it.value, ..self.node.clone() }.is_blank())
    }

    /// For settings that would change the rows.
    pub fn refuse(&self, keys: &[&'static str]) -> Checked<()> {
        keys.iter().find_map(|key| self.get(key)).map_or(Ok(()), |node| Err(node.fault("Penstock cannot honour it.")))
    }

    /// Of the keys that were not asked for, one that looks like a slip is refused, and any other gets a notice.
    pub fn finish(&self, harmless: &[&str]) -> Checked<()> {
        let asked = self.asked.borrow();
        for property in &self.object.properties {
            let key = property.name.as_str();
            if asked.contains(&key) || harmless.contains(&key) {
                continue;
            }
            let is_near = |known: &&&str| {
                let (key, known) = (
                    key.trim_matches(stray::is_blank).chars().map(stray::narrowed).collect::<String>().to_lowercase(),
                    known.to_lowercase(),
                );
                key.len() < 32 && strsim::osa_distance(&key, &known) <= 1 + usize::from(known.len() > 7)
            };
            if let Some(known) = asked.iter().find(is_near) {
                return Err(self.key_fault(
                    property.name.range(),
                    key,
                    &format!("There is no such setting. Is {known} meant?"),
                ));
            }
            self.node.document.note(format!("{}: It is unknown, and has no effect.", self.path(key)));
        }
        Ok(())
    }
}
