//! DECIMAL: big-endian groups of nine digits, with shorter groups at both ends. Negatives have every bit inverted.

use std::fmt::Write;

use penstock_core::Result;

use super::cursor::{Cursor, unreadable};

const BYTES_FOR_DIGITS: [usize; 10] = [0, 1, 1, 2, 2, 3, 3, 4, 4, 4];

pub(super) fn read(input: &mut Cursor<'_>, precision: u8, scale: u8) -> Result<String> {
    let whole = usize::from(precision.checked_sub(scale).ok_or_else(|| unreadable("a DECIMAL's scale is too large"))?);
    let scale = usize::from(scale);
    let full_groups = |digits: usize| std::iter::repeat_n(9, digits / 9);
    let groups = [whole % 9].into_iter().chain(full_groups(whole)).chain(full_groups(scale)).chain([scale % 9]);

    let negative = input.0.first().is_some_and(|byte| byte & 0x80 == 0);
    let mut digits = String::with_capacity(usize::from(precision));
    for count in groups.filter(|&count| count > 0) {
        let bits = 8 * BYTES_FOR_DIGITS[count];
        let sign_bit = if digits.is_empty() { 1 << (bits - 1) } else { 0 };
        let group = input.big_endian(bits / 8)? ^ sign_bit ^ if negative { (1 << bits) - 1 } else { 0 };
        if group >= 10u64.pow(count as u32) {
            return Err(unreadable("a DECIMAL is damaged"));
        }
        // Writing to a string cannot fail.
        let _ = write!(digits, "{group:0count$}");
    }
    let (whole, fraction) = digits.split_at(whole);
    let whole = Some(whole.trim_start_matches('0')).filter(|digits| !digits.is_empty()).unwrap_or("0");
    Ok([if negative { "-" } else { "" }, whole, if scale > 0 { "." } else { "" }, fraction].concat())
}
