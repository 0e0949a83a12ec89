//! What both formats make of MySQL's stored values.

use std::net::{Ipv4Addr, Ipv6Addr};

use penstock_core::{Column, ColumnType, Value};

/// The labels of an ENUM or a SET. Index 0 is the empty string that stands for an invalid value.
pub(super) fn labels(column: &Column, value: &Value) -> Option<String> {
    let Value::Unsigned(number) = *value else { return None };
    match &column.kind {
        ColumnType::Enum { .. } if number == 0 => Some(String::new()),
        ColumnType::Enum { labels } => labels.get(number as usize - 1).cloned(),
        ColumnType::Set { labels } => {
            let chosen = labels.iter().take(64).enumerate().filter(|(bit, _)| number >> bit & 1 == 1);
            Some(Vec::from_iter(chosen.map(|(_, label)| label.as_str())).join(","))
        }
        _ => None,
    }
}

/// MariaDB's UUID, INET4 and INET6, as it shows them.
pub(super) fn unpacked(column: &Column, bytes: &[u8]) -> Option<String> {
    if let Ok(four) = <[u8; 4]>::try_from(bytes) {
        return Some(Ipv4Addr::from(four).to_string());
    }
    let sixteen = <[u8; 16]>::try_from(bytes).ok()?;
    if !column.declared.eq_ignore_ascii_case("uuid") {
        return Some(Ipv6Addr::from(sixteen).to_string());
    }
    let digits = format!("{:032x}", u128::from_be_bytes(sixteen));
    Some([0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &digits[part]).join("-"))
}

/// The SRID, and the WKB.
pub(super) fn geometry(stored: &[u8]) -> (u32, &[u8]) {
    stored.split_first_chunk().map_or((0, stored), |(srid, wkb)| (u32::from_le_bytes(*srid), wkb))
}

/// Hours, minutes, seconds and microseconds, each with the sign of the whole.
pub(super) fn time_parts(microseconds: i64) -> [i64; 4] {
    let seconds = microseconds / 1_000_000;
    [seconds / 3600, seconds / 60 % 60, seconds % 60, microseconds % 1_000_000]
}

/// The numbers in a declared type such as `decimal(10,2)`.
pub(super) fn sizes(column: &Column) -> [Option<i64>; 2] {
    let inside = column.declared.split(['(', ')']).nth(1).unwrap_or_default();
    let mut sizes = inside.split(',').map(|size| size.trim().parse().ok());
    [sizes.next().flatten(), sizes.next().flatten()]
}
