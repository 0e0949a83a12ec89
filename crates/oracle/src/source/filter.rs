//! Has the server judge literal rows by a filter, as the copy has it judge those of the table.

use penstock_core::{ErrorKind, Result, Row, RowFilter, Table};

use super::Session;

/// Each statement is parsed anew, and the time for that grows faster than its number of branches.
const STATEMENT_ROWS: usize = 100;
const STATEMENT_BYTES: usize = 48 << 10;

impl Session {
    pub(super) async fn judge(&mut self, layout: &Table, filter: &RowFilter, rows: &[&Row]) -> Result<Vec<bool>> {
        let (table, cases) = (self.reader_of(layout).await?, filter.cases(layout, rows)?);
        let condition = filter.spell(|index| format!("C{index}"));
        let (mut verdicts, mut next) = (vec![false; cases.cases.len()], 0);
        while next < verdicts.len() {
            let (mut branches, mut bytes) = (Vec::new(), 0);
            while next < verdicts.len() && branches.len() < STATEMENT_ROWS && bytes < STATEMENT_BYTES {
                let mut branch = format!("SELECT {next} N");
                for (&index, value) in cases.columns.iter().zip(&cases.cases[next]) {
                    branch += &format!(", {} C{index}", table.typed_literal(index, value)?);
                }
                (bytes, next) = (bytes + branch.len(), next + 1);
                branches.push(branch + " FROM DUAL");
            }
            let sql = format!("SELECT N FROM ({}) WHERE {condition}", branches.join(" UNION ALL "));
            for row in self.connection.rows(&sql, &[]).await? {
                let verdict = row.number::<usize>(0).and_then(|case| verdicts.get_mut(case));
                *verdict.ok_or_else(|| ErrorKind::Internal.because("A filter's answer names no row"))? = true;
            }
        }
        Ok(cases.for_rows(&verdicts))
    }
}
