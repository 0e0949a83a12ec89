//! What a table's unique keys mean for the order of its changes.

use penstock_core::{ColumnType, Row, Table, Target};

pub(super) struct Keys {
    pub identity: Option<Vec<usize>>,
    /// The columns of the other unique keys. `None` if one is on an expression, which any change may alter.
    others: Option<Vec<usize>>,
    /// The destination takes two identities for one only if their values are equal here.
    pub is_exact: bool,
}

fn compares_by_value(layout: &Table, index: usize) -> bool {
    use ColumnType::*;
    matches!(layout.columns[index].kind, Integer { .. } | Decimal | Date | DateTime { .. } | Timestamp { .. } | Binary)
}

impl Keys {
    pub fn of(Target { layout, owned, .. }: &Target) -> Self {
        let columns: Option<Vec<_>> = layout.other_unique_keys().map(|key| layout.key_columns(key)).collect();
        let others = columns.map(|it| it.concat()).filter(|it| it.iter().all(|&at| !layout.columns[at].generated));
        let identity = layout.identity_columns();
        let is_exact = *owned
            && layout.identity().is_some_and(|key| key.parts.iter().all(|part| !part.prefix))
            && identity.iter().flatten().all(|&index| compares_by_value(layout, index));
        Self { identity, others, is_exact }
    }

    pub fn has_others(&self) -> bool {
        self.others.as_ref().is_none_or(|columns| !columns.is_empty())
    }

    /// Whether an update may give its row other unique values, apart from the identity.
    pub fn are_changed(&self, before: &Row, after: &Row) -> bool {
        self.others.as_ref().is_none_or(|columns| columns.iter().any(|&index| before[index] != after[index]))
    }
}
