//! The writes and reads that depend on what the destination already holds.

use penstock_core::{Column, DestinationSession, Result, Row, Target, Write};

use super::session::Session;
use crate::literal::{put_format, put_value};
use crate::source::text_row;

const KEYS_PER_QUERY: usize = 200;
/// A piece in which a row collides is written again row by row.
const ROWS_PER_TRY: usize = 500;

impl Session {
    pub async fn read_by_keys(&mut self, target: &Target, keys: &[Row]) -> Result<Vec<Row>> {
        let (layout, mut rows) = (&target.layout, Vec::new());
        for keys in keys.chunks(KEYS_PER_QUERY) {
            self.bind(target).await?;
            let binding = &self.bindings[&layout.name];
            // In the layout's own types, which a table that the task did not create may not have.
            let expression = |(ours, theirs): (&Column, &Option<Column>)| match (ours.charset_name(), theirs) {
                (Some(charset), Some(theirs)) if theirs.charset_name() != Some(charset) => {
                    format!("CONVERT({} USING {charset})", text_row::expression_as_type(ours))
                }
                _ => text_row::expression_as_type(ours),
            };
            let list = layout.columns.iter().zip(&binding.columns).map(expression).collect::<Vec<_>>().join(", ");
            let mut sql = format!("SELECT {list} FROM {} WHERE FALSE", binding.table).into_bytes();
            for key in keys {
                for (place, (&index, value)) in binding.identity.iter().flatten().zip(key).enumerate() {
                    put_format(
                        &mut sql,
                        format_args!(" {} {} = ", if place == 0 { "OR" } else { "AND" }, binding.names[index]),
                    );
                    put_value(&mut sql, value, &layout.columns[index]);
                }
            }
            let found = self.connection.query(&sql).await?;
            for row in found.map_err(|failure| self.connection.server.error(&failure))? {
                rows.push(text_row::decode(row, layout.columns.iter(), &layout.name)?);
            }
        }
        Ok(rows)
    }

    pub async fn insert_where_free(&mut self, target: &Target, rows: Vec<Row>) -> Result<Vec<bool>> {
        let mut taken = Vec::with_capacity(rows.len());
        // Opens the transaction.
        self.write(&[]).await?;
        for rows in rows.chunks(ROWS_PER_TRY) {
            self.connection.run("SAVEPOINT penstock").await?;
            if self.write(&[(target.clone(), Write::InsertMissing(rows.to_vec()))]).await? == [0] {
                taken.extend(rows.iter().map(|_| false));
                continue;
            }
            self.connection.run("ROLLBACK TO SAVEPOINT penstock").await?;
            let singly: Vec<_> =
                rows.iter().map(|row| (target.clone(), Write::InsertMissing(vec![row.clone()]))).collect();
            taken.extend(self.write(&singly).await?.into_iter().map(|found| found > 0));
        }
        Ok(taken)
    }
}
