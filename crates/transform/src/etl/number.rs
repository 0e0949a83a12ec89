//! Exact arithmetic. A float takes part only where a FLOAT or a DOUBLE column brings one in.

use std::cmp::Ordering;

use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive, Zero};

use super::datum::{Datum, Outcome};

/// A DECIMAL's, and where a quotient is rounded.
pub(super) const MAX_SCALE: u8 = 30;
const MAX_DIGITS: usize = 200;
const NOT_A_NUMBER: &str = "a text is not a number";
const OVERFLOW: &str = "a number overflows";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// Digits with an optional sign and point. An exponent could stand for a number of any size.
pub(super) fn parse(text: &str) -> Option<Datum> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let digits = unsigned.replacen('.', "", 1);
    if !(1..=MAX_DIGITS).contains(&digits.len()) || !digits.bytes().all(|it| it.is_ascii_digit()) {
        return None;
    }
    text.parse().ok().and_then(|number| in_range(number).ok()).or_else(|| text.parse().ok().map(Datum::Decimal))
}

fn in_range(number: i128) -> Outcome<Datum> {
    let fits = (i128::from(i64::MIN)..=u64::MAX.into()).contains(&number);
    if fits { Ok(Datum::Whole(number)) } else { Err(OVERFLOW.into()) }
}

/// A float counts as the shortest digits that give it back.
pub(super) fn decimal(datum: &Datum) -> Outcome<BigDecimal> {
    match datum {
        Datum::Bool(truth) => Ok(u8::from(*truth).into()),
        Datum::Whole(number) => Ok((*number).into()),
        Datum::Decimal(number) => Ok(number.clone()),
        Datum::Double(number) => number.to_string().parse().map_err(|_| OVERFLOW.into()),
        Datum::Text(text) => decimal(&parse(text.trim()).ok_or(NOT_A_NUMBER)?),
        _ => Err("a value is not a number".into()),
    }
}

pub(super) fn double(datum: &Datum) -> Outcome<f64> {
    match datum {
        Datum::Double(number) => Ok(*number),
        other => decimal(other)?.to_plain_string().parse().map_err(|_| NOT_A_NUMBER.into()),
    }
}

pub(super) fn whole(datum: &Datum) -> Outcome<i128> {
    if let Datum::Whole(number) = datum {
        return Ok(*number);
    }
    let number = at_scale(&decimal(datum)?, 0).ok_or("a number has a fraction, where a whole one is needed")?;
    Ok(number.to_i128().ok_or(OVERFLOW)?)
}

/// `None` if that would lose a digit.
pub(super) fn at_scale(number: &BigDecimal, scale: u8) -> Option<BigDecimal> {
    Some(number.with_scale(scale.into())).filter(|scaled| scaled == number)
}

pub(super) fn compare(a: &Datum, b: &Datum) -> Outcome<Ordering> {
    match (a, b) {
        (Datum::Whole(a), Datum::Whole(b)) => Ok(a.cmp(b)),
        _ => Ok(decimal(a)?.cmp(&decimal(b)?)),
    }
}

pub(super) fn negated(datum: &Datum) -> Outcome<Datum> {
    match datum {
        Datum::Text(_) => Err(NOT_A_NUMBER.into()),
        _ => calculate(Operator::Subtract, &Datum::Whole(0), datum),
    }
}

/// Halves go away from zero.
pub(super) fn rounded(datum: &Datum, places: i128) -> Outcome<Datum> {
    let places = places.clamp(-65, MAX_SCALE.into()) as i64;
    let number = decimal(datum)?.with_scale_round(places, RoundingMode::HalfUp).with_scale(places.max(0));
    match datum {
        Datum::Bool(_) | Datum::Whole(_) => in_range(whole(&Datum::Decimal(number))?),
        _ => Ok(Datum::Decimal(number)),
    }
}

pub(super) fn calculate(operator: Operator, a: &Datum, b: &Datum) -> Outcome<Datum> {
    use Operator::*;
    if matches!(operator, Divide | Remainder) && b.truth() == Some(false) {
        return Err("a number is divided by zero".into());
    }
    match (a, b) {
        (Datum::Bool(_) | Datum::Whole(_), Datum::Bool(_) | Datum::Whole(_)) => {
            let (a, b) = (whole(a)?, whole(b)?);
            let result = match operator {
                Add => a.checked_add(b),
                Subtract => a.checked_sub(b),
                Multiply => a.checked_mul(b),
                Divide => a.checked_div(b),
                Remainder => a.checked_rem(b),
            };
            in_range(result.ok_or(OVERFLOW)?)
        }
        (Datum::Double(_), _) | (_, Datum::Double(_)) => {
            let (a, b) = (double(a)?, double(b)?);
            let result = match operator {
                Add => a + b,
                Subtract => a - b,
                Multiply => a * b,
                Divide => a / b,
                Remainder => a % b,
            };
            if result.is_finite() { Ok(Datum::Double(result)) } else { Err(OVERFLOW.into()) }
        }
        _ => {
            let (a, b) = (decimal(a)?, decimal(b)?);
            let (left, right) = (a.fractional_digit_count().max(0), b.fractional_digit_count().max(0));
            // The library's own choice of scale varies with the values.
            let result = match operator {
                Add => (a + b).with_scale(left.max(right)),
                Subtract => (a - b).with_scale(left.max(right)),
                Multiply => (a * b).with_scale(left + right),
                Divide => trimmed((a / b).with_scale_round(MAX_SCALE.into(), RoundingMode::HalfUp)),
                Remainder => (a % b).with_scale(left.max(right)),
            };
            let size = result.digits().max(result.fractional_digit_count().unsigned_abs());
            if size > MAX_DIGITS as u64 { Err(OVERFLOW.into()) } else { Ok(Datum::Decimal(result)) }
        }
    }
}

/// Without zeros at the end of its fraction.
pub(super) fn trimmed(number: BigDecimal) -> BigDecimal {
    let number = if number.is_zero() { BigDecimal::zero() } else { number.normalized() };
    number.with_scale(number.fractional_digit_count().max(0))
}
