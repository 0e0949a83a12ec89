//! A WHERE filter. Only the source evaluates it, so its rules for NULL and collations hold in copy and stream alike.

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

impl RowFilter {
    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.parts.iter().filter_map(|part| match part {
            FilterPart::Column(index) => Some(*index),
            FilterPart::Text(_) => None,
        })
    }
}
