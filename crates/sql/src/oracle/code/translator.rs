//! The state of one object's translation. The other modules add its methods.

use std::collections::{BTreeSet, HashSet};

use penstock_model::Obstacle;

use super::block::Symbols;
use super::catalog::{Catalog, Effects, FullName, Interface, Progress, Shape};
use super::scope::{Scope, Touch};
use super::statement::Flow;
use super::trigger::Firing;
use super::value::{Type, Value};
use crate::oracle::ObjectName;
use crate::quote;

/// The error is an obstacle's construct.
pub(super) type Outcome<T = Value> = Result<T, String>;

/// An error for something that is already reported.
pub(super) const REPORTED: String = String::new();
pub(super) const MAX_NAME: usize = 64;
/// Bytes of expressions that a translation may go through. Many repeat their operands, so nesting multiplies them.
const BUDGET: usize = 32 << 20;

pub(super) struct Translator<'a> {
    pub catalog: &'a Catalog<'a>,
    pub own: &'a FullName,
    pub collation: &'a str,
    /// Of the statement or the expression at hand.
    pub line: u32,
    pub obstacles: Vec<Obstacle>,
    pub notes: Vec<String>,
    /// Objects that have to be translated first. With any, this translation is thrown away.
    pub missing: BTreeSet<usize>,
    pub effects: Effects,
    /// How many calls of functions that write have been translated.
    pub writing_calls: usize,
    /// The queries around the expression at hand, outermost first.
    pub scopes: Vec<Scope>,
    pub named_queries: Vec<(String, Shape)>,
    /// Every use of a column so far.
    pub touches: Vec<Touch>,
    pub symbols: Symbols,
    pub flow: Flow,
    pub firing: Option<Firing>,
    budget: usize,
    /// In lower case.
    variables: HashSet<String>,
    serial: usize,
}

impl<'a> Translator<'a> {
    pub fn new(catalog: &'a Catalog<'a>, own: &'a FullName) -> Self {
        Self {
            catalog,
            own,
            collation: catalog.collation(),
            line: 1,
            obstacles: Vec::new(),
            notes: Vec::new(),
            missing: BTreeSet::new(),
            effects: Effects::default(),
            writing_calls: 0,
            scopes: Vec::new(),
            named_queries: Vec::new(),
            touches: Vec::new(),
            symbols: Symbols::default(),
            flow: Flow::default(),
            firing: None,
            budget: BUDGET,
            variables: HashSet::new(),
            serial: 0,
        }
    }

    /// Gives what stands for it in the draft, which no server accepts.
    pub fn refuse(&mut self, construct: impl Into<String>) -> String {
        let obstacle = Obstacle { construct: construct.into(), line: Some(self.line) };
        if !obstacle.construct.is_empty() && self.obstacles.last() != Some(&obstacle) {
            self.obstacles.push(obstacle);
        }
        format!("<line {} is not translated>", self.line)
    }

    pub fn or_unknown(&mut self, outcome: Outcome) -> Value {
        outcome.unwrap_or_else(|construct| Value::stored(self.refuse(construct), Type::Unknown))
    }

    pub fn note(&mut self, note: impl Into<String>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub fn spend(&mut self, bytes: usize) -> Outcome<()> {
        self.budget = self.budget.saturating_sub(bytes + 32);
        if self.budget == 0 { Err("the translation grows too large".into()) } else { Ok(()) }
    }

    pub fn cased(&self, name: &str) -> String {
        self.catalog.rules.name_case.apply(name)
    }

    /// A name for something that the translation adds.
    pub fn fresh(&mut self, what: &str) -> String {
        self.serial += 1;
        format!("penstock_{what}_{}", self.serial)
    }

    /// No two variables get one name, so none hides another where Oracle would see it.
    pub fn variable_name(&mut self, name: &str) -> String {
        let name = self.cased(name);
        let is_free = is_valid_name(&name) && self.variables.insert(name.to_lowercase());
        if is_free { quote(&name) } else { self.fresh("variable") }
    }

    pub fn forget_variables(&mut self) {
        self.variables.clear();
    }

    pub fn full_name(&self, name: &ObjectName) -> FullName {
        (name.schema.as_ref().unwrap_or(&self.own.0).clone(), name.name.clone())
    }

    /// `None` if there is no such view or routine.
    pub fn object(&mut self, name: &FullName) -> Option<Outcome<&'a Interface>> {
        let index = *self.catalog.objects.get(name)?;
        Some(match &self.catalog.progress[index] {
            Progress::Waiting => {
                self.missing.insert(index);
                Err(REPORTED)
            }
            Progress::Started => Err(format!("{} needs itself, and the destination has no recursion", name.1)),
            Progress::Done { interface, has_obstacles } => {
                if *has_obstacles {
                    self.refuse(format!("it needs {}.{}, which is not translated", name.0, name.1));
                }
                if matches!(interface, Interface::None) { Err(REPORTED) } else { Ok(interface) }
            }
        })
    }

    /// Of a table or a view.
    pub fn stored_shape(&mut self, name: &ObjectName) -> Outcome<&'a Shape> {
        let name = self.full_name(name);
        if let Some(shape) = self.catalog.table(&name) {
            return Ok(shape);
        }
        match self.object(&name).transpose()? {
            Some(Interface::View(shape)) => Ok(shape),
            _ => Err(format!(
                "{} is not among the tables and views that are carried",
                [name.0, name.1].join(".").trim_start_matches('.')
            )),
        }
    }
}

pub(super) fn is_valid_name(name: &str) -> bool {
    let is_storable = |it: char| it <= '\u{FFFF}' && !it.is_control();
    (1..=MAX_NAME).contains(&name.chars().count()) && name.trim() == name && name.chars().all(is_storable)
}
