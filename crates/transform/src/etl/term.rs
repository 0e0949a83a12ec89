//! An expression that is bound to a table, and its evaluation.

use jiff::tz::TimeZone;
use penstock_core::Row;
use penstock_model::Operation;

use super::column::Slot;
use super::datum::{Datum, Outcome, Type};
use super::expression::Variable;
use super::functions::Function;
use super::{Context, time};

const ROWID_DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

#[derive(Clone, Debug)]
pub(super) struct Term {
    pub kind: Type,
    pub shape: Shape,
}

#[derive(Clone, Debug)]
pub(super) enum Shape {
    Constant(Datum),
    Read(Place),
    Variable(Variable),
    Call(&'static Function, Vec<Term>),
    Logic { decisive: bool, operands: Vec<Term> },
    Choice(Box<[Term; 3]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    /// In the table's layout.
    Own(usize),
    /// Among the columns that the script makes, including those that it drops again.
    Made(usize),
}

/// One row on its way through a script.
pub(super) struct Frame<'a> {
    pub slots: &'a [Slot],
    pub row: &'a mut Row,
    pub made: Vec<Datum>,
    pub context: &'a Context,
}

pub(super) enum Fault {
    /// By its place in the layout.
    Unlogged(usize),
    Cause(std::borrow::Cow<'static, str>),
}

impl From<std::borrow::Cow<'static, str>> for Fault {
    fn from(cause: std::borrow::Cow<'static, str>) -> Self {
        Self::Cause(cause)
    }
}

impl Term {
    pub fn constant(&self) -> Option<&Datum> {
        if let Shape::Constant(datum) = &self.shape { Some(datum) } else { None }
    }

    /// Calls `each` with its own shape and all those inside it.
    pub fn visit(&self, each: &mut dyn FnMut(&Shape)) {
        each(&self.shape);
        let inner = match &self.shape {
            Shape::Call(_, terms) | Shape::Logic { operands: terms, .. } => &terms[..],
            Shape::Choice(terms) => &terms[..],
            _ => &[],
        };
        inner.iter().for_each(|term| term.visit(each));
    }

    pub fn evaluate(&self, frame: &Frame<'_>) -> Result<Datum, Fault> {
        let datum = match &self.shape {
            Shape::Constant(datum) => datum.clone(),
            Shape::Read(Place::Own(index)) if frame.row[*index].is_unlogged() => return Err(Fault::Unlogged(*index)),
            Shape::Read(Place::Own(index)) => frame.slots[*index].load(&frame.row[*index])?,
            Shape::Read(Place::Made(index)) => frame.made[*index].clone(),
            Shape::Variable(variable) => value_of(*variable, frame.context)?,
            Shape::Call(function, terms) => {
                call(function, &terms.iter().map(|term| term.evaluate(frame)).collect::<Result<Vec<_>, _>>()?)?
            }
            Shape::Logic { decisive, operands } => {
                let mut result = Datum::Bool(!decisive);
                for operand in operands {
                    match operand.evaluate(frame)?.truth() {
                        Some(truth) if truth == *decisive => return Ok(Datum::Bool(truth)),
                        Some(_) => {}
                        None => result = Datum::Null,
                    }
                }
                result
            }
            Shape::Choice(terms) => terms[if terms[0].holds(frame)? { 1 } else { 2 }].evaluate(frame)?,
        };
        Ok(datum.widen(self.kind)?)
    }

    /// An unknown condition does not.
    pub fn holds(&self, frame: &Frame<'_>) -> Result<bool, Fault> {
        Ok(self.evaluate(frame)?.truth() == Some(true))
    }
}

pub(super) fn call(function: &Function, arguments: &[Datum]) -> Outcome<Datum> {
    let gives_null = !function.takes_null && arguments.iter().any(|it| matches!(it, Datum::Null));
    if gives_null { Ok(Datum::Null) } else { (function.apply)(arguments) }
}

fn value_of(variable: Variable, context: &Context) -> Outcome<Datum> {
    let row_id = |address: u128| {
        (0..18).rev().map(move |place| char::from(ROWID_DIGITS[(address >> (6 * place)) as usize & 63]))
    };
    Ok(match variable {
        Variable::Operation => Datum::Text(String::from(match context.operation {
            Operation::Insert => "INSERT",
            Operation::Update => "UPDATE",
            Operation::Delete => "DELETE",
        })),
        Variable::CommitTime => time::at_millisecond((context.committed_at_ms / 1000 * 1000).into(), &TimeZone::UTC)?,
        Variable::Scn => context.scn.map_or(Datum::Null, |scn| Datum::Whole(scn.into())),
        Variable::RowId => context.address.map_or(Datum::Null, |address| Datum::Text(row_id(address).collect())),
    })
}
