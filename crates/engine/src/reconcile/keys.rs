//! Foreign keys that new settings leave no place for. A table that is no longer followed would otherwise lose rows to
//! a cascade, hold up its parent's deletes, or keep a constraint's name from its successor.

use std::sync::Arc;

use penstock_core::{DestinationSession, Result, TableName};
use penstock_transform::shape::Rules;

use crate::checkpoint::{Checkpoint, Entry};
use crate::record::TableRecord;
use crate::renaming::Renaming;
use crate::task::Attempt;

/// The task's own tables that have such keys, as they are before the change.
pub(super) fn outdated(checkpoint: &Checkpoint, old: &Rules, new: &Rules) -> Vec<(TableName, TableRecord)> {
    let is_outdated = |(name, record): &(&TableName, &TableRecord)| {
        let Some(layout) = record.layout.as_ref().filter(|it| !it.foreign_keys.is_empty()) else { return false };
        let keys = |rules: &Rules| rules.shape(layout).map(|shape| shape.layout.foreign_keys.clone()).ok();
        let has_left = !new.selects(name) || old.destination(name) != new.destination(name);
        record.owned && record.is_followed() && (has_left || keys(old) != keys(new))
    };
    checkpoint.tables().iter().filter(is_outdated).map(|(name, record)| (name.clone(), record.clone())).collect()
}

/// Each table is first marked as lacking its keys, so that it gets them back under whichever settings run next.
pub(super) async fn remove(
    attempt: &Attempt,
    old: Arc<Rules>,
    tables: Vec<(TableName, TableRecord)>,
    checkpoint: &mut Checkpoint,
) -> Result<()> {
    if tables.is_empty() {
        return Ok(());
    }
    let mut destination = Renaming { inner: attempt.task.destination.connect(&attempt.claim).await?, rules: old };
    for (name, record) in tables {
        let keys = record.layout.iter().flat_map(|layout| &layout.foreign_keys);
        let parents: Vec<_> = keys.map(|key| key.parent.clone()).collect();
        let marked = Entry::Table(name.clone(), TableRecord { lacks_foreign_keys: true, ..record });
        destination.commit(&[marked.put()]).await?;
        for parent in parents {
            destination.drop_foreign_keys(&name, &parent).await?;
        }
        checkpoint.update(&name, |record| record.lacks_foreign_keys = record.owned);
    }
    Ok(())
}
