//! A table with a key is scanned once, at no particular moment. The keys that differ are then looked at closely.

use std::collections::{HashMap, HashSet};

use penstock_core::{ErrorKind, Result, Row, Value, gather, row_weight};

use super::comparison::Comparison;
use super::ends::{Ends, Stream};
use super::excerpt::Excerpt;
use super::findings::{Difference, Findings, mending};
use super::ledger::Ledger;
use super::scan::scan;

const MOST_KEYS_AT_ONCE: usize = 2000;
const MOST_BYTES_AT_ONCE: usize = 8 << 20;
/// Where no scan has shown how large the rows are.
const FIRST_KEYS: usize = 16;
const MOST_LOOKS: usize = 8;
const MOST_REPAIRS: usize = 3;

struct Check<'a, 'b> {
    ends: &'a mut Ends<'b>,
    comparison: &'a Comparison,
    heaviest_row: usize,
}

/// `only` has the source's keys, if not all rows are to be compared.
pub(super) async fn compare(
    ends: &mut Ends<'_>,
    comparison: &Comparison,
    only: Option<&HashSet<Row>>,
    findings: &mut Findings,
) -> Result<()> {
    if let Some(keys) = only {
        findings.verdict.rows_compared = keys.len() as u64;
        let keys = keys.iter().map(|key| comparison.key_from_source(key.clone())).collect();
        return Check { ends, comparison, heaviest_row: 0 }.all(keys, findings).await;
    }
    let mut ledger = Ledger::new(&ends.verifier.task.folder);
    let scanned = scan(ends, comparison, false, &mut ledger).await?;
    findings.verdict.rows_compared = scanned.rows;
    let mut check = Check { ends, comparison, heaviest_row: scanned.heaviest_row };
    while let Some(suspects) = ledger.take_unsettled()? {
        check.all(suspects.into_iter().map(|(key, _)| key).collect(), findings).await?;
    }
    Ok(())
}

impl Check<'_, '_> {
    async fn all(&mut self, mut keys: Vec<Row>, findings: &mut Findings) -> Result<()> {
        while !keys.is_empty() {
            let at_once =
                MOST_BYTES_AT_ONCE.checked_div(self.heaviest_row).unwrap_or(FIRST_KEYS).clamp(1, MOST_KEYS_AT_ONCE);
            let (mut differences, undecided) = self.confirm(keys.split_off(keys.len().saturating_sub(at_once))).await?;
            findings.verdict.undecided += undecided;
            findings.record(self.ends, self.comparison, &differences).await?;
            let found = differences.len() as u64;
            if found == 0 || !findings.may_repair(self.ends, self.comparison).await? {
                continue;
            }
            // The stream may write a row between the look and its repair, which then takes it back.
            let mut unsure = 0;
            for _ in 0..MOST_REPAIRS {
                let writes = mending(self.comparison, &differences).concat();
                self.ends.inspector.repair(&self.comparison.share.target, writes).await?;
                let undecided;
                (differences, undecided) = self.confirm(differences.into_iter().map(|it| it.key).collect()).await?;
                unsure += undecided;
                if differences.is_empty() {
                    break;
                }
            }
            findings.verdict.repaired += found - unsure - differences.len() as u64;
        }
        Ok(())
    }

    /// The differences that hold, and how many keys changed too much to tell. Under a running stream, a difference
    /// holds when it is seen twice, with the stream having passed the first look before the second.
    async fn confirm(&mut self, mut keys: Vec<Row>) -> Result<(Vec<Difference>, u64)> {
        let (mut confirmed, mut last) = (Vec::new(), HashMap::<Row, Sighting>::new());
        for _ in 0..MOST_LOOKS {
            if keys.is_empty() {
                break;
            }
            self.ends.wait_for_stream().await?;
            let mut seen = HashMap::new();
            for sighting in self.look(&keys).await? {
                let key = sighting.difference.key.clone();
                if self.ends.stream != Stream::Running
                    || last.get(&key).is_some_and(|before| sighting.bears_out(before))
                {
                    confirmed.push(sighting.difference);
                } else {
                    seen.insert(key, sighting);
                }
            }
            (keys, last) = (seen.keys().cloned().collect(), seen);
        }
        confirmed.retain(|difference| !self.comparison.tolerates(difference.kind()));
        Ok((confirmed, keys.len() as u64))
    }

    /// The keys under which the destination's rows are not the source's, both at the checkpoint's position if possible.
    async fn look(&mut self, keys: &[Row]) -> Result<Vec<Sighting>> {
        let (comparison, is_running) = (self.comparison, self.ends.stream == Stream::Running);
        let (layout, at_source) =
            (&*comparison.shape.source, Vec::from_iter(keys.iter().map(|key| comparison.key_at_source(key))));
        self.ends.open_snapshot(&layout.name).await?;
        let applied = self.ends.applied().await?;
        let theirs = self.ends.inspector.read_keys(&comparison.share, keys).await?;
        let past = match self.ends.source.history().filter(|_| is_running) {
            Some(history) => Some(gather(|to| history.rows_at(layout, &at_source, applied, to)).await),
            None => None,
        };
        let (rows, is_past) = match past {
            Some(Ok(rows)) => (rows, true),
            Some(Err(error)) if error.kind() != ErrorKind::HistoryGone => return Err(error),
            _ => (gather(|to| self.ends.source.read_keys(layout, &at_source, to)).await?, false),
        };
        self.heaviest_row = rows.iter().chain(&theirs).map(|row| row_weight(row)).fold(self.heaviest_row, usize::max);
        let ours = comparison.filter_and_convert(&mut *self.ends.source, rows).await?;
        let mut sightings = differences(comparison, keys, ours, theirs);
        if is_past || !is_running {
            sightings.iter_mut().for_each(|it| it.footing = Footing::Exact);
        } else if !sightings.is_empty() && self.ends.source.history().is_none() {
            sightings = self.rewind(sightings).await?;
        }
        self.ends.inspector.close_snapshot().await?;
        Ok(sightings)
    }

    /// Takes the source's side back to the checkpoint: a row was then as its first later change found it.
    async fn rewind(&mut self, sightings: Vec<Sighting>) -> Result<Vec<Sighting>> {
        let (comparison, layout) = (self.comparison, &*self.comparison.shape.source);
        let head = self.ends.source.head().await?.position;
        let mut excerpt = Excerpt::take(self.ends, layout, head).await?;
        let places = layout.identity_columns().unwrap_or_default();
        let mut untouched: HashMap<_, _> = sightings.into_iter().map(|it| (it.difference.key.clone(), it)).collect();
        let (mut keys, mut ours, mut theirs, mut unknown) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        while let Some(changes) = excerpt.next_changes()? {
            for (before, after) in changes.iter().map(|change| change.images()) {
                let key_in = |row: &Row| {
                    let logged = |&place: &usize| {
                        [Some(row), before]
                            .iter()
                            .flatten()
                            .filter_map(|it| it.get(place))
                            .find(|it| !it.is_unlogged())
                            .cloned()
                    };
                    comparison
                        .key_from_source(places.iter().map(|place| logged(place).unwrap_or(Value::Unlogged)).collect())
                };
                for (key, then) in
                    before.map(|row| (key_in(row), before)).into_iter().chain(after.map(|row| (key_in(row), None)))
                {
                    let Some(sighting) = untouched.remove(&key) else { continue };
                    if excerpt.has_gaps || !then.is_none_or(|row| comparison.is_whole_image(row)) {
                        unknown.push(Sighting { footing: Footing::Moving, ..sighting });
                    } else {
                        ours.extend(then.cloned());
                        theirs.extend(sighting.difference.destination);
                        keys.push(key);
                    }
                }
            }
        }
        let ours = comparison.filter_and_convert(&mut *self.ends.source, ours).await?;
        let rewound = differences(comparison, &keys, ours, theirs)
            .into_iter()
            .map(|it| Sighting { footing: Footing::Exact, ..it });
        Ok(rewound.chain(untouched.into_values()).chain(unknown).collect())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Footing {
    /// Both sides are of one position.
    Exact,
    /// No change to the row is known of, between the two sides.
    Still,
    Moving,
}

struct Sighting {
    difference: Difference,
    /// The source's side, in its comparable form.
    compared: Option<Row>,
    footing: Footing,
}

impl Sighting {
    fn bears_out(&self, before: &Self) -> bool {
        let is_same = self.compared == before.compared && self.difference.destination == before.difference.destination;
        match [self.footing, before.footing] {
            [Footing::Moving, _] | [_, Footing::Moving] => false,
            [Footing::Exact, _] | [_, Footing::Exact] => true,
            _ => is_same,
        }
    }
}

/// The source's row with its comparable form, and the destination's rows.
type Sides = (Option<(Row, Row)>, Vec<Row>);

/// A server finds rows by its collation, so rows whose keys are not exactly among `keys` are passed over.
fn differences(comparison: &Comparison, keys: &[Row], ours: Vec<Row>, theirs: Vec<Row>) -> Vec<Sighting> {
    let mut pairs: HashMap<&Row, Sides> = keys.iter().map(|key| (key, Default::default())).collect();
    for row in ours {
        let compared = comparison.comparable(row.clone());
        if let Some((source, _)) = pairs.get_mut(&comparison.key_of(&compared)) {
            *source = Some((row, compared));
        }
    }
    for row in theirs.into_iter().map(|row| comparison.comparable(row)) {
        pairs.get_mut(&comparison.key_of(&row)).into_iter().for_each(|(_, destination)| destination.push(row.clone()));
    }
    let sighting = |(key, (source, mut destination)): (&Row, Sides)| {
        let (source, compared) = source.unzip();
        // A table of the user's own making can lack the key, and have the row twice.
        (destination != compared.as_slice()).then(|| {
            let difference = Difference { key: key.clone(), source, destination: destination.pop(), count: 1 };
            Sighting { difference, compared, footing: Footing::Still }
        })
    };
    pairs.into_iter().filter_map(sighting).collect()
}
