use std::sync::Arc;

use penstock_core::{Bookmark, Catalog, LoggedDdl, RowChange, RowChanges, SchemaChange, TableFate, TableName, Value};

use super::*;
use crate::Writer;

fn name() -> TableName {
    TableName::new("shop", "t")
}

fn creation(as_logged: Option<LoggedDdl>) -> SchemaChange {
    let column = penstock_core::Column::of_result("id", penstock_core::ColumnType::Decimal, None);
    let layout = serde_json::json!({
        "name": name(), "columns": [column], "keys": [], "foreign_keys": [], "charset": {"name": "ascii"},
        "transactional": true,
    });
    let tables = vec![(name(), TableFate::Known(Arc::new(serde_json::from_value(layout).unwrap())))];
    SchemaChange { tables, as_logged, ..SchemaChange::default() }
}

/// Each entry as a letter, with its time.
fn fill(writer: &mut Writer, rng: &mut fastrand::Rng) -> Vec<(char, i64)> {
    let (mut expected, end) = (Vec::new(), Bookmark::default);
    writer.append_schema_change(&creation(None), end(), 0).unwrap();
    for step in 0..200 {
        let at_ms = step * 10 + rng.i64(0..25);
        match rng.u8(..6) {
            0 => writer.append_position(end()).unwrap(),
            1 => writer.append_heartbeat(end(), at_ms).map(|()| expected.push(('h', at_ms))).unwrap(),
            2 => {
                let ddl = LoggedDdl { database: "shop".into(), sql: "CREATE".into() };
                writer.append_schema_change(&creation(Some(ddl)), end(), at_ms).unwrap();
                expected.push(('d', at_ms));
            }
            _ => {
                let (mut spool, frames) = (writer.spool(), rng.usize(1..3));
                let changes = vec![RowChange::Insert(vec![Value::Null]); 2];
                let rows = RowChanges { table: name(), cascades: false, changes, addresses: Vec::new() };
                (0..frames).for_each(|_| spool.push(&rows).unwrap());
                writer.queue_rows(spool, end(), at_ms).unwrap();
                expected.extend(format!("b{}c", "rr".repeat(frames)).chars().map(|kind| (kind, at_ms)));
            }
        }
    }
    writer.flush().unwrap();
    expected
}

fn read_from(log: &ChangeLog, offset: u64) -> Vec<(char, i64)> {
    let mut cursor = log.cursor(offset).unwrap().unwrap();
    let entries = std::iter::from_fn(|| cursor.read().unwrap()).zip(offset..).map(|(entry, expected)| {
        assert_eq!(entry.offset, expected);
        (format!("{:?}", entry.content).to_lowercase().remove(0), entry.at_ms)
    });
    entries.collect()
}

#[test]
fn every_offset_and_time_finds_its_entry_before_and_after_reopening() {
    let (folder, mut rng) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(9));
    let mut writer = Writer::create_feed(folder.path(), Bookmark::default(), Catalog::default(), 2000).unwrap();
    let expected = fill(&mut writer, &mut rng);
    for log in [
        writer.log().clone(),
        Writer::open_feed(folder.path(), 2000, expected.len() as u64).unwrap().unwrap().log().clone(),
    ] {
        assert_eq!(log.range().offsets, 0..expected.len() as u64);
        assert_eq!(log.range().latest_ms, expected.iter().map(|it| it.1).max());
        assert!(log.cursor(expected.len() as u64 + 1).unwrap().is_none());
        for _ in 0..40 {
            let (offset, time) = (rng.usize(..=expected.len()), rng.i64(0..1900));
            assert_eq!(read_from(&log, offset as u64), expected[offset..]);
            let first = expected.iter().position(|it| it.1 >= time || it.1 == time / 1000 * 1000).unwrap();
            let offset = (first..).find(|&offset| expected[offset].0 != 'h').unwrap();
            assert_eq!(log.find(time).unwrap(), Found::At { offset: offset as u64, at_ms: expected[offset].1 });
        }
        assert_eq!(log.find(9000).unwrap(), Found::NotYet);
    }
}

#[test]
fn segments_expire_by_size_and_by_age() {
    let folder = tempfile::tempdir().unwrap();
    let mut writer = Writer::create_feed(folder.path(), Bookmark::default(), Catalog::default(), 2000).unwrap();
    let (expected, log) = (fill(&mut writer, &mut fastrand::Rng::with_seed(9)), writer.log().clone());
    log.expire(0, 9000).unwrap();
    let DataRange { offsets, bytes, .. } = log.range();
    assert!(offsets.start > 0 && (4000..=9000).contains(&bytes), "{offsets:?} {bytes}");
    assert_eq!(read_from(&log, offsets.start), expected[offsets.start as usize..]);
    assert!(log.cursor(offsets.start - 1).unwrap().is_none() && log.age(offsets.start - 1).is_none());
    assert_eq!(log.find(1).unwrap(), Found::Expired);

    let later = i64::MAX / 2;
    writer.close_segment(later, later).unwrap();
    log.expire(later - 1, 0).unwrap();
    assert_eq!(log.age(offsets.end - 1).unwrap().closed_at_ms, Some(later));
    log.expire(later, u64::MAX).unwrap();
    assert_eq!(log.range().offsets, offsets.end..offsets.end);
}

#[test]
fn damage_to_what_was_served_is_refused_and_left_as_it_is() {
    let folder = tempfile::tempdir().unwrap();
    let mut writer = Writer::create_feed(folder.path(), Bookmark::default(), Catalog::default(), u64::MAX).unwrap();
    let (served, file) =
        (fill(&mut writer, &mut fastrand::Rng::with_seed(9)).len() as u64, crate::segment::path(folder.path(), 0));
    let mut bytes = std::fs::read(&file).unwrap();
    bytes[5000] ^= 1;
    std::fs::write(&file, &bytes).unwrap();
    assert!(Writer::open_feed(folder.path(), u64::MAX, served).is_err());
    assert_eq!(std::fs::read(&file).unwrap(), bytes);
}
