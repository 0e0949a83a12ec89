//! Which of the destination's types an Oracle type becomes, may become, and fits in.

use super::target::{MAX_DECIMAL_DIGITS, MAX_DECIMAL_SCALE, MAX_VARCHAR};
use super::{Capacity, Target};
use crate::oracle::{DataType, TimeZoneKind};

/// Every decimal of so many digits comes back from a DOUBLE unchanged.
pub(super) const DOUBLE_DIGITS: usize = 15;
pub(super) const NUMBER_DIGITS: u8 = 38;
pub(super) const ROWID_LENGTH: u32 = 18;
const WIDEST_DECIMAL: Target = Target::Decimal { precision: MAX_DECIMAL_DIGITS, scale: MAX_DECIMAL_SCALE };

/// `None` for a type that cannot be carried.
pub(super) fn usual(source: &DataType) -> Option<Target> {
    Some(match *source {
        DataType::Number { precision: None, scale: None } => WIDEST_DECIMAL,
        DataType::Number { precision, scale } => exact_number(precision.unwrap_or(NUMBER_DIGITS), scale.unwrap_or(0)),
        DataType::Float { .. } if significant_digits(source) <= DOUBLE_DIGITS => Target::Double,
        DataType::Float { .. } => WIDEST_DECIMAL,
        DataType::BinaryFloat => Target::Float,
        DataType::BinaryDouble => Target::Double,
        DataType::Character { length: length @ ..=255, padded: true, .. } => Target::Char { length },
        DataType::Character { length: length @ ..=MAX_VARCHAR, .. } => Target::Varchar { length },
        DataType::Character { length, .. } => Target::Text(Capacity::holding(u64::from(length) * 4)),
        DataType::Raw { length } => Target::Varbinary { length },
        DataType::Date => Target::DateTime { precision: 0 },
        DataType::Timestamp { precision, .. } => Target::DateTime { precision: precision.min(6) },
        DataType::RowId => Target::Char { length: ROWID_LENGTH },
        DataType::YearToMonth { .. } | DataType::DayToSecond { .. } | DataType::UniversalRowId => {
            Target::Varchar { length: text_length(source)? }
        }
        DataType::Long | DataType::Clob { .. } | DataType::Xml => Target::Text(Capacity::Long),
        DataType::LongRaw | DataType::Blob => Target::Blob(Capacity::Long),
        DataType::Other(_) => return None,
    })
}

/// A type that holds every value of the source's.
pub(super) fn lossless(source: &DataType) -> Option<Target> {
    match is_number(source) || is_time(source) || matches!(source, DataType::BinaryFloat | DataType::BinaryDouble) {
        true => text_length(source).map(|length| Target::Varchar { length }),
        false => usual(source),
    }
}

/// The type of a column that holds a counter's values, which AUTO_INCREMENT wants to be an integer.
pub(super) fn for_counts(source: &DataType) -> Option<Target> {
    match *source {
        DataType::Number { precision: None | Some(19..), scale: None | Some(0) } => {
            Some(Target::Integer { bytes: 8, unsigned: false })
        }
        _ => usual(source),
    }
}

fn exact_number(precision: u8, scale: i8) -> Target {
    let whole = (i16::from(precision) - i16::from(scale)).clamp(0, MAX_DECIMAL_DIGITS.into()) as u8;
    let scale = scale.max(0).cast_unsigned().min(MAX_DECIMAL_SCALE);
    let integer = |bytes| Target::Integer { bytes, unsigned: false };
    match (whole, scale) {
        (..=2, 0) => integer(1),
        (..=4, 0) => integer(2),
        (..=9, 0) => integer(4),
        (..=18, 0) => integer(8),
        _ => Target::Decimal { precision: whole + scale, scale },
    }
}

/// The most that a NUMBER or a FLOAT holds.
fn significant_digits(source: &DataType) -> usize {
    match *source {
        DataType::Number { precision: Some(precision), .. } => precision.into(),
        DataType::Float { precision } => (usize::from(precision) * 30_103).div_ceil(100_000),
        _ => 40,
    }
}

/// The digits before and after the point of a NUMBER that has bounds.
pub(super) fn bounds(source: &DataType) -> Option<(u32, u32)> {
    let DataType::Number { precision: Some(precision), scale } = *source else { return None };
    let scale = i32::from(scale.unwrap_or(0));
    Some(((i32::from(precision) - scale).max(0).cast_unsigned(), scale.max(0).cast_unsigned()))
}

/// The characters in the longest text that stands for a value, or `None` if there is no such text or no limit.
pub fn text_length(source: &DataType) -> Option<u32> {
    let fraction = |digits: u32| digits + digits.min(1);
    Some(match *source {
        DataType::Number { .. } | DataType::Float { .. } => {
            // The smallest NUMBER has 129 zeros before its 40 digits.
            let (whole, scale) = bounds(source).unwrap_or((1, 169));
            1 + whole.max(1) + fraction(scale)
        }
        DataType::BinaryFloat | DataType::BinaryDouble => 24,
        DataType::Character { length, .. } => length,
        DataType::Date => 20,
        DataType::Timestamp { precision, zone } => {
            20 + fraction(precision.into()) + if zone == TimeZoneKind::Without { 0 } else { 7 }
        }
        DataType::YearToMonth { precision } => 4 + u32::from(precision.max(1)),
        DataType::DayToSecond { day_precision, precision } => {
            10 + u32::from(day_precision.max(1)) + fraction(precision.into())
        }
        DataType::RowId => ROWID_LENGTH,
        DataType::UniversalRowId => 4000,
        _ => return None,
    })
}

pub(super) fn is_number(source: &DataType) -> bool {
    matches!(source, DataType::Number { .. } | DataType::Float { .. })
}

pub(super) fn is_time(source: &DataType) -> bool {
    matches!(source, DataType::Date | DataType::Timestamp { .. })
}

pub(super) fn is_zoned(source: &DataType) -> bool {
    matches!(source, DataType::Timestamp { zone: TimeZoneKind::With | TimeZoneKind::Local, .. })
}

pub(super) fn is_padded(source: &DataType) -> bool {
    matches!(source, DataType::Character { padded: true, .. })
}

/// Any other type's text is ASCII, and has no trailing blanks.
pub(super) fn is_free_text(source: &DataType) -> bool {
    matches!(source, DataType::Character { .. } | DataType::Long | DataType::Clob { .. } | DataType::Xml)
}

pub(super) fn bytes_per_character(source: &DataType) -> u32 {
    if is_free_text(source) { 4 } else { 1 }
}

/// If the pair makes no sense, a sentence with the types that do.
pub(super) fn allow(source: &DataType, target: Target) -> Result<(), String> {
    use Target::{Char, Date, DateTime, Decimal, Double, Integer, Text, Varbinary, Varchar};
    let (allowed, choices) = match source {
        DataType::Number { .. } | DataType::Float { .. } => (
            matches!(target, Integer { .. } | Decimal { .. } | Double | Varchar { .. }),
            "an integer type, DECIMAL, DOUBLE or VARCHAR",
        ),
        DataType::BinaryFloat | DataType::BinaryDouble => {
            (matches!(target, Double | Varchar { .. }), "DOUBLE or VARCHAR")
        }
        DataType::Date | DataType::Timestamp { .. } => {
            (matches!(target, Date | DateTime { .. } | Varchar { .. }), "DATE, DATETIME or VARCHAR")
        }
        DataType::Raw { .. } | DataType::LongRaw | DataType::Blob => (target.is_binary(), "VARBINARY or a BLOB type"),
        _ => (
            matches!(target, Varchar { .. } | Text(_) | Varbinary { .. })
                || (matches!(target, Char { .. }) && is_padded(source)),
            "VARCHAR, a TEXT type or VARBINARY",
        ),
    };
    match allowed || usual(source) == Some(target) {
        true => Ok(()),
        false => Err(format!("{source} cannot become {target}. Choose {choices}.")),
    }
}

/// Whether a value can have more digits than the type keeps, which is what rounding mends.
pub fn has_fraction_beyond(source: &DataType, target: Target) -> bool {
    let scale = match *source {
        DataType::Number { precision: None, scale: None } | DataType::Float { .. } => i16::MAX,
        DataType::Number { scale, .. } => scale.unwrap_or(0).into(),
        DataType::Timestamp { precision, .. } => precision.into(),
        DataType::Date => 0,
        _ => return false,
    };
    match target {
        Target::Integer { .. } => scale > 0,
        Target::Decimal { scale: kept, .. } | Target::DateTime { precision: kept } => scale > kept.into(),
        Target::Double => significant_digits(source) > DOUBLE_DIGITS,
        Target::Date => true,
        _ => false,
    }
}

/// The values that the source's type holds and the target does not. Dates before year 1 are too rare to be named.
pub fn misfits(source: &DataType, target: Target, round: bool) -> Option<String> {
    let whole = bounds(source).map_or(u32::MAX, |(whole, _)| whole);
    let longest = match *source {
        DataType::Raw { length } => Some(length),
        _ => text_length(source),
    };
    let longest = longest.map_or(Capacity::Long.bytes(), u64::from);
    let longest_bytes = (longest * u64::from(bytes_per_character(source))).min(Capacity::Long.bytes());
    let too_large = match target {
        Target::Integer { .. } => target.range().and_then(|range| {
            let fits = *range.start() < 0 && whole <= range.end().ilog10();
            (!fits).then(|| format!("numbers outside {} to {}", range.start(), range.end()))
        }),
        Target::Decimal { precision, scale } => (whole > u32::from(precision - scale))
            .then(|| format!("numbers with more than {} digits before the point", precision - scale)),
        Target::Float | Target::Double => (!is_number(source)).then(|| "NaN and infinity".into()),
        Target::Date | Target::DateTime { .. } => None,
        Target::Char { length } | Target::Varchar { length } => {
            (longest > length.into()).then(|| format!("values of more than {length} characters"))
        }
        Target::Varbinary { length } => {
            (longest_bytes > length.into()).then(|| format!("values of more than {length} bytes"))
        }
        Target::Text(capacity) | Target::Blob(capacity) => {
            (longest_bytes > capacity.bytes()).then(|| format!("values of more than {} bytes", capacity.bytes()))
        }
    };
    let too_fine = (!round && has_fraction_beyond(source, target)).then(|| match target {
        Target::Decimal { scale: scale @ 1.., .. } => format!("numbers with more than {scale} decimal places"),
        Target::Double => format!("most numbers of more than {DOUBLE_DIGITS} digits"),
        Target::Date => "times of day".into(),
        Target::DateTime { precision: 0 } => "fractions of a second".into(),
        Target::DateTime { precision } => format!("times with more than {precision} decimal places"),
        _ => "fractions".into(),
    });
    [too_large, too_fine].into_iter().flatten().reduce(|first, second| format!("{first}, and {second}"))
}
