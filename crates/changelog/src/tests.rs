use std::fs;
use std::path::Path;

use penstock_core::{
    Bookmark, Catalog, DateTime, ErrorKind, Position, RowChange, RowChanges, SchemaChange, TableFate, TableName, Value,
};

use crate::{Begin, ChangeLog, Record, Writer, segment};

fn bookmark(offset: u64) -> Bookmark {
    Bookmark { position: Position::new(1, offset), resume: format!("at {offset}") }
}

fn rows(id: i64, padding: usize) -> RowChanges {
    let row = vec![Value::Int(id), Value::Binary(vec![7; padding])];
    RowChanges {
        table: TableName::new("shop", "orders"),
        cascades: true,
        changes: vec![RowChange::Insert(row)],
        addresses: vec![Some(1 << 79)],
    }
}

/// Transaction n inserts id n and ends at offset n.
fn filled(folder: &Path, transactions: u64, segment_bytes: u64) -> Writer {
    let mut writer = Writer::create(folder, "lineage", bookmark(0), Catalog::default(), segment_bytes).unwrap();
    for number in 1..=transactions {
        let mut spool = writer.spool();
        spool.push(&rows(number as i64, 20)).unwrap();
        writer.append_rows(spool, bookmark(number), 0).unwrap();
    }
    writer
}

fn ids_after(log: &ChangeLog, offset: u64) -> penstock_core::Result<Vec<i64>> {
    let mut reader = log.read_after(Position::new(1, offset))?;
    let mut ids = Vec::new();
    while let Some(record) = reader.read()? {
        if let Record::Rows(rows) = record
            && let RowChange::Insert(row) = &rows.changes[0]
            && let Value::Int(id) = row[0]
        {
            ids.push(id);
        }
    }
    Ok(ids)
}

#[test]
fn reads_on_from_any_position_across_segments() {
    let folder = tempfile::tempdir().unwrap();
    let writer = filled(folder.path(), 30, 300);
    assert!(segment::list(folder.path()).unwrap().len() > 5);
    for offset in 0..=30 {
        assert_eq!(ids_after(writer.log(), offset).unwrap(), (offset as i64 + 1..=30).collect::<Vec<_>>());
    }
}

#[test]
fn a_tail_torn_anywhere_is_cut_to_whole_transactions() {
    let folder = tempfile::tempdir().unwrap();
    let empty = filled(folder.path(), 0, 1 << 20).log().end().address;
    drop(filled(folder.path(), 3, 1 << 20));
    let path = segment::path(folder.path(), 0);
    let whole = fs::read(&path).unwrap();
    let each = (whole.len() as u64 - empty) / 3;
    for length in empty..=whole.len() as u64 {
        fs::write(&path, &whole[..length as usize]).unwrap();
        let mut writer = Writer::open(folder.path(), 1 << 20).unwrap().unwrap();
        let kept = (length - empty) / each;
        assert_eq!(writer.resume_point().0, bookmark(kept));
        let mut spool = writer.spool();
        spool.push(&rows(99, 0)).unwrap();
        writer.append_rows(spool, bookmark(99), 0).unwrap();
        assert_eq!(ids_after(writer.log(), 0).unwrap(), (1..=kept as i64).chain([99]).collect::<Vec<_>>());
    }
}

#[test]
fn damage_in_an_earlier_segment_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let writer = filled(folder.path(), 30, 300);
    let path = segment::path(folder.path(), 0);
    let mut bytes = fs::read(&path).unwrap();
    let middle = bytes.len() - 30;
    bytes[middle] ^= 1;
    fs::write(&path, bytes).unwrap();
    assert_eq!(ids_after(writer.log(), 0).unwrap_err().kind(), ErrorKind::ChangeLogDamaged);
}

#[test]
fn a_newer_format_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    drop(filled(folder.path(), 1, 300));
    let path = segment::path(folder.path(), 0);
    let mut bytes = fs::read(&path).unwrap();
    bytes[8] = 2;
    fs::write(&path, bytes).unwrap();
    assert!(Writer::open(folder.path(), 300).err().unwrap().to_string().contains("format 2"));
}

#[test]
fn a_spilled_transaction_rolls_back_to_its_savepoints() {
    let folder = tempfile::tempdir().unwrap();
    let mut writer = filled(folder.path(), 0, 1 << 20);
    let mut spool = writer.spool();
    spool.push(&rows(1, 5 << 20)).unwrap();
    spool.push(&rows(2, 10)).unwrap();
    let early = spool.savepoint();
    spool.push(&rows(3, 5 << 20)).unwrap();
    spool.roll_back_to(early).unwrap();
    spool.push(&rows(4, 10)).unwrap();
    let late = spool.savepoint();
    spool.push(&rows(5, 10)).unwrap();
    spool.roll_back_to(late).unwrap();
    assert_eq!(spool.changes(), 3);
    writer.append_rows(spool, bookmark(1), 0).unwrap();
    assert_eq!(ids_after(writer.log(), 0).unwrap(), [1, 2, 4]);
}

#[test]
fn released_segments_go_and_the_catalog_and_offsets_stay() {
    let folder = tempfile::tempdir().unwrap();
    let mut writer = filled(folder.path(), 10, 300);
    let name = TableName::new("shop", "later");
    let change = SchemaChange { tables: vec![(name.clone(), TableFate::Unknown)], ..SchemaChange::default() };
    writer.append_schema_change(&change, bookmark(11), 0).unwrap();
    writer.log().release(writer.log().end().address).unwrap();
    assert_eq!(segment::list(folder.path()).unwrap().len(), 1);
    assert!(!writer.log().covers(Position::new(1, 1)) && writer.log().covers(Position::new(1, 11)));

    let mut writer = Writer::open(folder.path(), 300).unwrap().unwrap();
    assert!(writer.resume_point().1.tables.contains_key(&name));
    writer.append_position(bookmark(12)).unwrap();
    let record = writer.log().read_after(Position::new(1, 11)).unwrap().read().unwrap();
    assert!(matches!(record, Some(Record::Begin(begin)) if begin.offset == 11));
}

fn every_kind_of_change() -> RowChanges {
    let moment = DateTime { year: 2024, month: 2, day: 31, hour: 23, minute: 59, second: 58, microsecond: 7 };
    let row = vec![
        Value::Unlogged,
        Value::Null,
        Value::Int(-1),
        Value::Unsigned(u64::MAX),
        Value::Float(-0.0),
        Value::Double(0.1),
        Value::Decimal("-1.10".into()),
        Value::DateTime(moment),
        Value::Time(-1_500_000),
        Value::Text(b"\xd5\x5c".into()),
        Value::Binary(vec![0, 255]),
    ];
    let update = RowChange::Update { before: vec![Value::Int(1)], after: vec![Value::Int(2)] };
    let changes = vec![RowChange::Insert(row), update, RowChange::Delete(vec![Value::Int(2)])];
    RowChanges { table: TableName::new("shop", "orders"), cascades: true, changes, addresses: Vec::new() }
}

/// The fixture is never written again: it stands for the logs that users have on disk.
#[test]
fn a_segment_of_format_1_opens() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(segment::path(folder.path(), 0), include_bytes!("../fixtures/format-1.log")).unwrap();
    let writer = Writer::open(folder.path(), 1 << 20).unwrap().unwrap();
    let (end, catalog) = writer.resume_point();
    assert_eq!(end, bookmark(2));
    assert_eq!(catalog.layout(&TableName::new("shop", "orders")).unwrap().identity_columns(), Some(vec![0]));

    let mut reader = writer.log().read_after(Position::new(1, 0)).unwrap();
    let records: Vec<_> = std::iter::from_fn(|| reader.read().unwrap()).collect();
    let begin = Begin { end: bookmark(1), committed_at_ms: Some(1000), offset: 0, changes: 3 };
    assert_eq!(records[..3], [Record::Begin(begin), Record::Rows(every_kind_of_change()), Record::Commit]);
    assert!(matches!(&records[4], Record::Schema(change) if change.summary == "CREATE TABLE orders"));
}

fn all_records(folder: &Path) -> penstock_core::Result<Vec<Record>> {
    let Some(writer) = Writer::open(folder, 1 << 20)? else { return Ok(Vec::new()) };
    let mut reader = writer.log().read_after(Position::default())?;
    std::iter::from_fn(|| reader.read().transpose()).collect()
}

/// Plain damage must give whole transactions of the original. With mended checksums it reaches the decoders.
#[test]
fn no_segment_panics_or_gives_other_rows() {
    let (folder, whole) = (tempfile::tempdir().unwrap(), include_bytes!("../fixtures/format-1.log"));
    let read = |bytes: &[u8]| {
        fs::write(segment::path(folder.path(), 0), bytes).unwrap();
        all_records(folder.path()).unwrap_or_default()
    };
    let original = read(whole);
    assert_eq!(original.len(), 6);
    let body = |at: usize| Some(at + 8..at + 8 + u32::from_le_bytes(whole.get(at..at + 4)?.try_into().ok()?) as usize);
    let bodies: Vec<_> = std::iter::successors(body(12), |last| body(last.end)).collect();
    for seed in 0..std::env::var("PENSTOCK_FUZZ_ROUNDS").map_or(1000, |it| it.parse().unwrap()) {
        let (mut random, mut bytes) = (fastrand::Rng::with_seed(seed), whole.to_vec());
        let body = random.choice(&bodies).unwrap().clone();
        for _ in 0..random.u8(1..4) {
            bytes[random.usize(body.start - 8..body.end)] = if random.bool() { random.u8(..) } else { 0xFF };
        }
        let records = read(&bytes);
        assert!(original.starts_with(&records) && records.last().is_none_or(|it| *it == Record::Commit), "{seed}");
        let checksum = crc32fast::hash(&bytes[body.clone()]).to_le_bytes();
        bytes[body.start - 4..body.start].copy_from_slice(&checksum);
        read(&bytes);
    }
}

#[test]
fn queued_transactions_keep_their_order_and_offsets_and_count_only_once_written() {
    let folder = tempfile::tempdir().unwrap();
    let mut writer = filled(folder.path(), 0, 300);
    for (number, padding) in (1..).zip([20, 20, 200_000, 20, 5 << 20, 20, 20]) {
        let mut spool = writer.spool();
        spool.push(&rows(number as i64, padding)).unwrap();
        writer.queue_rows(spool, bookmark(number), 0).unwrap();
    }
    assert_eq!((ids_after(writer.log(), 0).unwrap(), writer.resume_point().0), (vec![1, 2, 3, 4, 5], bookmark(5)));
    writer.flush().unwrap();

    let writer = Writer::open(folder.path(), 300).unwrap().unwrap();
    assert_eq!((ids_after(writer.log(), 0).unwrap(), writer.resume_point().0), ((1..=7).collect(), bookmark(7)));
    let mut reader = writer.log().read_after(bookmark(0).position).unwrap();
    let records = std::iter::from_fn(|| reader.read().unwrap());
    let offsets =
        records.filter_map(|record| if let Record::Begin(begin) = record { Some(begin.offset) } else { None });
    assert_eq!(Vec::from_iter(offsets), Vec::from_iter(0..7));
}
