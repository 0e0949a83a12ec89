//! Arithmetic and casts.

use super::Parameter::{Any, Number, Text};
use super::{Function, Parameter, function, given, gives_common, gives_whole, text};
use crate::etl::datum::{Datum, Outcome, Type};
use crate::etl::number::{self, MAX_SCALE, Operator};
use crate::etl::term::Term;

const TWO: &[(&str, Parameter)] = &[("a", Number), ("b", Number)];

pub(super) const ALL: &[Function] = &[
    function("op_sum", TWO, gives_number, |it| fold(Operator::Add, it)).repeating(),
    function("op_sub", TWO, gives_number, |it| fold(Operator::Subtract, it)),
    function("op_mul", TWO, gives_product, |it| fold(Operator::Multiply, it)),
    function("op_div_true", TWO, gives_quotient, |it| fold(Operator::Divide, it)),
    function("op_mod", TWO, gives_number, |it| fold(Operator::Remainder, it)),
    function("op_neg", &[("a", Number)], gives_number, |it| number::negated(&it[0])),
    function("op_round", &[("a", Number), ("places", Number)], gives_rounded, round).requiring(1),
    function("+", &[("a", Any), ("b", Any)], gives_sum_or_text, add_or_join),
    function("cast_string_to_long", &[("text", Text)], gives_whole, to_long),
    function("cast_long_to_string", &[("number", Number)], |_| Ok(Type::Text { longest: 66 }), to_text),
];

fn fold(operator: Operator, arguments: &[Datum]) -> Outcome<Datum> {
    arguments[1..].iter().try_fold(arguments[0].clone(), |all, next| number::calculate(operator, &all, next))
}

fn gives_number(terms: &[Term]) -> Result<Type, String> {
    Ok(gives_common(terms)?.join(Type::WHOLE).unwrap_or(Type::WHOLE))
}

fn with_scale(terms: &[Term], scale: u8) -> Result<Type, String> {
    gives_number(terms).map(|kind| match kind {
        Type::Decimal { .. } => Type::Decimal { scale: scale.min(MAX_SCALE) },
        other => other,
    })
}

fn gives_product(terms: &[Term]) -> Result<Type, String> {
    with_scale(terms, terms.iter().map(|term| term.kind.scale()).sum())
}

fn gives_quotient(terms: &[Term]) -> Result<Type, String> {
    with_scale(terms, MAX_SCALE)
}

fn gives_rounded(terms: &[Term]) -> Result<Type, String> {
    let places = terms[1].constant().map_or(Ok(MAX_SCALE.into()), places)?;
    match terms[0].kind {
        Type::Decimal { .. } | Type::Double => Ok(Type::Decimal { scale: places.clamp(0, MAX_SCALE.into()) as u8 }),
        _ => gives_number(&terms[..1]),
    }
}

fn places(datum: &Datum) -> Outcome<i128> {
    given(datum).map_or(Ok(0), number::whole)
}

fn round(arguments: &[Datum]) -> Outcome<Datum> {
    number::rounded(&arguments[0], places(&arguments[1])?)
}

fn gives_sum_or_text(terms: &[Term]) -> Result<Type, String> {
    let kinds = || terms.iter().map(|term| term.kind);
    if kinds().any(Type::is_text) && kinds().all(|kind| kind != Type::Bytes) {
        return text::gives_joined(terms);
    }
    match kinds().find(|&kind| !kind.is_number() && kind != Type::Null) {
        Some(kind) => Err(format!("adds numbers or joins text, and cannot take {kind}")),
        None => gives_number(terms),
    }
}

fn add_or_join(arguments: &[Datum]) -> Outcome<Datum> {
    if arguments.iter().any(|it| matches!(it, Datum::Text(_))) {
        text::join(arguments)
    } else {
        fold(Operator::Add, arguments)
    }
}

fn to_long(arguments: &[Datum]) -> Outcome<Datum> {
    let number = i64::try_from(number::whole(&arguments[0])?).map_err(|_| "a number is too large for a long")?;
    Ok(Datum::Whole(number.into()))
}

fn to_text(arguments: &[Datum]) -> Outcome<Datum> {
    Ok(Datum::Text(number::whole(&arguments[0])?.to_string()))
}
