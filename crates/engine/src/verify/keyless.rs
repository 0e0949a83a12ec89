//! A table without a key is compared as a bag of rows, both ends at one position.

use penstock_core::{ErrorKind, Result, Row, RowChange, row_weight};

use super::comparison::Comparison;
use super::ends::{Ends, Stream};
use super::excerpt::Excerpt;
use super::findings::{Difference, Findings, mending};
use super::ledger::Ledger;
use super::scan::{book, scan};

const MOST_TRIES: usize = 5;
const MOST_BYTES_AT_ONCE: usize = 4 << 20;

pub(super) async fn compare(ends: &mut Ends<'_>, comparison: &Comparison, findings: &mut Findings) -> Result<()> {
    let mut ledger;
    (ledger, findings.verdict.rows_compared) = balance(ends, comparison).await?;
    let mut has_repaired = false;
    while let Some(unsettled) = ledger.take_unsettled()? {
        let mut differences = differences(comparison, unsettled).peekable();
        while differences.peek().is_some() {
            let mut weight = 0;
            let some: Vec<_> = std::iter::from_fn(|| {
                let next = differences.next_if(|_| weight < MOST_BYTES_AT_ONCE)?;
                weight += row_weight(&next.key) * next.count as usize;
                Some(next)
            })
            .collect();
            findings.record(ends, comparison, &some).await?;
            if findings.may_repair(ends, comparison).await? {
                ends.inspector.repair(&comparison.share.target, mending(comparison, &some).concat()).await?;
                has_repaired = true;
            }
        }
    }
    if has_repaired {
        let (mut ledger, mut left) = (balance(ends, comparison).await?.0, 0);
        while let Some(unsettled) = ledger.take_unsettled()? {
            left += differences(comparison, unsettled).map(|difference| difference.count).sum::<u64>();
        }
        findings.verdict.repaired = findings.verdict.differing_rows().saturating_sub(left);
    }
    Ok(())
}

/// Very many equal rows come as several differences, each of bounded size when it is written.
fn differences(comparison: &Comparison, unsettled: Vec<(Row, i64)>) -> impl Iterator<Item = Difference> {
    let pieces = |(row, count): (Row, i64)| {
        let (most, total) = ((MOST_BYTES_AT_ONCE / row_weight(&row)).max(1), count.unsigned_abs());
        let (source, destination) = ((count > 0).then(|| row.clone()), (count < 0).then(|| row.clone()));
        let whole = Difference { key: row, source, destination, count: total };
        (0..total).step_by(most).map(move |done| Difference { count: (total - done).min(most as u64), ..whole.clone() })
    };
    unsettled.into_iter().flat_map(pieces).filter(|difference| !comparison.tolerates(difference.kind()))
}

/// With the number of the source's rows.
async fn balance(ends: &mut Ends<'_>, comparison: &Comparison) -> Result<(Ledger, u64)> {
    let (layout, is_running) = (&*comparison.shape.source, ends.stream == Stream::Running);
    for _ in 0..MOST_TRIES {
        ends.wait_for_stream().await?;
        let mut ledger = Ledger::new(&ends.verifier.task.folder);
        ends.open_snapshot(&layout.name).await?;
        let moment = ends.source.open_snapshot(&[layout], is_running).await?.filter(|_| is_running);
        let is_exact = match moment {
            Some(moment) => undo(Excerpt::take(ends, layout, moment).await?, ends, comparison, &mut ledger).await?,
            None => true,
        };
        let rows = scan(ends, comparison, true, &mut ledger).await?.rows;
        ends.source.close_snapshot().await?;
        ends.inspector.close_snapshot().await?;
        if is_exact || ledger.take_unsettled()?.is_none() {
            return Ok((ledger, rows));
        }
    }
    let cause = format!("{} has no key, and keeps changing in ways that the log does not show in full", layout.name);
    Err(ErrorKind::Undecided.because(cause).with_remedy("Verify again when the table is not being written to."))
}

/// Books the reverse of the changes that the source's snapshot has and the destination's lacks. Returns whether that
/// is all of them.
async fn undo(mut excerpt: Excerpt, ends: &mut Ends<'_>, comparison: &Comparison, ledger: &mut Ledger) -> Result<bool> {
    while let Some(changes) = excerpt.next_changes()? {
        let (mut removed, mut added) = (Vec::new(), Vec::new());
        for change in changes {
            match change {
                RowChange::Insert(row) => added.push(row),
                RowChange::Delete(row) => removed.push(row),
                RowChange::Update { before, after } => {
                    let values = after.into_iter().zip(&before);
                    added.push(values.map(|(new, old)| if new.is_unlogged() { old.clone() } else { new }).collect());
                    removed.push(before);
                }
            }
        }
        if !removed.iter().chain(&added).all(|row| comparison.is_whole_image(row)) {
            return Ok(false);
        }
        for (rows, count) in [(removed, 1), (added, -1)] {
            for row in comparison.filter_and_convert(&mut *ends.source, rows).await? {
                book(comparison, ledger, row, count)?;
            }
        }
    }
    Ok(!excerpt.has_gaps)
}
