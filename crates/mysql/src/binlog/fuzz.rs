//! Damaged events must end in an error or in rows, and never in a panic.
//!
//! The fixtures are binlogs of some of `tests/cases`, written without checksums so that damage reaches the decoders.

use async_trait::async_trait;
use mysql_async::binlog::BinlogVersion;
use mysql_async::binlog::events::{Event, FormatDescriptionEvent};
use penstock_core::{
    Bookmark, Catalog, ChangeSink, Position, Result, RowChanges, SchemaChange, Selection, TableName, TransactionId,
};
use penstock_model::{DatabaseSelection, Endpoint};
use penstock_sql::Dialect;

use super::FILE_START;
use super::follower::Follower;
use super::statements::StatementReader;
use crate::source::Resume;

const HEADER_BYTES: usize = 19;

#[derive(Default)]
struct Count(usize);

#[async_trait]
impl ChangeSink for Count {
    fn push(&mut self, _: TransactionId, rows: &RowChanges) -> Result<()> {
        self.0 += rows.changes.len();
        Ok(())
    }

    fn savepoint(&mut self, _: TransactionId) -> u64 {
        0
    }

    fn roll_back_to(&mut self, _: TransactionId, _: u64) -> Result<()> {
        Ok(())
    }

    fn discard(&mut self, _: TransactionId) {}

    fn leave_out(&mut self, _: &TableName, _: &str) -> Result<()> {
        Ok(())
    }

    async fn commit(&mut self, _: TransactionId, _: Bookmark, _: i64) -> Result<()> {
        Ok(())
    }

    async fn change_schema(&mut self, _: SchemaChange, _: Bookmark, _: i64) -> Result<()> {
        Ok(())
    }

    fn advance(&mut self, _: Bookmark) {}

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    fn tick(&mut self) -> Result<()> {
        Ok(())
    }
}

fn split(binlog: &[u8]) -> Vec<Vec<u8>> {
    let mut rest = &binlog[FILE_START as usize..];
    std::iter::from_fn(|| {
        Some(rest.split_off(..u32::from_le_bytes(rest.get(9..13)?.try_into().ok()?) as usize)?.into())
    })
    .collect()
}

/// Returns how many row changes there were.
async fn replay(events: &[Vec<u8>], endpoint: &Endpoint, dialect: Dialect) -> Result<usize> {
    let (selection, mut count) = (Selection::new(&[DatabaseSelection::whole("fuzz")]), Count::default());
    let from = Resume { base: "binlog".into(), ..Resume::default() }.at(Position::new(2, FILE_START));
    let reader = StatementReader::offline(endpoint, &selection, dialect);
    let mut follower = Follower::new(reader, &from, Catalog::default(), &mut count)?;
    let first = Event::read(&FormatDescriptionEvent::new(BinlogVersion::Version4), &events[0][..]).unwrap();
    let format = first.read_event::<FormatDescriptionEvent<'_>>().unwrap().into_owned().with_footer(first.footer());
    for event in events.iter().filter_map(|bytes| Event::read(&format, &bytes[..]).ok()) {
        follower.take(&event).await?;
    }
    drop(follower);
    Ok(count.0)
}

fn damage(event: &mut Vec<u8>, random: &mut fastrand::Rng) {
    let at = random.usize(HEADER_BYTES..=event.len());
    match random.u8(..10) {
        0 => {
            event[4] =
                random.choice([2, 16, 19, 23, 24, 25, 30, 31, 32, 33, 38, 39, 40, 42, 162, 165, 166, 169]).unwrap()
        }
        1 => event.truncate(at),
        2 => event.insert(at, random.u8(..)),
        3 => event.iter_mut().skip(at).take(random.usize(1..10)).for_each(|byte| *byte = 0xFF),
        4..7 => event.iter_mut().skip(at).take(1).for_each(|byte| *byte ^= 1 << random.u8(..8)),
        _ => event.iter_mut().skip(at).take(1).for_each(|byte| *byte = random.u8(..)),
    }
    let length = (event.len() as u32).to_le_bytes();
    event[9..13].copy_from_slice(&length);
}

#[tokio::test]
async fn no_binlog_panics() {
    // Some statements have the reader ask its server, which here hangs up.
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let endpoint = format!("mysql://user@{}", listener.local_addr().unwrap()).parse().unwrap();
    tokio::spawn(async move { while listener.accept().await.is_ok() {} });
    let rounds = std::env::var("PENSTOCK_FUZZ_ROUNDS").map_or(1000, |it| it.parse().unwrap());
    let binlogs: [(&[u8], _, _); 2] = [
        (include_bytes!("../../fixtures/mariadb.binlog"), true, 101_119),
        (include_bytes!("../../fixtures/mysql.binlog"), false, 80_402),
    ];
    for (binlog, mariadb, version) in binlogs {
        let (events, dialect) = (split(binlog), Dialect { mariadb, version, ..Dialect::default() });
        assert!(replay(&events, &endpoint, dialect).await.unwrap() > 100);
        // Each case begins by dropping the database, after the event that names the transaction.
        let drops = |&at: &usize| events[at + 1].ends_with(b"DROP DATABASE IF EXISTS fuzz");
        let starts: Vec<_> = (0..events.len() - 1).filter(drops).chain([events.len()]).collect();
        let mut refused = 0;
        for seed in 0..rounds {
            let mut random = fastrand::Rng::with_seed(seed);
            let case = random.choice(starts.windows(2)).unwrap();
            let mut damaged = [&events[..1], &events[case[0]..case[1]]].concat();
            for _ in 0..random.u8(1..4) {
                let at = random.usize(1..damaged.len());
                damage(&mut damaged[at], &mut random);
            }
            refused += u64::from(replay(&damaged, &endpoint, dialect).await.is_err());
        }
        assert!((rounds / 5..rounds).contains(&refused), "{refused} of {rounds} were refused");
    }
}
