//! A table map says how a table's values are stored. What they mean comes from the schema history.

use penstock_core::{ColumnType, Result, Table, TableName};
use penstock_sql::Dialect;

use super::cursor::{Cursor, unreadable};
use super::value::{Field, Storage};

/// The server's numbers for its column types.
pub(super) mod wire {
    pub const TINY: u8 = 1;
    pub const SHORT: u8 = 2;
    pub const LONG: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const DOUBLE: u8 = 5;
    pub const TIMESTAMP: u8 = 7;
    pub const LONG_LONG: u8 = 8;
    pub const INT24: u8 = 9;
    pub const DATE: u8 = 10;
    pub const TIME: u8 = 11;
    pub const DATETIME: u8 = 12;
    pub const YEAR: u8 = 13;
    pub const VARCHAR: u8 = 15;
    pub const BIT: u8 = 16;
    pub const TIMESTAMP2: u8 = 17;
    pub const DATETIME2: u8 = 18;
    pub const TIME2: u8 = 19;
    pub const TYPED_ARRAY: u8 = 20;
    pub const BLOB_COMPRESSED: u8 = 140;
    pub const VARCHAR_COMPRESSED: u8 = 141;
    pub const JSON: u8 = 245;
    pub const NEW_DECIMAL: u8 = 246;
    pub const ENUM: u8 = 247;
    pub const SET: u8 = 248;
    pub const BLOB: u8 = 252;
    pub const STRING: u8 = 254;
    pub const GEOMETRY: u8 = 255;
}

pub(super) struct TableMap<'a> {
    pub id: u64,
    pub name: TableName,
    types: &'a [u8],
    metadata: &'a [u8],
}

impl<'a> TableMap<'a> {
    pub fn parse(mut input: Cursor<'a>, dialect: Dialect) -> Result<Self> {
        let id = input.little_endian(6)?;
        input.take(2)?;
        let mut name = || -> Result<String> {
            let text = String::from_utf8_lossy(input.counted(1)?);
            input.byte()?;
            Ok(dialect.object_name(&text))
        };
        let name = TableName { database: name()?, table: name()? };
        Ok(Self { id, name, types: input.packed_bytes()?, metadata: input.packed_bytes()? })
    }

    /// MariaDB logs a sequence as a table of this shape.
    pub fn is_sequence(&self) -> bool {
        use wire::{LONG_LONG as BIG, TINY};
        self.types == [BIG, BIG, BIG, BIG, BIG, BIG, TINY, BIG]
    }

    /// One field for each logged column. Those past the layout's are the server's hidden ones.
    pub fn fields(&self, layout: &Table, dialect: Dialect, hides_row_ids: bool) -> Result<Vec<Field>> {
        // MariaDB hides a hash for each long unique key, and MySQL a column for each indexed expression.
        let hidden = if dialect.mariadb {
            layout.keys.iter().filter(|key| key.is_unique()).count()
        } else {
            layout.keys.iter().flat_map(|key| &key.parts).filter(|part| part.column.is_none()).count()
        };
        let has_row_id = hides_row_ids && layout.identity().is_none() && self.types.last() == Some(&wire::LONG_LONG);
        let (logged, known) = (self.types.len(), layout.columns.len());
        let hashes_only = !dialect.mariadb || self.types.iter().skip(known).all(|&it| it == wire::LONG_LONG);
        if logged < known || logged > known + hidden + usize::from(has_row_id) || !hashes_only {
            return Err(unreadable(format!("{} has {logged} columns there, but {known} by its DDL", self.name)));
        }
        let mut metadata = Cursor(self.metadata);
        let field = |(index, &wire_type): (usize, &u8)| {
            let storage = storage(wire_type, &mut metadata)?;
            let Some(column) = layout.columns.get(index) else { return Ok(Field::new(storage, &ColumnType::Binary)) };
            if !storage.holds(&column.kind) {
                let (table, name, declared) = (&self.name, &column.name, &column.declared);
                return Err(unreadable(format!(
                    "{table}.{name} is stored as {storage:?}, but is {declared} by its DDL"
                )));
            }
            Ok(Field::new(storage, &column.kind))
        };
        self.types.iter().enumerate().map(field).collect()
    }
}

fn length_bytes(longest: u64) -> usize {
    if longest > 255 { 2 } else { 1 }
}

fn storage(wire_type: u8, metadata: &mut Cursor<'_>) -> Result<Storage> {
    Ok(match wire_type {
        wire::TINY => Storage::Integer(1),
        wire::SHORT => Storage::Integer(2),
        wire::INT24 => Storage::Integer(3),
        wire::LONG => Storage::Integer(4),
        wire::LONG_LONG => Storage::Integer(8),
        wire::FLOAT => metadata.byte().map(|_| Storage::Float)?,
        wire::DOUBLE => metadata.byte().map(|_| Storage::Double)?,
        wire::NEW_DECIMAL => Storage::Decimal { precision: metadata.byte()?, scale: metadata.byte()? },
        wire::BIT => Storage::Bit(usize::from(metadata.byte()? > 0) + usize::from(metadata.byte()?)),
        wire::YEAR => Storage::Year,
        wire::DATE => Storage::Date,
        wire::TIME => Storage::OldTime,
        wire::DATETIME => Storage::OldDateTime,
        wire::TIMESTAMP => Storage::OldTimestamp,
        wire::TIME2 => Storage::Time(metadata.byte()?),
        wire::DATETIME2 => Storage::DateTime(metadata.byte()?),
        wire::TIMESTAMP2 => Storage::Timestamp(metadata.byte()?),
        wire::VARCHAR => Storage::Varying(length_bytes(metadata.little_endian(2)?)),
        wire::VARCHAR_COMPRESSED => Storage::Compressed(length_bytes(metadata.little_endian(2)?)),
        wire::BLOB | wire::GEOMETRY => Storage::Varying(metadata.byte()?.into()),
        wire::BLOB_COMPRESSED => Storage::Compressed(metadata.byte()?.into()),
        wire::JSON => Storage::Json(metadata.byte()?.into()),
        wire::STRING => match (metadata.byte()?, metadata.byte()?) {
            (wire::ENUM, bytes) => Storage::Enum(bytes.into()),
            (wire::SET, bytes) => Storage::Set(bytes.into()),
            // The width's two high bits are kept, inverted, in the type's byte.
            (real_type, low) => {
                let width = u64::from(!real_type & 0x30) << 4 | u64::from(low);
                Storage::Fixed { length_bytes: length_bytes(width), width: width as usize }
            }
        },
        // The hidden column of a multi-valued index. Its elements' type and metadata are of no use here.
        wire::TYPED_ARRAY => {
            let length = match metadata.byte()? {
                wire::VARCHAR => 3,
                wire::NEW_DECIMAL => 2,
                wire::TIME2 | wire::DATETIME2 | wire::TIMESTAMP2 => 1,
                _ => 0,
            };
            metadata.take(length).map(|_| Storage::Varying(4))?
        }
        unknown => return Err(unreadable(format!("column type {unknown} is not understood"))),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_alibabas_hidden_row_id_may_follow_a_keyless_tables_columns() {
        let column = serde_json::json!({
            "name": "v", "kind": {"integer": {"bytes": 4, "unsigned": false}}, "declared": "int", "nullable": true,
            "generated": false, "zone_dependent": false
        });
        let layout = serde_json::json!({
            "name": TableName::default(), "columns": [column], "keys": [], "foreign_keys": [],
            "charset": {"name": "latin1"}, "transactional": true
        });
        let layout: Table = serde_json::from_value(layout).unwrap();
        let is_read = |types, hides_row_ids| {
            let map = TableMap { id: 1, name: TableName::default(), types, metadata: &[] };
            map.fields(&layout, Dialect::default(), hides_row_ids).is_ok()
        };
        assert!(is_read(&[wire::LONG, wire::LONG_LONG], true));
        assert!(!is_read(&[wire::LONG, wire::LONG_LONG], false));
        assert!(!is_read(&[wire::LONG, wire::LONG], true));
        assert!(!is_read(&[wire::LONG, wire::LONG_LONG, wire::LONG_LONG], true));
    }
}
