use crate::{Layout, Row, RowId, TableId};

/// A change of a committed transaction. The rows of one LOB statement make one change.
#[derive(Clone, Debug)]
pub struct Change<'a> {
    pub table: TableId,
    /// The layout of the rows. For DDL, the one after it.
    pub layout: &'a Layout,
    /// Of its first mined row.
    pub scn: u64,
    /// LOB statements and index-organized tables may have none.
    pub row_id: Option<RowId>,
    pub kind: ChangeKind,
}

/// Images may be partial; see [`crate::Value::Unlogged`]. A before image, with the ROWID, identifies its row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    Insert(Row),
    Update {
        before: Row,
        after: Row,
    },
    Delete(Row),
    Truncate,
    Drop,
    /// As the user wrote it, trimmed.
    Ddl(String),
}
