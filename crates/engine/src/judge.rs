//! Asks the source which rows a table's filter lets through, and remembers its answers for a while.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use penstock_core::{Error, ErrorKind, Result, Row, RowFilter, SourceSession, Table, TableName, row_weight};
use penstock_transform::shape::Shape;

use crate::task::Attempt;

const MOST_REMEMBERED_BYTES: usize = 4 << 20;

#[derive(Default)]
pub(crate) struct Judge {
    source: Option<Box<dyn SourceSession>>,
    /// By the values of the filter's columns, for the table in one layout.
    verdicts: HashMap<TableName, (Arc<Table>, HashMap<Row, bool>)>,
    weight: usize,
}

/// `None` if the log lacks one of the filter's columns.
fn case(filter: &RowFilter, row: &Row) -> Option<Row> {
    filter.columns().map(|index| row.get(index).filter(|value| !value.is_unlogged()).cloned()).collect()
}

impl Judge {
    /// Not between [`Self::hear`] and the [`Self::passes`] that rely on it.
    pub fn make_room(&mut self) {
        if self.weight > MOST_REMEMBERED_BYTES {
            (self.verdicts, self.weight) = Default::default();
        }
    }

    /// Asks about all the rows at once.
    pub async fn hear(&mut self, attempt: &Attempt, shape: &Shape, rows: Vec<&Row>) -> Result<()> {
        let (Some(filter), table) = (&shape.filter, &shape.source) else { return Ok(()) };
        if self.verdicts.get(&table.name).is_none_or(|(layout, _)| layout != table) {
            self.verdicts.insert(table.name.clone(), (table.clone(), HashMap::new()));
        }
        let Some((_, verdicts)) = self.verdicts.get_mut(&table.name) else { return Ok(()) };
        let cases = rows.into_iter().filter_map(|row| Some((case(filter, row)?, row)));
        let new: IndexMap<_, _> = cases.filter(|(case, _)| !verdicts.contains_key(case)).collect();
        if new.is_empty() {
            return Ok(());
        }
        let source = match &mut self.source {
            Some(source) => source,
            none => none.insert(attempt.source().await?),
        };
        let answers = source.matches(table, filter, &Vec::from_iter(new.values().copied())).await;
        let answers = answers.map_err(|error| error.context(format_args!("Filtering {}", table.name)))?;
        self.weight += new.keys().map(|case| row_weight(case)).sum::<usize>();
        verdicts.extend(new.into_keys().zip(answers));
        Ok(())
    }

    /// For a row that has been heard.
    pub fn passes(&self, shape: &Shape, row: &Row) -> Result<bool> {
        let (Some(filter), name) = (&shape.filter, &shape.source.name) else { return Ok(true) };
        let verdict = case(filter, row).and_then(|case| self.verdicts.get(name)?.1.get(&case).copied());
        verdict.ok_or_else(|| not_logged(format!("a column that the filter of {name} needs")))
    }
}

pub(crate) fn not_logged(what: String) -> Error {
    ErrorKind::SettingsMismatch.because(format!("The log lacks {what}")).with_remedy(
        "Have the source log whole rows, with binlog_row_image = FULL or supplemental logging of all the table's \
         columns. Then copy the table again.",
    )
}
