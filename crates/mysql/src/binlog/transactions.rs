//! Logged is not committed: follows each group of events to its commit, rollback or XA outcome.

use penstock_core::{
    Bookmark, ChangeSink, Position, Result, RowChanges, SchemaChange, SchemaChangeKind, TableName, TransactionId,
};

use super::cursor::{Cursor, unreadable};
use crate::source::{Gtid, Resume};

struct Group {
    id: TransactionId,
    start: Position,
    /// It lasts until a commit or rollback, not just for one statement.
    explicit: bool,
    savepoints: Vec<(String, u64)>,
    has_non_transactional_rows: bool,
    schema_changes: u32,
}

struct Prepared {
    xid: String,
    id: TransactionId,
    start: Position,
}

pub(super) struct Transactions<'a> {
    sink: &'a mut dyn ChangeSink,
    pub resume: Resume,
    /// The sink has everything up to here. Reading starts earlier when it needs a prepared transaction's rows again.
    pub delivered: Position,
    next_id: TransactionId,
    group: Option<Group>,
    prepared: Vec<Prepared>,
    /// Of the last group. It joins the bookmarks once that has ended.
    gtid: Option<Gtid>,
}

/// Where an event ends, and when it happened.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub end: Position,
    pub at_ms: i64,
}

impl<'a> Transactions<'a> {
    pub fn new(sink: &'a mut dyn ChangeSink, resume: Resume, delivered: Position) -> Self {
        Self { sink, resume, delivered, next_id: 0, group: None, prepared: Vec::new(), gtid: None }
    }

    pub fn is_open(&self) -> bool {
        self.group.is_some()
    }

    pub fn is_explicit(&self) -> bool {
        self.group.as_ref().is_some_and(|group| group.explicit)
    }

    /// False while reading again what the sink already has.
    pub fn wants_rows(&self) -> bool {
        self.group.as_ref().is_none_or(|group| {
            group.start >= Position { step: 0, ..self.delivered } || self.resume.prepared.contains(&group.start)
        })
    }

    pub fn flush(&mut self) -> Result<()> {
        self.sink.flush()
    }

    pub fn tick(&mut self) -> Result<()> {
        self.sink.tick()
    }

    /// Past a transaction without a GTID, no other server can tell where the task is.
    pub fn name_next(&mut self, gtid: Option<Gtid>) {
        self.resume.gtids.take_if(|_| gtid.is_none());
        self.gtid = gtid;
    }

    pub fn forget_open(&mut self) {
        self.abandon();
        self.gtid = None;
    }

    /// Opens a group unless one is open.
    pub fn open(&mut self, start: Position, explicit: bool) {
        self.next_id += 1;
        let id = self.next_id;
        let fresh =
            Group { id, start, explicit, savepoints: Vec::new(), has_non_transactional_rows: false, schema_changes: 0 };
        self.group.get_or_insert(fresh).explicit |= explicit;
    }

    fn group(&mut self) -> Result<&mut Group> {
        self.group.as_mut().ok_or_else(|| unreadable("it belongs to no transaction"))
    }

    pub fn push(&mut self, rows: &RowChanges, transactional: bool) -> Result<()> {
        let group = self.group()?;
        group.has_non_transactional_rows |= !transactional;
        let id = group.id;
        self.sink.push(id, rows)
    }

    pub fn leave_out(&mut self, table: &TableName) -> Result<()> {
        self.sink.leave_out(table, "it came from outside the selection, and its columns at that time are not known")
    }

    pub fn savepoint(&mut self, name: String) -> Result<()> {
        let id = self.group()?.id;
        let mark = self.sink.savepoint(id);
        self.group()?.savepoints.push((name, mark));
        Ok(())
    }

    pub fn roll_back_to(&mut self, name: &str) -> Result<()> {
        let group = self.undoable_group()?;
        let found = group.savepoints.iter().rposition(|(saved, _)| saved == name);
        let index = found.ok_or_else(|| unreadable(format!("it rolls back to the unknown savepoint {name}")))?;
        group.savepoints.truncate(index + 1);
        let (id, mark) = (group.id, group.savepoints[index].1);
        self.sink.roll_back_to(id, mark)
    }

    /// Servers log rows that cannot be undone in a group of their own.
    fn undoable_group(&mut self) -> Result<&mut Group> {
        match self.group()? {
            group if group.has_non_transactional_rows => Err(unreadable("it undoes rows of a non-transactional table")),
            group => Ok(group),
        }
    }

    pub fn roll_back(&mut self, end: Position) -> Result<()> {
        self.undoable_group()?;
        self.abandon();
        self.advance(end);
        Ok(())
    }

    pub fn abandon(&mut self) {
        if let Some(group) = self.group.take() {
            self.sink.discard(group.id);
        }
    }

    pub async fn commit(&mut self, moment: Moment) -> Result<()> {
        let id = self.group()?.id;
        self.group = None;
        self.deliver(id, moment).await
    }

    async fn deliver(&mut self, id: TransactionId, moment: Moment) -> Result<()> {
        match self.bookmark(moment.end) {
            Some(end) => self.sink.commit(id, end, moment.at_ms).await,
            None => {
                self.sink.discard(id);
                Ok(())
            }
        }
    }

    /// Takes an XA_PREPARE event.
    pub async fn prepare(&mut self, mut input: Cursor<'_>, moment: Moment) -> Result<()> {
        if input.byte()? != 0 {
            // XA COMMIT … ONE PHASE.
            return self.commit(moment).await;
        }
        let (format, global_length, branch_length) =
            (input.signed_little_endian(4)?, input.little_endian(4)?, input.little_endian(4)?);
        let mut hex = |length: u64| -> Result<String> {
            Ok(input.take(length as usize)?.iter().map(|byte| format!("{byte:02x}")).collect())
        };
        let xid = format!("x'{}',x'{}',{format}", hex(global_length)?, hex(branch_length)?);
        let (has_its_rows, Group { id, start, .. }) = (self.wants_rows(), &*self.group()?);
        let prepared = has_its_rows.then_some(Prepared { xid, id: *id, start: *start });
        self.group = None;
        self.prepared.extend(prepared);
        self.advance(moment.end);
        Ok(())
    }

    pub async fn decide(&mut self, xid: &str, commit: bool, moment: Moment) -> Result<()> {
        self.abandon();
        let prepared = self.prepared.iter().position(|it| it.xid == xid).map(|index| self.prepared.remove(index));
        match (prepared, commit) {
            (Some(prepared), true) => return self.deliver(prepared.id, moment).await,
            (Some(prepared), false) => self.sink.discard(prepared.id),
            (None, true) => {
                let summary = format!("XA transaction {xid}, which was prepared before the task began");
                let change = SchemaChange { kind: SchemaChangeKind::UnseenRows, summary, ..SchemaChange::default() };
                return self.change_schema(change, moment).await;
            }
            (None, false) => {}
        }
        self.advance(moment.end);
        Ok(())
    }

    /// The position for a DDL statement. Inside a transaction (CREATE TABLE AS SELECT) it is just after the group's
    /// start, where reading can begin again. Step 1 belongs to adoptions.
    pub fn statement_position(&mut self, end: Position) -> Position {
        match self.group.as_mut().filter(|group| group.explicit) {
            Some(group) => {
                group.schema_changes += 1;
                Position { step: 1 + group.schema_changes, ..group.start }
            }
            None => end,
        }
    }

    pub async fn change_schema(&mut self, change: SchemaChange, moment: Moment) -> Result<()> {
        match self.bookmark(moment.end) {
            Some(end) => self.sink.change_schema(change, end, moment.at_ms).await,
            None => Ok(()),
        }
    }

    pub fn advance(&mut self, end: Position) {
        if let Some(end) = self.bookmark(end) {
            self.sink.advance(end);
        }
    }

    /// `None` if the sink is already past the position.
    fn bookmark(&mut self, position: Position) -> Option<Bookmark> {
        (position > self.delivered).then(|| {
            self.delivered = position;
            if let Some(gtids) = self.resume.gtids.as_mut().filter(|_| self.group.is_none()) {
                gtids.extend(self.gtid.take());
            }
            self.resume.prepared = self.prepared.iter().map(|prepared| prepared.start).collect();
            self.resume.at(position)
        })
    }
}
