//! A WHERE filter. Only the source evaluates it, so its rules for NULL and collations hold in copy and stream alike.

use std::collections::{BTreeSet, HashMap};

use crate::{ErrorKind, Result, Row, Table, Value};

/// In the source's dialect, cut at the columns that it names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RowFilter {
    pub parts: Vec<FilterPart>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FilterPart {
    Text(String),
    /// By its place in the layout.
    Column(usize),
}

/// What a source has to judge of some rows: each combination of the filter's values, once.
pub struct FilterCases<'a> {
    /// Places in the layout, ascending.
    pub columns: Vec<usize>,
    /// Each has a value for each of `columns`.
    pub cases: Vec<Vec<&'a Value>>,
    case_of_row: Vec<usize>,
}

impl RowFilter {
    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.parts.iter().filter_map(|part| match part {
            FilterPart::Column(index) => Some(*index),
            FilterPart::Text(_) => None,
        })
    }

    /// The condition, with what `column` gives in the place of each column.
    pub fn spell(&self, column: impl Fn(usize) -> String) -> String {
        let text = |part: &FilterPart| match part {
            FilterPart::Text(text) => text.clone(),
            FilterPart::Column(index) => column(*index),
        };
        self.parts.iter().map(text).collect()
    }

    pub fn cases<'a>(&self, table: &Table, rows: &[&'a Row]) -> Result<FilterCases<'a>> {
        let columns = Vec::from_iter(self.columns().collect::<BTreeSet<_>>());
        let (mut places, mut cases, mut case_of_row) = (HashMap::new(), Vec::new(), Vec::new());
        for &row in rows {
            let value = |&index: &usize| {
                row.get(index).filter(|value| !value.is_unlogged()).ok_or_else(|| {
                    let column = table.columns.get(index).map_or("a column", |column| &column.name);
                    let cause = format!("The filter of {} reads {column}, which the source's log lacks", table.name);
                    ErrorKind::Unsupported.because(cause).with_remedy(
                        "Have the source log all columns: binlog_row_image = FULL, or on Oracle ADD SUPPLEMENTAL LOG \
                         DATA (ALL) COLUMNS. Then copy the table again.",
                    )
                })
            };
            let case = columns.iter().map(value).collect::<Result<Vec<_>>>()?;
            case_of_row.push(*places.entry(case).or_insert_with_key(|case| {
                cases.push(case.clone());
                cases.len() - 1
            }));
        }
        Ok(FilterCases { columns, cases, case_of_row })
    }
}

impl FilterCases<'_> {
    /// From a verdict for each case, one for each row.
    pub fn for_rows(&self, verdicts: &[bool]) -> Vec<bool> {
        self.case_of_row.iter().map(|&case| verdicts[case]).collect()
    }
}
