//! NUMBER, from its text and from its stored bytes, without a float in between.

/// A little beyond Oracle's own range, which is 1e-130 to 1e126.
const MAX_EXPONENT: i64 = 140;

pub(super) fn from_text(text: &str) -> Option<String> {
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

/// A sign and exponent byte, then base-100 digits.
/// A negative number complements them, and ends in 102 if there is room.
pub(super) fn from_bytes(bytes: &[u8]) -> Option<String> {
    const MAX_DIGITS: usize = 20;
    let (&first, rest) = bytes.split_first()?;
    let negative = first < 0x80;
    let (exponent, stored) = match negative {
        false if rest.is_empty() => return (first == 0x80).then(|| "0".into()),
        false => (i64::from(first) - 193, rest),
        true => (62 - i64::from(first), rest.strip_suffix(&[102]).or((rest.len() == MAX_DIGITS).then_some(rest))?),
    };
    let digits = stored.iter().map(|&byte| if negative { 101u8.wrapping_sub(byte) } else { byte.wrapping_sub(1) });
    let is_normal = digits.clone().next()? > 0 && digits.clone().next_back()? > 0;
    if !is_normal || stored.len() > MAX_DIGITS || digits.clone().any(|digit| digit > 99) {
        return None;
    }
    plain(negative, digits.flat_map(|digit| [b'0' + digit / 10, b'0' + digit % 10]), 2 * (exponent + 1))
}

/// `point` is how many of the digits stand before the decimal point.
fn plain(negative: bool, digits: impl DoubleEndedIterator<Item = u8> + Clone, point: i64) -> Option<String> {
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
pub(super) fn fits(plain: &str, precision: Option<u8>, scale: Option<i8>) -> bool {
    let Some(scale) = scale.map(i64::from).filter(|_| plain != "0") else { return true };
    let unsigned = plain.trim_start_matches('-');
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let zeros = |all: &str, trimmed: &str| (all.len() - trimmed.len()) as i64;
    let highest = if whole == "0" { -zeros(fraction, fraction.trim_start_matches('0')) } else { whole.len() as i64 };
    let lowest = if fraction.is_empty() { -zeros(whole, whole.trim_end_matches('0')) } else { fraction.len() as i64 };
    lowest <= scale && precision.is_none_or(|precision| highest <= i64::from(precision) - scale)
}
