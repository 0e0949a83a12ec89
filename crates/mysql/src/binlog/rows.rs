//! Row events.

use penstock_core::{Result, Row, RowChange, RowChanges, Table, Value};

use super::cursor::{Bitmap, Cursor, unreadable};
use super::json::Json;
use super::json_diff;
use super::value::{Field, Storage, json_value};

const NO_FOREIGN_KEY_CHECKS: u64 = 2;
const PARTIAL_JSON: u64 = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Insert,
    Update,
    PartialUpdate,
    Delete,
}

#[derive(Clone, Copy)]
pub(super) struct RowsFormat {
    operation: Operation,
    has_extra_data: bool,
    compressed: bool,
}

impl RowsFormat {
    pub fn of(event_type: u8) -> Option<Self> {
        // Each family numbers insert, update and delete in a row.
        let (first, has_extra_data, compressed) = match event_type {
            23..=25 => (23, false, false),
            30..=32 => (30, true, false),
            166..=168 => (166, false, true),
            169..=171 => (169, true, true),
            39 => return Some(Self { operation: Operation::PartialUpdate, has_extra_data: true, compressed: false }),
            _ => return None,
        };
        let operation = [Operation::Insert, Operation::Update, Operation::Delete][usize::from(event_type - first)];
        Some(Self { operation, has_extra_data, compressed })
    }

    /// `input` follows the table's id.
    pub fn decode(self, mut input: Cursor<'_>, layout: &Table, fields: &[Field]) -> Result<RowChanges> {
        let flags = input.little_endian(2)?;
        if self.has_extra_data {
            let length = input.little_endian(2)?;
            input.take((length as usize).saturating_sub(2))?;
        }
        if input.packed()? != fields.len() as u64 {
            return Err(unreadable("its columns are not those of its table map"));
        }
        let image = |present| Image { fields, present, columns: layout.columns.len() };
        let first = image(input.bitmap(fields.len())?);
        let is_update = matches!(self.operation, Operation::Update | Operation::PartialUpdate);
        let second = if is_update { image(input.bitmap(fields.len())?) } else { first };
        let inflated = if self.compressed { Some(input.inflate()?) } else { None };
        let mut input = inflated.as_deref().map_or(input, Cursor);

        let mut changes = Vec::new();
        while !input.is_empty() {
            let remaining = input.0.len();
            changes.push(self.change(&mut input, first, second)?);
            if input.0.len() == remaining {
                return Err(unreadable("its rows have no columns"));
            }
        }
        Ok(RowChanges {
            table: layout.name.clone(),
            cascades: flags & NO_FOREIGN_KEY_CHECKS == 0,
            changes,
            addresses: Vec::new(),
        })
    }

    fn change(self, input: &mut Cursor<'_>, first: Image<'_>, second: Image<'_>) -> Result<RowChange> {
        let mut documents = Vec::new();
        let row = first.read(input, |index, field, input| {
            if let (Operation::PartialUpdate, Storage::Json(length_bytes)) = (self.operation, field.storage) {
                documents.push((index, Json::read(input.clone().counted(length_bytes)?)?));
            }
            field.read(input)
        })?;
        if self.operation != Operation::Insert && row.iter().all(Value::is_unlogged) {
            return Err(unreadable("it names its row only by a hidden column, so it needs binlog_row_image = FULL"));
        }
        let mut after = match self.operation {
            Operation::Insert => return Ok(RowChange::Insert(row)),
            Operation::Delete => return Ok(RowChange::Delete(row)),
            Operation::Update => second.read(input, |_, field, input| field.read(input))?,
            Operation::PartialUpdate => second.read_with_diffs(input, documents)?,
        };
        for (new, old) in after.iter_mut().zip(&row).filter(|(new, _)| new.is_unlogged()) {
            new.clone_from(old);
        }
        Ok(RowChange::Update { before: row, after })
    }
}

#[derive(Clone, Copy)]
struct Image<'a> {
    fields: &'a [Field],
    present: Bitmap<'a>,
    /// How many of the fields are the table's own.
    columns: usize,
}

impl Image<'_> {
    fn read<'i>(
        &self,
        input: &mut Cursor<'i>,
        mut value: impl FnMut(usize, &Field, &mut Cursor<'i>) -> Result<Value>,
    ) -> Result<Row> {
        let nulls = input.bitmap((0..self.fields.len()).filter(|&index| self.present.has(index)).count())?;
        let (mut row, mut logged) = (Vec::with_capacity(self.fields.len()), 0);
        for (index, field) in self.fields.iter().enumerate() {
            let present = self.present.has(index);
            row.push(match (present, nulls.has(logged)) {
                (false, _) => Value::Unlogged,
                (true, true) => Value::Null,
                (true, false) => value(index, field, input)?,
            });
            logged += usize::from(present);
        }
        row.truncate(self.columns);
        Ok(row)
    }

    /// `documents` are the before image's, by column.
    fn read_with_diffs(&self, input: &mut Cursor<'_>, mut documents: Vec<(usize, Json)>) -> Result<Row> {
        let json_fields_before =
            |end: usize| self.fields[..end].iter().filter(|it| matches!(it.storage, Storage::Json(_))).count();
        let has_diffs = input.packed()? & PARTIAL_JSON != 0;
        let diffs = if has_diffs { input.bitmap(json_fields_before(self.fields.len()))? } else { Bitmap::default() };
        self.read(input, |index, field, input| match field.storage {
            Storage::Json(length_bytes) if diffs.has(json_fields_before(index)) => {
                let old = documents.iter_mut().find(|(column, _)| *column == index);
                let (_, document) = old.ok_or_else(|| {
                    unreadable("a partial JSON update lacks its old document, which needs binlog_row_image = FULL")
                })?;
                json_diff::apply(document, Cursor(input.counted(length_bytes)?))?;
                Ok(json_value(document))
            }
            _ => field.read(input),
        })
    }
}
