use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

/// One value for each column of the table's layout, in its order.
pub type Row = Vec<Value>;

/// A stored value, exactly. Copy and capture give the same `Value` for the same stored bytes.
///
/// The order of the variants is part of the change log's format: add new ones at the end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Value {
    /// The source's log leaves this column out. It is not NULL: an update keeps it, an insert takes its default.
    Unlogged,
    Null,
    Int(i64),
    /// Also a BIT, a YEAR, an ENUM's index and a SET's mask.
    Unsigned(u64),
    Float(f32),
    Double(f64),
    /// Digits with an optional sign and point, at the column's scale.
    Decimal(String),
    /// Also a DATE, and a TIMESTAMP in UTC.
    DateTime(DateTime),
    /// Signed microseconds.
    Time(i64),
    /// In the column's own character set, because some codes do not survive a trip through Unicode. JSON is UTF-8.
    Text(#[serde(with = "serde_bytes")] Vec<u8>),
    Binary(#[serde(with = "serde_bytes")] Vec<u8>),
}

/// Plain fields and no calendar: MySQL stores zero months and the 31st of February.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct DateTime {
    pub year: u16,
    pub month: u8,
    pub day: u8,
    pub hour: u8,
    pub minute: u8,
    pub second: u8,
    pub microsecond: u32,
}

impl DateTime {
    /// `None` for a day that the calendar lacks.
    pub fn civil(self) -> Option<jiff::civil::DateTime> {
        let [month, day, hour, minute, second] =
            [self.month, self.day, self.hour, self.minute, self.second].map(u8::cast_signed);
        let nanosecond = i32::try_from(self.microsecond).ok()?.checked_mul(1000)?;
        jiff::civil::DateTime::new(self.year.cast_signed(), month, day, hour, minute, second, nanosecond).ok()
    }

    /// `None` before the year 0. What is finer than a microsecond is cut.
    pub fn of_civil(civil: jiff::civil::DateTime) -> Option<Self> {
        let [month, day, hour, minute, second] =
            [civil.month(), civil.day(), civil.hour(), civil.minute(), civil.second()].map(i8::cast_unsigned);
        let microsecond = civil.subsec_nanosecond().cast_unsigned() / 1000;
        Some(Self { year: civil.year().try_into().ok()?, month, day, hour, minute, second, microsecond })
    }
}

/// Floats compare by their bits, so that equal means "stored alike".
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Stored<'a> {
    Nothing,
    Bits(u64),
    Moment(&'a DateTime),
    Bytes(&'a [u8]),
}

impl Value {
    pub fn is_unlogged(&self) -> bool {
        matches!(self, Self::Unlogged)
    }

    /// The bytes that it holds on the heap.
    pub fn heap_len(&self) -> usize {
        match self.stored() {
            Stored::Bytes(bytes) => bytes.len(),
            _ => 0,
        }
    }

    /// Sorts most neighbours in an index next to each other. It knows neither signs nor collations.
    pub fn rough_order(&self) -> impl Ord {
        self.stored()
    }

    fn stored(&self) -> Stored<'_> {
        match self {
            Self::Unlogged | Self::Null => Stored::Nothing,
            Self::Int(number) | Self::Time(number) => Stored::Bits(number.cast_unsigned()),
            Self::Unsigned(number) => Stored::Bits(*number),
            Self::Float(number) => Stored::Bits(number.to_bits().into()),
            Self::Double(number) => Stored::Bits(number.to_bits()),
            Self::DateTime(moment) => Stored::Moment(moment),
            Self::Decimal(digits) => Stored::Bytes(digits.as_bytes()),
            Self::Text(bytes) | Self::Binary(bytes) => Stored::Bytes(bytes),
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other) && self.stored() == other.stored()
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.stored().hash(state);
    }
}

/// Roughly the memory that a row takes, for bounding batches.
pub fn row_weight(row: &[Value]) -> usize {
    size_of::<Row>() + size_of_val(row) + row.iter().map(Value::heap_len).sum::<usize>()
}

/// What a throttle counts: the length of each string, and eight bytes for any other value.
pub fn data_bytes(row: &[Value]) -> usize {
    let bytes = |value: &Value| match value.stored() {
        Stored::Nothing => 0,
        Stored::Bytes(bytes) => bytes.len(),
        _ => 8,
    };
    row.iter().map(bytes).sum()
}
