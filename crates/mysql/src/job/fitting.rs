//! Brings a value to a column of another type, where the server would round it or misread it without a warning.

use penstock_core::{Column, ColumnType, Value};
use penstock_transform::etl::spell;

const TOO_MANY_DIGITS: &str = "it has more digits than the column keeps";
/// No FLOAT needs more to be told from its neighbours.
const FLOAT_DIGITS: usize = 9;

/// `None` leaves the value as it is. An error says what would be lost.
pub(super) fn fit(value: &Value, from: &Column, to: &Column) -> Result<Option<Value>, &'static str> {
    use ColumnType::{
        Bit, Date, DateTime, Decimal, Double, Enum, Float, Integer, Json, Set, Text, Time, Timestamp, Year,
    };
    let text = || as_text(value, from);
    let require = |holds: bool, loss| if holds { Ok(None) } else { Err(loss) };
    match (value, &to.kind) {
        // MariaDB would store the present time.
        (Value::Null, Timestamp { .. }) => require(to.nullable, "it is NULL"),
        (Value::Null, _) | (Value::Binary(_), Bit) => Ok(None),
        (Value::Int(_) | Value::Unsigned(_), Integer { .. } | Decimal) | (Value::Unsigned(_), Bit) => Ok(None),
        // The error value, which only its number can name.
        (Value::Text(label), Enum { labels })
            if label.is_empty() && matches!(from.kind, Enum { .. }) && !labels.contains(&String::new()) =>
        {
            Ok(Some(Value::Unsigned(0)))
        }
        (_, Enum { labels } | Set { labels }) => {
            // The server would take a number that is no label for a place in the list.
            let text = text();
            require(labels.contains(&text) || text.trim().parse::<f64>().is_err(), "it is none of the labels")?;
            Ok((!matches!(value, Value::Text(_) | Value::Binary(_))).then(|| Value::Text(text.into())))
        }
        (Value::Binary(bytes), Json) => {
            str::from_utf8(bytes).map(|_| Some(Value::Text(bytes.clone()))).map_err(|_| "it is not UTF-8")
        }
        (Value::Text(_) | Value::Binary(_), Text | Json | ColumnType::Binary) => Ok(None),
        (_, Text | Json | ColumnType::Binary) => Ok(Some(Value::Text(text().into()))),
        (Value::Text(_), Bit) => {
            text().trim().parse().map(|it| Some(Value::Unsigned(it))).map_err(|_| "it is no number")
        }
        (_, Bit) if text().parse().is_ok_and(|number: f64| number < 0.0) => Err("it is negative"),
        // The server would add a century to a small number, and to any text for zero but 0000.
        (_, Year) => {
            let (text, is_text) = (text(), matches!(value, Value::Text(_) | Value::Binary(_)));
            let is_year = |number: f64| number >= 1901.0 || (number == 0.0 && (!is_text || text == "0000"));
            require(
                text.trim().parse().is_ok_and(is_year) && decimal_places(&text) == 0,
                "it is no year of four digits",
            )
        }
        (_, Integer { .. } | Bit) => require(decimal_places(&text()) == 0, "it has a fraction"),
        (Value::Float(_), Decimal) => Ok(text().parse().ok().map(Value::Double)),
        (Value::Float(_), Float | Double) | (Value::Double(_), Double) => {
            require(scale(to).is_none_or(|scale| decimal_places(&text()) <= scale), TOO_MANY_DIGITS)
        }
        (_, Float | Double) => {
            let text = text();
            let Ok(number) = text.trim().parse::<f64>() else { return Ok(None) };
            let stored = if to.kind == Float { (number as f32).to_string() } else { number.to_string() };
            let is_kept = digits(&stored) == digits(&text) || (to.kind == Float && f64::from(number as f32) == number);
            let has_room = scale(to).is_none_or(|scale| decimal_places(&stored) <= scale);
            require(is_kept && has_room, TOO_MANY_DIGITS)
        }
        (Value::Text(_) | Value::Binary(_), Time { .. }) if text().trim().is_empty() => Err("it is empty"),
        // MariaDB would take the hours for a year.
        (Value::Time(_) | Value::Text(_) | Value::Binary(_), Date | DateTime { .. } | Timestamp { .. })
            if is_time_alone(&text()) =>
        {
            Err("it has no date")
        }
        (_, Time { precision } | DateTime { precision } | Timestamp { precision }) => {
            let places = match value {
                Value::DateTime(moment) if moment.microsecond == 0 => 0,
                _ => second_places(&text()),
            };
            require(places <= usize::from(*precision), "its seconds have more decimal places than the column keeps")
        }
        (Value::DateTime(it), Date) => {
            require((it.hour, it.minute, it.second, it.microsecond) == (0, 0, 0, 0), "it has a time of day")
        }
        _ => Ok(None),
    }
}

/// As the server reads bytes, and with the digits that a FLOAT stands for.
fn as_text(value: &Value, from: &Column) -> String {
    let own = match value {
        Value::Binary(bytes) => Some(String::from_utf8_lossy(bytes).into()),
        Value::Float(number) => float_digits(*number, from),
        _ => None,
    };
    own.or_else(|| spell(value, from)).unwrap_or_default()
}

/// `None` where the shortest digits serve. Those would round 1234567.25 to 1234567.3.
fn float_digits(number: f32, from: &Column) -> Option<String> {
    let shown = scale(from).map(|scale| format!("{number:.scale$}")).filter(|it| it.parse() == Ok(number));
    let is_plain = |exact: &String| {
        (1.0..1e15).contains(&number.abs()) && (number.fract() == 0.0 || digits(exact).0.len() <= FLOAT_DIGITS)
    };
    shown.or_else(|| Some(f64::from(number).to_string()).filter(is_plain))
}

fn is_time_alone(text: &str) -> bool {
    text.trim().trim_start_matches('-').split_once(':').is_some_and(|(hours, _)| hours.len() <= 3)
}

/// The D of FLOAT(M,D).
fn scale(column: &Column) -> Option<usize> {
    column.declared.split_once(',')?.1.split_once(')')?.0.trim().parse().ok()
}

/// Without the zeros at either end, and with the power of ten of the last.
fn digits(number: &str) -> (String, i64) {
    let (mantissa, exponent) = number.trim().split_once(['e', 'E']).unwrap_or((number.trim(), "0"));
    let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    let all: String = mantissa.chars().filter(char::is_ascii_digit).collect();
    let kept = all.trim_end_matches('0');
    let shift = (all.len() - kept.len()) as i64 - places as i64;
    let power = if kept.is_empty() { 0 } else { exponent.parse::<i64>().unwrap_or(0).saturating_add(shift) };
    (kept.trim_start_matches('0').into(), power)
}

fn decimal_places(number: &str) -> usize {
    digits(number).1.min(0).unsigned_abs() as usize
}

/// Dots may also part a date's fields.
fn second_places(time: &str) -> usize {
    let follows_seconds = |(before, _): &(&str, &str)| before.contains(':') || !before.contains('.');
    let fraction = time.rsplit_once('.').filter(follows_seconds).map_or("", |(_, rest)| rest);
    fraction.split(|it: char| !it.is_ascii_digit()).next().unwrap_or_default().trim_end_matches('0').len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_kept(value: Value, kind: ColumnType, declared: &str) -> bool {
        let to = Column { declared: declared.into(), ..Column::of_result("to", kind, None) };
        fit(&value, &Column::of_result("from", ColumnType::Text, None), &to).is_ok()
    }

    #[test]
    fn what_the_server_would_round_without_a_word_is_refused() {
        let (number, text) = (|it: &str| Value::Decimal(it.into()), |it: &str| Value::Text(it.into()));
        let whole = || ColumnType::Integer { bytes: 4, unsigned: false };
        let seconds = || ColumnType::DateTime { precision: 1 };
        let labels = || ColumnType::Enum { labels: vec!["7".into(), "b".into()] };
        for (kept, lost, kind, declared) in [
            (number("120.00"), number("1.50"), whole(), "int"),
            (text("1.5e1"), Value::Double(1e-9), whole(), "int"),
            (Value::Double(0.1), Value::Double(0.123_456_789), ColumnType::Float, "float"),
            (number("0.100"), Value::Int((1 << 53) + 1), ColumnType::Double, "double"),
            (Value::Float(1.25), Value::Float(1.125), ColumnType::Float, "float(7,2)"),
            (text("2031-05-09 10:00:00.500"), text("2031-05-09 10:00:00.55 +08:00"), seconds(), "datetime(1)"),
            (text("2031.05.19"), text("20310519100000.25"), seconds(), "datetime(1)"),
            (Value::Int(7), Value::Int(2), labels(), "enum"),
        ] {
            assert!(is_kept(kept.clone(), kind.clone(), declared), "{kept:?}");
            assert!(!is_kept(lost.clone(), kind, declared), "{lost:?}");
        }
    }
}
