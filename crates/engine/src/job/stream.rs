//! The `stream` reader, which makes rows up, and the `stream` writer, which prints them.

use std::io::{self, Write};
use std::sync::Arc;

use async_trait::async_trait;
use jiff::SignedDuration;
use penstock_core::{
    Column, ColumnType, DateTime, ErrorKind, JobDestination, Reception, Result, Row, RowWriter, Value, row_weight,
};
use penstock_model::job::{StreamColumn, StreamValue};
use penstock_transform::etl::spell;
use tokio::sync::mpsc;

const BATCH_BYTES: usize = 256 << 10;

pub(super) fn layout(columns: &[StreamColumn]) -> Arc<[Column]> {
    let column = |(place, column): (usize, &StreamColumn)| {
        let kind = match column {
            StreamColumn::Text(_) => ColumnType::Text,
            StreamColumn::Bytes(_) => ColumnType::Binary,
            StreamColumn::Long(_) | StreamColumn::Bool(..) => ColumnType::Integer { bytes: 8, unsigned: false },
            StreamColumn::Double(_) => ColumnType::Double,
            StreamColumn::Date(_) => ColumnType::DateTime { precision: 6 },
        };
        Column::of_result(format!("column {}", place + 1), kind, None)
    };
    columns.iter().enumerate().map(column).collect()
}

fn make_up(column: &StreamColumn) -> Value {
    use StreamValue::{Constant, Random};
    let text = |value: &StreamValue<String, usize>| match value {
        Constant(text) => text.clone().into_bytes(),
        Random(low, high) => (0..fastrand::usize(low..=high)).map(|_| fastrand::alphanumeric() as u8).collect(),
    };
    let moment = |civil| DateTime::of_civil(civil).map_or(Value::Null, Value::DateTime);
    match *column {
        StreamColumn::Text(ref value) => Value::Text(text(value)),
        StreamColumn::Bytes(ref value) => Value::Binary(text(value)),
        StreamColumn::Long(Constant(number)) => Value::Int(number),
        StreamColumn::Long(Random(low, high)) => Value::Int(fastrand::i64(low..=high)),
        StreamColumn::Double(Constant(number)) => Value::Double(number),
        StreamColumn::Double(Random(low, high)) => Value::Double(low + fastrand::f64() * (high - low)),
        StreamColumn::Date(Constant(time)) => moment(time),
        StreamColumn::Date(Random(low, high)) => {
            moment(low.saturating_add(SignedDuration::from_secs(fastrand::i64(0..=high.duration_since(low).as_secs()))))
        }
        StreamColumn::Bool(no, yes) => {
            Value::Int((fastrand::u64(..(u64::from(no) + u64::from(yes)).max(1)) >= no.into()).into())
        }
    }
}

pub(super) async fn send(columns: &[StreamColumn], count: u64, batches: mpsc::Sender<Vec<Row>>) -> Result<()> {
    let (mut batch, mut weight) = (Vec::new(), 0);
    for number in 1..=count {
        let row: Row = columns.iter().map(make_up).collect();
        weight += row_weight(&row);
        batch.push(row);
        if weight >= BATCH_BYTES || number == count {
            weight = 0;
            if batches.send(std::mem::take(&mut batch)).await.is_err() {
                break;
            }
        }
    }
    Ok(())
}

/// Prints each row as a line of standard output.
pub struct Printer {
    /// `None` only counts the rows.
    pub delimiter: Option<String>,
}

#[async_trait]
impl JobDestination for Printer {
    async fn check(&self) -> Result<Option<Vec<String>>> {
        Ok(None)
    }

    async fn receive(&self, _: &[Column]) -> Result<Reception> {
        Ok(Reception::default())
    }

    async fn before(&self) -> Result<()> {
        Ok(())
    }

    async fn connect(&self, columns: &[Column]) -> Result<Box<dyn RowWriter>> {
        Ok(Box::new(Lines { delimiter: self.delimiter.clone(), columns: columns.into() }))
    }

    async fn after(&self) -> Result<()> {
        Ok(())
    }
}

struct Lines {
    delimiter: Option<String>,
    columns: Vec<Column>,
}

#[async_trait]
impl RowWriter for Lines {
    async fn write(&mut self, rows: &[Row], _: &(dyn Fn() -> bool + Sync)) -> Result<()> {
        let Some(delimiter) = &self.delimiter else { return Ok(()) };
        let line = |row: &Row| {
            let fields =
                row.iter().zip(&self.columns).map(|(value, column)| spell(value, column).unwrap_or("null".into()));
            Vec::from_iter(fields).join(delimiter) + "\n"
        };
        let text: String = rows.iter().map(line).collect();
        let printed = tokio::task::spawn_blocking(move || io::stdout().lock().write_all(text.as_bytes())).await?;
        printed.map_err(|error| {
            let remedy = "Keep the job's output open, or set print to false.";
            ErrorKind::Disk.because(format!("Standard output: {error}")).with_remedy(remedy)
        })
    }
}
