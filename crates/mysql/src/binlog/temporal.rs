//! Dates and times. Their fractions take one byte for every two digits of precision.

use penstock_core::{DateTime, Result};

use super::cursor::{Cursor, unreadable};

fn fraction_bytes(precision: u8) -> usize {
    usize::from(precision.min(6)).div_ceil(2)
}

fn to_microseconds(fraction: u64, bytes: usize) -> u32 {
    (fraction * 100u64.pow(3 - bytes as u32)) as u32
}

fn fraction(input: &mut Cursor<'_>, precision: u8) -> Result<u32> {
    let bytes = fraction_bytes(precision);
    Ok(to_microseconds(input.big_endian(bytes)?, bytes))
}

pub(super) fn date(input: &mut Cursor<'_>) -> Result<DateTime> {
    let bits = input.little_endian(3)?;
    Ok(DateTime {
        year: (bits >> 9) as u16,
        month: (bits >> 5 & 15) as u8,
        day: (bits & 31) as u8,
        ..DateTime::default()
    })
}

/// From the top: year * 13 + month, day (5 bits), hour (5), minute (6), second (6).
pub(super) fn unpack_datetime(bits: u64, microsecond: u32) -> DateTime {
    let months = bits >> 22 & 0x1ffff;
    DateTime {
        year: (months / 13) as u16,
        month: (months % 13) as u8,
        day: (bits >> 17 & 31) as u8,
        hour: (bits >> 12 & 31) as u8,
        minute: (bits >> 6 & 63) as u8,
        second: (bits & 63) as u8,
        microsecond,
    }
}

pub(super) fn datetime(input: &mut Cursor<'_>, precision: u8) -> Result<DateTime> {
    let bits = input.big_endian(5)?;
    Ok(unpack_datetime(bits, fraction(input, precision)?))
}

/// Hour (10 bits), minute (6), second (6), as microseconds.
pub(super) fn unpack_time(bits: u64, microseconds: u32) -> i64 {
    (((bits >> 12 & 1023) * 3600 + (bits >> 6 & 63) * 60 + (bits & 63)) * 1_000_000 + u64::from(microseconds))
        .cast_signed()
}

/// The clock and the fraction are one number with an offset, so a negative time is negated as a whole.
pub(super) fn time(input: &mut Cursor<'_>, precision: u8) -> Result<i64> {
    let bytes = fraction_bytes(precision);
    let signed = input.big_endian(3 + bytes)?.cast_signed() - (0x80_0000 << (8 * bytes));
    let (clock, fraction) = (signed.unsigned_abs() >> (8 * bytes), signed.unsigned_abs() & ((1 << (8 * bytes)) - 1));
    Ok(signed.signum() * unpack_time(clock, to_microseconds(fraction, bytes)))
}

pub(super) fn timestamp(input: &mut Cursor<'_>, precision: u8) -> Result<DateTime> {
    let seconds = input.big_endian(4)?;
    from_epoch(seconds, fraction(input, precision)?)
}

/// Zero is the zero date, not 1970.
pub(super) fn from_epoch(seconds: u64, microsecond: u32) -> Result<DateTime> {
    if seconds == 0 && microsecond == 0 {
        return Ok(DateTime::default());
    }
    let instant = jiff::Timestamp::from_second(seconds.cast_signed()).map_err(|error| unreadable(error.to_string()))?;
    let utc = jiff::tz::Offset::UTC.to_datetime(instant);
    let [month, day, hour, minute, second] =
        [utc.month(), utc.day(), utc.hour(), utc.minute(), utc.second()].map(i8::cast_unsigned);
    Ok(DateTime { year: utc.year().cast_unsigned(), month, day, hour, minute, second, microsecond })
}

/// The format before MySQL 5.6: the decimal number YYYYMMDDhhmmss.
pub(super) fn old_datetime(input: &mut Cursor<'_>) -> Result<DateTime> {
    let number = input.little_endian(8)?;
    let [second, minute, hour, day, month] = [0, 1, 2, 3, 4].map(|pair| (number / 100u64.pow(pair) % 100) as u8);
    Ok(DateTime { year: (number / 100u64.pow(5)) as u16, month, day, hour, minute, second, microsecond: 0 })
}

/// The format before MySQL 5.6: the signed decimal number hhhmmss.
pub(super) fn old_time(input: &mut Cursor<'_>) -> Result<i64> {
    let number = input.signed_little_endian(3)?;
    Ok((number / 10_000 * 3600 + number / 100 % 100 * 60 + number % 100) * 1_000_000)
}
