//! Plain decimals: no exponent, a digit before the point, and no zero at the end of a fraction.

use super::Target;
use super::target::{MAX_DECIMAL_DIGITS, MAX_DECIMAL_SCALE};

/// A little beyond Oracle's own range, which is 1e-130 to 1e126.
const MAX_EXPONENT: i64 = 140;

/// Most numbers come so.
pub fn is_plain(text: &str) -> bool {
    let unsigned = text.strip_prefix('-').unwrap_or(text).as_bytes();
    let (whole, rest) = unsigned.split_at(unsigned.iter().take_while(|digit| digit.is_ascii_digit()).count());
    let ends_plainly = match rest {
        [] => text != "-0",
        [b'.', middle @ .., b'1'..=b'9'] => middle.iter().all(u8::is_ascii_digit),
        _ => false,
    };
    ends_plainly && matches!(whole, [b'0'] | [b'1'..=b'9', ..])
}

pub fn from_text(text: &str) -> Option<String> {
    if text.len() < MAX_EXPONENT as usize && is_plain(text) {
        return Some(text.into());
    }
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (mantissa, exponent) = match unsigned.bytes().position(|byte| matches!(byte, b'e' | b'E')) {
        Some(at) => (&unsigned[..at], unsigned[at + 1..].parse::<i16>().ok()?),
        None => (unsigned, 0),
    };
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = whole.bytes().chain(fraction.bytes());
    if (whole.is_empty() && fraction.is_empty()) || !digits.clone().all(|digit| digit.is_ascii_digit()) {
        return None;
    }
    plain(text.starts_with('-'), digits, whole.len() as i64 + i64::from(exponent))
}

/// `point` is how many of the digits stand before the decimal point.
pub fn plain(negative: bool, digits: impl DoubleEndedIterator<Item = u8> + Clone, point: i64) -> Option<String> {
    let is_significant = |digit| digit != b'0';
    let Some(leading) = digits.clone().position(is_significant) else { return Some("0".into()) };
    let significant = digits.clone().count() - leading - digits.clone().rev().position(is_significant)?;
    let point = Some(point - leading as i64).filter(|point| point.abs() <= MAX_EXPONENT)?;
    let mut text = String::with_capacity(significant + point.unsigned_abs() as usize + 3);
    let zeros = |count: i64| (0..count).map(|_| '0');
    text.extend(negative.then_some('-'));
    text.extend((point <= 0).then_some('0'));
    for (place, digit) in (0..).zip(digits.skip(leading).take(significant)) {
        if place == point.max(0) {
            text.push('.');
            text.extend(zeros(-point));
        }
        text.push(digit.into());
    }
    text.extend(zeros(point - significant as i64));
    Some(text)
}

/// Whether a column of this precision and scale can hold the plain decimal.
pub fn fits(plain: &str, precision: Option<u8>, scale: Option<i8>) -> bool {
    let Some(scale) = scale.map(i64::from).filter(|_| plain != "0") else { return true };
    let unsigned = plain.trim_start_matches('-');
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let zeros = |all: &str, trimmed: &str| (all.len() - trimmed.len()) as i64;
    let highest = if whole == "0" { -zeros(fraction, fraction.trim_start_matches('0')) } else { whole.len() as i64 };
    let lowest = if fraction.is_empty() { -zeros(whole, whole.trim_end_matches('0')) } else { fraction.len() as i64 };
    lowest <= scale && precision.is_none_or(|precision| highest <= i64::from(precision) - scale)
}

/// The sign, the digits before the point without a lone zero, and the digits after it.
pub fn parts(plain: &str) -> (&str, &str, &str) {
    let (sign, unsigned) = plain.strip_prefix('-').map_or(("", plain), |rest| ("-", rest));
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    (sign, whole.trim_start_matches('0'), fraction)
}

pub fn significant_digits(plain: &str) -> usize {
    plain.trim_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit).count()
}

/// The widest DECIMAL that has room for so many digits before and after the point.
pub fn holder(whole: usize, fraction: usize) -> Option<Target> {
    let scale = MAX_DECIMAL_DIGITS.checked_sub(whole.try_into().ok()?)?.min(MAX_DECIMAL_SCALE);
    (fraction <= scale.into()).then_some(Target::Decimal { precision: MAX_DECIMAL_DIGITS, scale })
}
