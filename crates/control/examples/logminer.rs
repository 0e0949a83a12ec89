//! Prints how many LogMiner rows a second go from memory into a task's change log. `make bench` runs it.
//!
//! The task comes on standard input, and its folder as the argument. Its one table is sysbench's, with all columns logged.

use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Instant;

use async_trait::async_trait;
use penstock_core::{Bookmark, Catalog, ChangeSink, Result, Selection, Source, SourceSession};
use penstock_engine::{Monitor, Task};
use penstock_model::TaskDefinition;
use penstock_mysql::MysqlDestination;
use penstock_oracle::{MinedRow, OracleSource, RowId, Xid};

/// As in the `penstock` binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const TRANSACTIONS: u32 = 200_000;
/// 10,000 transactions.
const ROWS_PER_PASS: usize = 60_000;
const INSERT: u16 = 1;
const DELETE: u16 = 2;
const UPDATE: u16 = 3;
const START: u16 = 6;
const COMMIT: u16 = 7;
const TABLE: &str = r#""BENCH"."SBTEST""#;

fn digits(groups: usize) -> String {
    Vec::from_iter((0..groups).map(|_| format!("{:011}", fastrand::u64(..100_000_000_000)))).join("-")
}

/// As `oltp_write_only` leaves it in the redo.
fn transaction() -> [(u16, u32, String); 6] {
    let [first, second, third] = [(); 3].map(|()| fastrand::u32(1..1_000_000));
    let old =
        |id| format!(r#"where "ID" = '{id}' and "K" = '{id}' and "C" = '{}' and "PAD" = '{}'"#, digits(10), digits(5));
    let new = format!("'{third}','{first}','{}','{}'", digits(10), digits(5));
    [
        (START, 0, "set transaction read write".into()),
        (UPDATE, first, format!(r#"update {TABLE} set "K" = '{}' {}"#, first + 1, old(first))),
        (UPDATE, second, format!(r#"update {TABLE} set "C" = '{}' {}"#, digits(10), old(second))),
        (DELETE, third, format!("delete from {TABLE} {}", old(third))),
        (INSERT, third, format!(r#"insert into {TABLE}("ID","K","C","PAD") values ({new})"#)),
        (COMMIT, 0, "commit".into()),
    ]
}

struct Rehearsal(OracleSource, Monitor);

#[async_trait]
impl Source for Rehearsal {
    async fn connect(&self, expected: Option<&Bookmark>) -> Result<Box<dyn SourceSession>> {
        self.0.connect(expected).await
    }

    fn locate(&self, bookmark: &Bookmark) -> String {
        self.0.locate(bookmark)
    }

    async fn capture(
        &self,
        selection: &Selection,
        from: Bookmark,
        catalog: Catalog,
        sink: &mut dyn ChangeSink,
    ) -> Result<Infallible> {
        let redo: Vec<_> = (1..=TRANSACTIONS)
            .flat_map(|sequence| {
                transaction().map(|(code, id, text)| (sequence, code, format!("AAAWEx{id:012}"), text))
            })
            .collect();
        let rows = redo.iter().zip(from.position.offset + 1_000_000..).map(|((sequence, code, row_id, text), scn)| {
            let (container, rollback, continued, status, info, table) = Default::default();
            let (xid, operation_code) = (Xid { segment: 1, slot: sequence % 32, sequence: *sequence }, *code);
            let (row_id, sql_redo) = (RowId::parse(row_id).ok().flatten(), text.as_bytes());
            MinedRow { scn, container, xid, operation_code, rollback, continued, status, info, table, row_id, sql_redo }
        });
        // The clock starts once capture has signed in.
        let (rows, began) = (Vec::from_iter(rows), LazyLock::new(Instant::now));
        let passes = rows.chunks(ROWS_PER_PASS).inspect(|_| _ = *began);
        self.0.rehearse(selection, (from, catalog), passes, sink).await?;
        let seconds = began.elapsed().as_secs_f64();
        // Each transaction has over a kilobyte of values.
        assert!(self.1.progress().backlog_bytes > 1000 * u64::from(TRANSACTIONS), "the change log lacks rows");
        // Only changes count, and not the rows that begin and end a transaction.
        println!("{:.0}", f64::from(4 * TRANSACTIONS) / seconds);
        self.1.stop();
        std::future::pending().await
    }
}

#[tokio::main]
async fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let folder = PathBuf::from(std::env::args().nth(1).ok_or("name a folder")?);
    let mut task: TaskDefinition = serde_json::from_reader(std::io::stdin())?;
    // The destination is not what is timed.
    task.throttle.stream_rows_per_second = Some(1);
    let (monitor, destination) = (Monitor::new().0, || Box::new(MysqlDestination::new(&task)));
    let oracle = OracleSource::new(task.clone(), destination(), folder.clone(), Box::new(monitor.clone()));
    let source = Box::new(Rehearsal(oracle, monitor.clone()));
    penstock_engine::run(Task::new(task.clone(), source, destination(), folder, monitor)).await?;
    Ok(())
}
