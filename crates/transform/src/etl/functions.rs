//! The functions of the language: how each is called, what type it gives, and what it does.

mod dates;
mod logic;
mod numbers;
mod text;

use std::borrow::Cow;
use std::sync::Arc;

use regex::{Regex, RegexBuilder};

pub(super) use self::text::replaced;
use super::datum::{Datum, Outcome, Type};
use super::term::Term;
use super::time;

/// Of a compiled regular expression.
pub(super) const REGEX_BYTES: usize = 2 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Parameter {
    Any,
    /// Numbers and dates are taken as their text.
    Text,
    Number,
    Truth,
    /// Text is read as a date.
    Moment,
    List,
    // These three are written in quotes, and prepared with the script.
    Pattern,
    Zone,
    Format,
}

/// An error completes a sentence that starts with the function's name.
type Typing = fn(&[Term]) -> Result<Type, String>;

/// It is given an argument for each parameter, of a type that the parameter takes.
type Apply = fn(&[Datum]) -> Outcome<Datum>;

#[derive(Debug)]
pub(super) struct Function {
    pub name: &'static str,
    pub parameters: &'static [(&'static str, Parameter)],
    pub required: usize,
    /// Its last parameter does.
    pub repeats: bool,
    /// Any other function gives NULL for a NULL.
    pub takes_null: bool,
    pub reads_clock: bool,
    pub result: Typing,
    pub apply: Apply,
}

pub(super) fn named(name: &str) -> Option<&'static Function> {
    [numbers::ALL, logic::ALL, text::ALL, dates::ALL].into_iter().flatten().find(|function| function.name == name)
}

const fn function(
    name: &'static str,
    parameters: &'static [(&'static str, Parameter)],
    result: Typing,
    apply: Apply,
) -> Function {
    let required = parameters.len();
    Function { name, parameters, required, repeats: false, takes_null: false, reads_clock: false, result, apply }
}

impl Function {
    const fn requiring(self, required: usize) -> Self {
        Self { required, ..self }
    }

    const fn repeating(self) -> Self {
        Self { repeats: true, ..self }
    }

    const fn taking_null(self) -> Self {
        Self { takes_null: true, ..self }
    }

    const fn reading_clock(self) -> Self {
        Self { reads_clock: true, ..self }
    }

    pub fn parameter(&self, index: usize) -> Parameter {
        self.parameters.get(index).or(self.parameters.last()).map_or(Parameter::Any, |(_, parameter)| *parameter)
    }

    pub fn usage(&self) -> String {
        let name = |(index, (name, _)): (usize, &(&str, _))| {
            if index < self.required { name.to_string() } else { format!("[{name}]") }
        };
        let names = self.parameters.iter().enumerate().map(name).chain(self.repeats.then(|| "…".into()));
        format!("{}({})", self.name, names.collect::<Vec<_>>().join(", "))
    }
}

impl Parameter {
    /// What it wants, if it does not take the type.
    pub fn objection(self, kind: Type) -> Option<&'static str> {
        let (takes, wanted) = match self {
            Self::Any => (kind != Type::List, "a single value"),
            Self::Text => (!matches!(kind, Type::Bytes | Type::List), "text"),
            Self::Number => (kind.is_number(), "a number, which cast_string_to_long makes of text"),
            Self::Truth => (kind.is_number(), "a condition, such as op_eq(a, b)"),
            Self::Moment => (matches!(kind, Type::Date | Type::Moment { .. } | Type::Text { .. }), "a date"),
            Self::List => (kind == Type::List, "a list, such as json_array('[1, 2]')"),
            Self::Pattern | Self::Zone | Self::Format => return None,
        };
        (!takes && kind != Type::Null).then_some(wanted)
    }

    /// `written` is the argument, if that is text in quotes. `None` leaves it as it is.
    pub fn prepare(self, written: Option<&str>) -> Result<Option<Datum>, String> {
        let written = written.ok_or("This has to be written out, as text in quotes.");
        Ok(Some(match self {
            Self::Pattern => {
                let written = written?;
                Datum::Pattern(Arc::new([regex(written)?, regex(&format!("^(?:{written})$"))?]))
            }
            Self::Zone => Datum::Zone(time::zone(written?).ok_or("Write a time zone as 'GMT+08' or 'Asia/Shanghai'.")?),
            Self::Format => Datum::Format(Arc::new(time::Format::new(written?)?)),
            _ => return Ok(None),
        }))
    }
}

fn regex(pattern: &str) -> Result<Regex, String> {
    RegexBuilder::new(pattern).size_limit(REGEX_BYTES).build().map_err(|error| {
        let cause = error.to_string();
        let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("This regular expression cannot be used: {}.", cause.trim_end_matches('.'))
    })
}

/// `None` for an optional argument that was left out.
fn given(datum: &Datum) -> Option<&Datum> {
    Some(datum).filter(|it| !matches!(it, Datum::Omitted))
}

fn unprepared() -> Cow<'static, str> {
    "an argument is not of its kind".into()
}

fn gives_truth(_: &[Term]) -> Result<Type, String> {
    Ok(Type::Bool)
}

fn gives_whole(_: &[Term]) -> Result<Type, String> {
    Ok(Type::WHOLE)
}

/// The type that holds every argument.
fn gives_common(terms: &[Term]) -> Result<Type, String> {
    terms.iter().try_fold(Type::Null, |all, term| {
        all.join(term.kind).ok_or_else(|| format!("cannot mix {all} and {}", term.kind))
    })
}
