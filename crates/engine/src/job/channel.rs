//! The channels, each of which takes part after part from its own reader to its own writer.

use std::sync::{Arc, Mutex, PoisonError};

use penstock_core::{Column, Error, ErrorKind, QuerySession, Result, Row, RowWriter, TableName};
use penstock_model::Tally;
use penstock_model::job::{ErrorLimit, Writer};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::plan::{Part, Rows, reading};
use super::{BatchJob, DirtyRow, stream};
use crate::Monitor;
use crate::copy::paced;
use crate::side_by_side::Queue;

const PRINTED_AT_ONCE: usize = 1024;

type Keep<'a> = &'a mut (dyn FnMut(DirtyRow<'_>) -> Result<()> + Send);

pub(super) struct Flow<'a> {
    job: &'a BatchJob,
    parts: &'a [Part<'a>],
    queue: Queue,
    name: &'a TableName,
    monitor: &'a Monitor,
    tally: &'a Mutex<Tally>,
    keep: Mutex<Keep<'a>>,
    /// A channel heeds it only between writes, so that the counts stay exact.
    halt: CancellationToken,
}

impl<'a> Flow<'a> {
    pub fn new(
        job: &'a BatchJob,
        parts: &'a [Part<'a>],
        name: &'a TableName,
        monitor: &'a Monitor,
        tally: &'a Mutex<Tally>,
        keep: Keep<'a>,
    ) -> Self {
        let (queue, halt) = (Queue::new(parts.len()), monitor.stopping.child_token());
        Self { job, parts, queue, name, monitor, tally, keep: Mutex::new(keep), halt }
    }

    pub fn tally(&self) -> Tally {
        self.count(|_| {})
    }

    fn count(&self, change: impl FnOnce(&mut Tally)) -> Tally {
        let mut tally = self.tally.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut tally);
        tally.clone()
    }

    pub async fn serve(&self) -> Result<()> {
        self.take_parts().await.inspect_err(|_| self.halt.cancel())
    }

    async fn take_parts(&self) -> Result<()> {
        let (mut reader, mut connected) = (None, None::<(Arc<[Column]>, Box<dyn RowWriter>)>);
        while let Some(place) = self.queue.take().filter(|_| !self.halt.is_cancelled()) {
            let part = &self.parts[place];
            let (_, writer) = match connected.take().filter(|(columns, _)| *columns == part.columns) {
                Some(same) => connected.insert(same),
                None => connected.insert((part.columns.clone(), self.job.destination.connect(&part.columns).await?)),
            };
            let ((batches, queue), writer_gone) = (mpsc::channel(2), CancellationToken::new());
            let writing = async {
                let _gone = writer_gone.drop_guard_ref();
                self.write(part, &mut **writer, queue).await
            };
            let (read, written) =
                tokio::join!(writer_gone.run_until_cancelled(read(part, &mut reader, batches)), writing);
            written.and(read.unwrap_or(Ok(())))?;
        }
        Ok(())
    }

    async fn write(
        &self,
        part: &Part<'_>,
        writer: &mut dyn RowWriter,
        mut queue: mpsc::Receiver<Vec<Row>>,
    ) -> Result<()> {
        let batch_rows = match &self.job.job.writer {
            Writer::Server(writer) => writer.batch_rows,
            Writer::Stream { .. } => PRINTED_AT_ONCE,
        };
        let mut left = Vec::new().into_iter();
        loop {
            let next = async {
                // The reader's batches go by their bytes, so what is left of one begins the next.
                if left.len() < batch_rows
                    && let Some(more) = queue.recv().await
                {
                    left = Vec::from_iter(left.by_ref().chain(more)).into_iter();
                }
                paced(&self.monitor.pace, &mut left, batch_rows).await.0
            };
            match self.halt.run_until_cancelled(next).await {
                Some(rows) if !rows.is_empty() => self.write_batch(part, writer, &rows).await?,
                _ => return Ok(()),
            }
        }
    }

    /// Halves what is refused, until each dirty row stands alone.
    async fn write_batch(&self, part: &Part<'_>, writer: &mut dyn RowWriter, rows: &[Row]) -> Result<()> {
        let (mut pieces, is_halted) = (vec![rows], || self.halt.is_cancelled());
        while let Some(piece) = pieces.pop().filter(|_| !is_halted()) {
            match (writer.write(piece, &is_halted).await, piece) {
                (Ok(()), _) => {
                    let written = piece.len() as u64;
                    self.count(|tally| tally.rows += written);
                    self.monitor.wrote(written);
                    self.monitor.table(self.name, |progress| progress.rows_copied += written);
                }
                // Its tries were cut short, and the job fails for what halted it.
                (Err(error), _) if error.kind() == ErrorKind::DestinationRefused && is_halted() => {}
                (Err(error), _) if !error.kind().blames_a_row() => {
                    return Err(error.context(format_args!("Writing {}", self.name)));
                }
                (Err(error), [row]) => self.note_dirty(part, row, &error)?,
                (Err(_), _) => pieces.extend([&piece[piece.len() / 2..], &piece[..piece.len() / 2]]),
            }
        }
        Ok(())
    }

    fn note_dirty(&self, part: &Part<'_>, row: &Row, error: &Error) -> Result<()> {
        let dirty = DirtyRow { columns: &part.columns, row, reason: &error.to_string() };
        self.keep.lock().unwrap_or_else(PoisonError::into_inner)(dirty)?;
        match (self.count(|tally| tally.dirty_rows += 1).dirty_rows, self.job.job.error_limit) {
            (count, ErrorLimit::Rows(most)) if count > most => Err(ErrorKind::TooManyDirtyRows
                .because(format!("More rows are dirty than errorLimit.record allows, which is {most}. {error}"))),
            _ => Ok(()),
        }
    }
}

/// `open` is the channel's session, with the number of its connection.
async fn read(
    part: &Part<'_>,
    open: &mut Option<(usize, Box<dyn QuerySession>)>,
    batches: mpsc::Sender<Vec<Row>>,
) -> Result<()> {
    match &part.rows {
        Rows::Stream { columns, count } => stream::send(columns, *count, batches).await,
        Rows::Query { source, connection, query, condition } => {
            let (_, session) = match open.take().filter(|(number, _)| number == connection) {
                Some(same) => open.insert(same),
                None => open.insert((*connection, source.connect().await?)),
            };
            let read = async {
                // The writer was fitted to them, and preSql has run since.
                if session.describe(query, &part.instants).await? != *part.columns {
                    return Err(ErrorKind::SourceRefused.because("its columns have changed since the job began"));
                }
                session.read(query, condition.as_deref(), &part.instants, batches).await
            };
            read.await.map_err(|error| error.context(reading(query)))
        }
    }
}
