//! Renders writes as SQL.

use penstock_core::{ColumnType, ErrorKind, Result, Row, RowChange, Value, Write, row_weight};
use penstock_model::job::WriteMode;
use penstock_sql::string_literal;

use super::binding::Binding;
use super::pipeline::{Count, Pending, Script, Switch};
use super::session::{LAX_MODE, STRICT_MODE};
use crate::json_text::fragile_numbers;
use crate::literal::{charset_of, put_binary, put_format, put_hex, put_printable, put_value};

/// A value takes at most this many times its size in a statement: in hex, set once and compared twice.
const EXPANSION: usize = 6;
/// Keeps the expected warnings of a statement within what the server lists.
const ROWS_PER_STATEMENT: u64 = 4000;
const SMALLEST_STAGED_BYTES: usize = 256;

pub(super) struct Renderer<'a> {
    pub script: &'a mut Script,
    pub binding: &'a Binding,
    /// The index of the write being rendered.
    pub write: usize,
    pub max_packet: usize,
    /// For a file, which a client may read in another way than the server does.
    pub is_printable: bool,
}

/// One statement in the making.
#[derive(Default)]
struct Draft {
    sql: Vec<u8>,
    /// Large values go ahead into variables, because the statement would not fit in a packet.
    staging: bool,
    staged: usize,
}

impl Draft {
    fn put(&mut self, text: &str) {
        self.sql.extend_from_slice(text.as_bytes());
    }
}

/// For a batch job, whose mode names the very statement.
pub(crate) fn put_rows(
    script: &mut Script,
    binding: &Binding,
    mode: WriteMode,
    rows: &[Row],
    max_packet: usize,
) -> Result<()> {
    let (verb, tail) = binding.verb_and_tail(mode);
    Renderer { script, binding, write: 0, max_packet, is_printable: false }.insert(verb, rows, tail, |_| Count::Nothing)
}

impl Renderer<'_> {
    pub fn render(&mut self, write: &Write) -> Result<()> {
        let binding = self.binding;
        self.script.switch(Switch::ForeignKeys, matches!(write, Write::One { cascades: true, .. }));
        match write {
            Write::Insert(rows) => self.insert("INSERT", rows, "", |_| Count::Nothing),
            Write::InsertMissing(rows) => {
                self.insert("INSERT", rows, &binding.keep_tail, |rows| Count::NotInserted { rows })
            }
            Write::Upsert(rows) if binding.may_merge_keys || binding.is_polardbx => self.delete_and_insert(rows),
            Write::Upsert(rows) => {
                let tail_bytes = binding.overwrite_tail.len();
                self.insert("INSERT", rows, &binding.overwrite_tail, |rows| Count::Overwritten { rows, tail_bytes })
            }
            Write::Delete(keys) => self.delete(keys),
            Write::One { change: RowChange::Insert(row), .. } => {
                self.insert("INSERT", std::slice::from_ref(row), "", |_| Count::Nothing)
            }
            Write::One { change: RowChange::Update { before, after }, .. } => self.update_one(before, after),
            Write::One { change: RowChange::Delete(before), .. } => {
                let mut draft = self.draft(&[before]);
                put_format(&mut draft.sql, format_args!("DELETE FROM {}", binding.table));
                self.put_row_match(&mut draft, before)?;
                self.finish(draft, Count::Affected, Vec::new());
                Ok(())
            }
        }
    }

    /// PolarDB-X looks for an upsert's conflicts only in the new row's partition, and counts them in its own way.
    /// Under a substitute collation, a conflict that is left may be another row of the source, and has to fail.
    fn delete_and_insert(&mut self, rows: &[Row]) -> Result<()> {
        if let Some(identity) = &self.binding.identity {
            let keys: Vec<Row> = rows.iter().map(|row| identity.iter().map(|&at| row[at].clone()).collect()).collect();
            self.delete(&keys)?;
        }
        match self.binding.may_merge_keys {
            true => self.insert("INSERT", rows, "", |_| Count::Nothing),
            false => self.insert("REPLACE", rows, "", |rows| Count::Replaced { rows }),
        }
    }

    fn is_huge(&self, rows: &[&Row]) -> bool {
        // PolarDB-X cannot put a value together in a variable, so each row has to fit in its statement.
        if self.binding.is_polardbx {
            return false;
        }
        rows.iter().map(|row| row_weight(row)).sum::<usize>() * EXPANSION + self.script.statement_bytes
            > self.max_packet
    }

    fn draft(&self, rows: &[&Row]) -> Draft {
        Draft { staging: self.is_huge(rows), ..Draft::default() }
    }

    /// The columns that hold an ENUM's error value, which strict mode refuses.
    fn lax_columns(&self, row: &Row) -> Vec<String> {
        let columns = self.binding.layout.columns.iter().zip(row);
        let lax = columns
            .filter(|(column, value)| matches!((&column.kind, value), (ColumnType::Enum { .. }, Value::Unsigned(0))));
        lax.map(|(column, _)| column.name.clone()).collect()
    }

    fn finish(&mut self, draft: Draft, count: Count, lax_columns: Vec<String>) {
        let lax = !lax_columns.is_empty();
        if lax {
            self.script.control(format!("SET sql_mode = '{LAX_MODE}'"));
        }
        let generated = self.binding.columns.iter().flatten().filter(|column| column.generated);
        let excused_columns = generated.map(|column| column.name.clone()).chain(lax_columns).collect();
        self.script.push(Pending { sql: draft.sql, write: Some(self.write), count, excused_columns });
        if lax {
            self.script.control(format!("SET sql_mode = '{STRICT_MODE}'"));
        }
        for variable in 0..draft.staged {
            self.script.control(format!("SET @value{variable} = NULL"));
        }
    }

    fn insert(&mut self, verb: &str, rows: &[Row], tail: &str, count: impl Fn(u64) -> Count) -> Result<()> {
        let binding = self.binding;
        let mut rows = rows.iter().peekable();
        while let Some(first) = rows.next() {
            let (mut draft, lax_columns) = (self.draft(&[first]), self.lax_columns(first));
            let alone = draft.staging || !lax_columns.is_empty();
            draft.put(verb);
            draft.put(&binding.insert_head);
            let (mut next, mut taken) = (Some(first), 0);
            while let Some(row) = next {
                draft.put(if taken == 0 { "(" } else { ",(" });
                for (place, &index) in binding.written.iter().enumerate() {
                    draft.put(if place == 0 { "" } else { "," });
                    self.put_value(&mut draft, index, &row[index])?;
                }
                draft.put(")");
                taken += 1;
                let has_room = !alone && taken < ROWS_PER_STATEMENT && draft.sql.len() < self.script.statement_bytes;
                // A large row goes alone, so that no statement of several rows passes PolarDB-X's limit.
                let fits = |row: &Row| !binding.is_polardbx || 2 * row_weight(row) < self.script.statement_bytes;
                next = rows
                    .next_if(|row| has_room && fits(row) && !self.is_huge(&[row]) && self.lax_columns(row).is_empty());
            }
            draft.put(tail);
            self.require_packet(&draft)?;
            self.finish(draft, count(taken), lax_columns);
        }
        Ok(())
    }

    fn require_packet(&self, draft: &Draft) -> Result<()> {
        let (table, size, limit) = (&self.binding.layout.name, draft.sql.len(), self.max_packet);
        if size < limit {
            return Ok(());
        }
        let cause =
            format!("A row of {table} takes {size} bytes of SQL, and the destination's max_allowed_packet is {limit}");
        Err(ErrorKind::RowTooLarge.because(cause))
    }

    fn delete(&mut self, keys: &[Row]) -> Result<()> {
        // Beyond this the optimizer may give up on the index.
        const KEYS_PER_STATEMENT: usize = 500;
        let binding = self.binding;
        let identity = binding.identity.as_deref().unwrap_or_default();
        let as_list = identity.len() == 1 && !binding.may_merge_keys;
        let mut keys = keys.iter().peekable();
        while keys.peek().is_some() {
            let mut draft = Draft::default();
            put_format(&mut draft.sql, format_args!("DELETE FROM {} WHERE ", binding.table));
            if let ([only], true) = (identity, as_list) {
                put_format(&mut draft.sql, format_args!("{} IN (", binding.names[*only]));
            }
            for (place, key) in keys.by_ref().take(KEYS_PER_STATEMENT).enumerate() {
                if let ([only], [value], true) = (identity, &key[..], as_list) {
                    draft.put(if place == 0 { "" } else { "," });
                    self.put_value(&mut draft, *only, value)?;
                } else {
                    draft.put(if place == 0 { "(" } else { " OR " });
                    self.put_key_match(&mut draft, identity.iter().copied().zip(key))?;
                    for (&index, value) in identity.iter().zip(key).filter(|_| binding.may_merge_keys) {
                        if let Some(column) = binding.columns[index].as_ref().filter(|it| it.kind == ColumnType::Text) {
                            draft.put(" AND ");
                            self.put_byte_match(&mut draft, index, value, charset_of(column))?;
                        }
                    }
                }
                if draft.sql.len() > self.script.statement_bytes {
                    break;
                }
            }
            draft.put(")");
            self.finish(draft, Count::Affected, Vec::new());
        }
        Ok(())
    }

    fn update_one(&mut self, before: &Row, after: &Row) -> Result<()> {
        let binding = self.binding;
        // PolarDB-X tells only how many rows an UPDATE changed, which may be fewer than it found.
        if binding.is_polardbx {
            let mut query = Draft::default();
            put_format(&mut query.sql, format_args!("SELECT 1 FROM {}", binding.table));
            self.put_row_match(&mut query, before)?;
            query.put(" FOR UPDATE");
            self.finish(query, Count::Listed, Vec::new());
        }
        let mut draft = self.draft(&[before, after]);
        put_format(&mut draft.sql, format_args!("UPDATE {} SET ", binding.table));
        for (place, &index) in binding.written.iter().enumerate() {
            let name = &binding.names[index];
            put_format(&mut draft.sql, format_args!("{}{name} = ", if place == 0 { "" } else { ", " }));
            match &after[index] {
                // Naming the column also keeps ON UPDATE CURRENT_TIMESTAMP from firing.
                Value::Unlogged => draft.put(name),
                value => self.put_value(&mut draft, index, value)?,
            }
        }
        self.put_row_match(&mut draft, before)?;
        self.require_packet(&draft)?;
        self.finish(draft, if binding.is_polardbx { Count::Nothing } else { Count::Matched }, self.lax_columns(after));
        Ok(())
    }

    fn put_key_match<'v>(&mut self, draft: &mut Draft, key: impl Iterator<Item = (usize, &'v Value)>) -> Result<()> {
        for (place, (index, value)) in key.enumerate() {
            put_format(
                &mut draft.sql,
                format_args!("{}{} = ", if place == 0 { "" } else { " AND " }, self.binding.names[index]),
            );
            self.put_value(draft, index, value)?;
        }
        Ok(())
    }

    /// Without an identity, any one row with exactly these bytes will do: equal rows cannot be told apart.
    fn put_row_match(&mut self, draft: &mut Draft, row: &Row) -> Result<()> {
        let binding = self.binding;
        draft.put(" WHERE ");
        let logged = |identity: &&Vec<usize>| identity.iter().all(|&index| !row[index].is_unlogged());
        if let Some(identity) = binding.identity.as_ref().filter(logged) {
            return self.put_key_match(draft, identity.iter().map(|&index| (index, &row[index])));
        }
        draft.put("TRUE");
        for &index in &binding.written {
            let (name, value) = (&binding.names[index], &row[index]);
            let Some(column) = binding.columns[index].as_ref().filter(|_| !value.is_unlogged()) else { continue };
            draft.put(" AND ");
            if *value == Value::Null {
                put_format(&mut draft.sql, format_args!("{name} <=> NULL"));
                continue;
            }
            let by_bytes = matches!(column.kind, ColumnType::Text | ColumnType::Json | ColumnType::Geometry);
            // A plain comparison can use an index, but it follows the collation.
            if !by_bytes || (column.kind == ColumnType::Text && !draft.staging) {
                self.put_key_match(draft, [(index, value)].into_iter())?;
                draft.put(if by_bytes { " AND " } else { "" });
            }
            if by_bytes {
                let charset = if column.kind == ColumnType::Geometry { "binary" } else { charset_of(column) };
                self.put_byte_match(draft, index, value, charset)?;
            }
        }
        draft.put(" LIMIT 1");
        Ok(())
    }

    fn put_byte_match(&mut self, draft: &mut Draft, index: usize, value: &Value, charset: &str) -> Result<()> {
        let charset = if self.binding.is_polardbx && charset == "utf8mb3" { "utf8" } else { charset };
        put_format(&mut draft.sql, format_args!("CAST({} AS BINARY) = CAST(CONVERT(", self.binding.names[index]));
        self.put_value(draft, index, value)?;
        put_format(&mut draft.sql, format_args!(" USING {charset}) AS BINARY)"));
        Ok(())
    }

    fn put_value(&mut self, draft: &mut Draft, index: usize, value: &Value) -> Result<()> {
        let binding = self.binding;
        if let Some(zone) = binding.local_times.get(&index).filter(|_| *value != Value::DateTime(Default::default())) {
            draft.put("CONVERT_TZ(");
            self.put_plain(draft, index, value)?;
            put_format(&mut draft.sql, format_args!(", {zone}, @@time_zone)"));
            return Ok(());
        }
        let to_json = self.binding.columns[index].as_ref().is_some_and(|column| column.kind == ColumnType::Json);
        let (Value::Text(text), true) = (value, to_json) else { return self.put_plain(draft, index, value) };
        let fragile = fragile_numbers(&String::from_utf8_lossy(text));
        draft.put(if fragile.is_empty() { "CAST(" } else { "JSON_REPLACE(CAST(" });
        self.put_plain(draft, index, value)?;
        draft.put(" AS JSON)");
        for (path, number) in &fragile {
            put_format(&mut draft.sql, format_args!(", {}, {number}", string_literal(path)));
        }
        draft.put(if fragile.is_empty() { "" } else { ")" });
        Ok(())
    }

    fn put_plain(&mut self, draft: &mut Draft, index: usize, value: &Value) -> Result<()> {
        let column = &self.binding.layout.columns[index];
        let bytes = match value {
            Value::Text(bytes) | Value::Binary(bytes) if draft.staging && bytes.len() >= SMALLEST_STAGED_BYTES => bytes,
            _ => {
                (if self.is_printable { put_printable } else { put_value })(&mut draft.sql, value, column);
                return Ok(());
            }
        };
        if bytes.len() > self.max_packet {
            let (table, name, size, limit) = (&self.binding.layout.name, &column.name, bytes.len(), self.max_packet);
            let cause = format!(
                "A value of {table}.{name} has {size} bytes, and the destination's max_allowed_packet is {limit}"
            );
            return Err(ErrorKind::RowTooLarge.because(cause));
        }
        let variable = format!("@value{}", draft.staged);
        draft.staged += 1;
        for (place, piece) in bytes.chunks(self.max_packet / 3).enumerate() {
            let mut sql =
                format!("SET {variable} = CONCAT({}, ", if place == 0 { "_binary''" } else { &variable }).into_bytes();
            (if self.is_printable { put_hex } else { put_binary })(&mut sql, piece);
            sql.push(b')');
            self.script.push(Pending {
                sql,
                write: Some(self.write),
                count: Count::Nothing,
                excused_columns: Vec::new(),
            });
        }
        match value {
            Value::Text(_) => {
                put_format(&mut draft.sql, format_args!("CONVERT({variable} USING {})", charset_of(column)))
            }
            _ => draft.put(&variable),
        }
        Ok(())
    }
}
