//! Decodes what survives of a committed transaction, and folds the rows of each statement into one change.

use std::mem;

use penstock_sql::oracle::DataType;

use crate::error::{Cause, RedoError, Result};
use crate::image::{self, Images, LobEdit, RedoText, in_column};
use crate::lob::LobContent;
use crate::mined::Operation;
use crate::table::Table;
use crate::transaction::{Entry, Mark, Spool};
use crate::{Change, ChangeKind, RowId, TableId, Value, Xid, ddl};

pub(crate) fn commit<E: From<RedoError>>(
    xid: Xid,
    spool: Spool,
    tables: &mut [Table],
    emit: impl FnMut(Change<'_>) -> Result<(), E>,
) -> Result<(), E> {
    let mut assembly = Assembly { xid, tables, emit, previous: None, current: None };
    spool.drain(|entry, mark| assembly.add(entry, mark))?;
    assembly.flush()
}

struct Assembly<'a, Emit> {
    xid: Xid,
    tables: &'a mut [Table],
    emit: Emit,
    /// Held back, because the current statement may edit a LOB that it gave.
    previous: Option<RowStatement>,
    current: Option<RowStatement>,
}

impl<E: From<RedoError>, Emit: FnMut(Change<'_>) -> Result<(), E>> Assembly<'_, Emit> {
    fn locate(&self, error: RedoError, table: TableId, scn: u64) -> RedoError {
        let name = self.tables[table.0].layout.name();
        error.context(format_args!("{name}, SCN {scn}, transaction {}", self.xid))
    }

    fn add(&mut self, entry: &Entry<'_>, mark: Mark) -> Result<(), E> {
        let (table, scn) = (entry.table, entry.scn);
        if entry.text.operation == Operation::Ddl {
            self.flush()?;
            let kind = ddl::apply(&mut self.tables[table.0], entry.text).map_err(|it| self.locate(it, table, scn))?;
            let layout = &self.tables[table.0].layout;
            return kind.map_or(Ok(()), |kind| (self.emit)(Change { table, layout, scn, row_id: None, kind }));
        }
        if entry.group.is_first {
            self.advance()?;
        }
        let statement = self.current.get_or_insert_with(|| RowStatement::new(table, scn));
        statement.row_id = entry.group.row_id;
        let added = match mark {
            Mark::Doubtful => {
                Err(Cause::LobValueNotInRedo.because("a rollback may have undone part of a LOB's writes"))
            }
            _ => statement.add(&self.tables[table.0], entry.text, self.previous.as_ref()),
        };
        Ok(added.map_err(|error| self.locate(error, table, scn))?)
    }

    /// Completes the current statement, and emits the one before it.
    fn advance(&mut self) -> Result<(), E> {
        let mut completed = self.current.take();
        if let Some(statement) = &mut completed {
            let table = &self.tables[statement.table.0];
            statement.complete(table).map_err(|error| self.locate(error, statement.table, statement.scn))?;
        }
        let Some(RowStatement { table, scn, row_id, images, .. }) = mem::replace(&mut self.previous, completed) else {
            return Ok(());
        };
        let kind = match images {
            Images { before, after, .. } if before.is_empty() => ChangeKind::Insert(after),
            Images { before, after, .. } if after.is_empty() => ChangeKind::Delete(before),
            Images { before, after, .. } => ChangeKind::Update { before, after },
        };
        (self.emit)(Change { table, layout: &self.tables[table.0].layout, scn, row_id, kind })
    }

    fn flush(&mut self) -> Result<(), E> {
        self.advance()?;
        self.advance()
    }
}

/// What one statement did to one row.
struct RowStatement {
    table: TableId,
    scn: u64,
    row_id: Option<RowId>,
    images: Images,
    lobs: Vec<(usize, LobContent)>,
}

impl RowStatement {
    fn new(table: TableId, scn: u64) -> Self {
        Self { table, scn, row_id: None, images: Images::default(), lobs: Vec::new() }
    }

    fn add(&mut self, table: &Table, text: RedoText<'_>, previous: Option<&Self>) -> Result<()> {
        match text.operation {
            Operation::Internal => Ok(()),
            Operation::Update if !self.images.after.is_empty() => self.fill_in(table, image::images(table, text)?),
            Operation::Insert | Operation::Update | Operation::Delete => {
                image::images(table, text).map(|images| self.images = images)
            }
            Operation::LobEdit => self.edit_lob(table, image::lob_edit(table, text)?, previous),
            Operation::Unsupported(code) => {
                Err(Cause::UnsupportedOperation.because(format!("LogMiner gives no SQL (operation code {code})")))
            }
            _ => Err(Cause::LobValueNotInRedo.because("a LOB erase, an XML document or a 32K string is not decoded")),
        }
    }

    /// Takes the small LOB values of a statement's closing update.
    fn fill_in(&mut self, table: &Table, mut closing: Images) -> Result<()> {
        for assignment in closing.large_assignments {
            let index = assignment.column;
            if self.lobs.iter().any(|(edited, _)| *edited == index) {
                let error = Cause::LobValueNotInRedo.because("an empty marker follows the LOB's writes");
                return Err(in_column(&table.layout.columns()[index])(error));
            }
            self.images.after[index] = mem::replace(&mut closing.after[index], Value::Unlogged);
            self.images.large_assignments.push(assignment);
        }
        Ok(())
    }

    fn edit_lob(&mut self, table: &Table, edit: LobEdit, previous: Option<&Self>) -> Result<()> {
        let (index, column) = (edit.column, &table.layout.columns()[edit.column]);
        if self.images.after.is_empty() {
            (self.images.before, self.images.after) = (edit.row.clone(), edit.row);
        }
        let place = self.lobs.iter().position(|(edited, _)| *edited == index).unwrap_or_else(|| {
            let earlier = match previous.filter(|previous| self.follows(table, previous)) {
                Some(previous) if self.images.after[index] == Value::Unlogged => &previous.images.after[index],
                _ => &self.images.after[index],
            };
            self.lobs.push((index, LobContent::new(column.data_type != Some(DataType::Blob), earlier.clone())));
            self.lobs.len() - 1
        });
        edit.calls.into_iter().try_for_each(|call| self.lobs[place].1.apply(call)).map_err(in_column(column))
    }

    /// Whether this statement surely finds the row as `previous` left it.
    fn follows(&self, table: &Table, previous: &Self) -> bool {
        let (left, found) = (&previous.images.after, &self.images.before);
        previous.table == self.table
            && !left.is_empty()
            && !found.is_empty()
            && RowId::may_match(previous.row_id, self.row_id)
            && (table.has_key() || previous.row_id.and(self.row_id).is_some())
            && table.is_same_row(left, found)
    }

    fn complete(&mut self, table: &Table) -> Result<()> {
        let (columns, images) = (table.layout.columns(), &mut self.images);
        for (index, content) in self.lobs.drain(..) {
            images.after[index] = content.finish().map_err(in_column(&columns[index]))?;
        }
        if let Some(unfilled) = images.large_assignments.iter().find(|it| images.after[it.column] == Value::Unlogged) {
            let error = Cause::LobValueNotInRedo.because("the redo holds only a stand-in for the 32K string");
            return Err(in_column(&columns[unfilled.column])(error));
        }
        if self.row_id.is_none() && table.needs_row_id(&images.before) {
            return Err(Cause::NoRowIdentity.because("the table has no key, and the redo does not hold the ROWID"));
        }
        Ok(())
    }
}
