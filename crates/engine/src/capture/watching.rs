//! A sink that keeps no rows, for those who only want to know how far the source's log goes, and what DDL it has.

use async_trait::async_trait;
use penstock_core::{
    Bookmark, ChangeSink, ErrorKind, Position, Result, RowChanges, SchemaChange, TableName, TransactionId,
};

#[derive(Clone, Copy)]
pub(crate) enum Seen<'a> {
    /// The source has answered from its logs.
    Answer,
    Position(Position),
    /// It comes before its position. A source can make one up before it has read anything.
    Schema(&'a SchemaChange, Position),
}

/// Ends capture, with an error of no meaning, as soon as `judge` has a verdict.
pub(crate) struct Watching<T, Judge> {
    judge: Judge,
    pub verdict: Option<T>,
}

impl<T, Judge: FnMut(Seen) -> Option<T>> Watching<T, Judge> {
    pub fn new(judge: Judge) -> Self {
        Self { judge, verdict: None }
    }

    fn see(&mut self, seen: Seen) {
        self.verdict = (self.judge)(seen).or(self.verdict.take());
    }
}

#[async_trait]
impl<T: Send, Judge: FnMut(Seen) -> Option<T> + Send> ChangeSink for Watching<T, Judge> {
    fn push(&mut self, _: TransactionId, _: &RowChanges) -> Result<()> {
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

    async fn commit(&mut self, _: TransactionId, end: Bookmark, _: i64) -> Result<()> {
        self.advance(end);
        self.tick()
    }

    async fn change_schema(&mut self, change: SchemaChange, end: Bookmark, _: i64) -> Result<()> {
        self.see(Seen::Schema(&change, end.position));
        self.advance(end);
        self.flush()
    }

    fn advance(&mut self, end: Bookmark) {
        self.see(Seen::Position(end.position));
    }

    fn flush(&mut self) -> Result<()> {
        self.verdict.as_ref().map_or(Ok(()), |_| Err(ErrorKind::Internal.because("The log has been read far enough")))
    }

    fn tick(&mut self) -> Result<()> {
        self.see(Seen::Answer);
        self.flush()
    }
}
