//! Comparisons and tests. Those that may leave an operand alone, such as `op_and`, are forms of the language.

use std::cmp::Ordering;

use super::Parameter::{Any, List, Truth};
use super::{Function, Parameter, function, gives_common, gives_truth, unprepared};
use crate::etl::datum::{Datum, Outcome, Type};
use crate::etl::term::Term;

const ONE: &[(&str, Parameter)] = &[("value", Any)];
const TWO: &[(&str, Parameter)] = &[("a", Any), ("b", Any)];

pub(super) const ALL: &[Function] = &[
    function("op_eq", TWO, compares, |it| holds(it, Ordering::is_eq)),
    function("op_ne", TWO, compares, |it| holds(it, Ordering::is_ne)),
    function("op_gt", TWO, compares, |it| holds(it, Ordering::is_gt)),
    function("op_ge", TWO, compares, |it| holds(it, Ordering::is_ge)),
    function("op_lt", TWO, compares, |it| holds(it, Ordering::is_lt)),
    function("op_le", TWO, compares, |it| holds(it, Ordering::is_le)),
    function("op_in", &[("value", Any), ("list", List)], gives_truth, is_in),
    function("op_not", &[("condition", Truth)], gives_truth, |it| Ok(Datum::Bool(it[0].truth() == Some(false)))),
    function("op_is_null", ONE, gives_truth, |it| Ok(Datum::Bool(is_null(&it[0])))).taking_null(),
    function("op_is_not_null", ONE, gives_truth, |it| Ok(Datum::Bool(!is_null(&it[0])))).taking_null(),
    function("is_string_value", ONE, gives_truth, |it| Ok(Datum::Bool(matches!(it[0], Datum::Text(_))))).taking_null(),
    function("op_coalesce", TWO, gives_common, coalesce).repeating().taking_null(),
];

fn is_null(datum: &Datum) -> bool {
    matches!(datum, Datum::Null)
}

fn compares(terms: &[Term]) -> Result<Type, String> {
    match (terms[0].kind, terms[1].kind) {
        (Type::Null, _) | (_, Type::Null) => Err("with NULL is never true; use op_is_null".into()),
        (a, b) if a.compares_with(b) => Ok(Type::Bool),
        (a, b) => Err(format!("cannot compare {a} with {b}")),
    }
}

fn holds(arguments: &[Datum], test: fn(Ordering) -> bool) -> Outcome<Datum> {
    Ok(Datum::Bool(test(arguments[0].compare(&arguments[1])?)))
}

/// An item that cannot be compared with the value is not equal to it.
fn is_in(arguments: &[Datum]) -> Outcome<Datum> {
    let [value, Datum::List(items)] = arguments else { return Err(unprepared()) };
    Ok(Datum::Bool(items.iter().any(|item| value.compare(item).is_ok_and(Ordering::is_eq))))
}

fn coalesce(arguments: &[Datum]) -> Outcome<Datum> {
    Ok(arguments.iter().find(|it| !is_null(it)).cloned().unwrap_or(Datum::Null))
}
