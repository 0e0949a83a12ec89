//! Sets of global transaction ids, which mean the same on every server of a replication group.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// The origin is MySQL's `uuid` or `uuid:tag`, or MariaDB's `domain-server`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Gtid {
    pub origin: String,
    /// MariaDB's servers share a domain's numbers, so one of its ids stands for all earlier ones of its origin.
    pub numbers: (u64, u64),
}

impl Gtid {
    pub fn of_mariadb(domain: u64, server: u64, number: u64) -> Self {
        Self { origin: format!("{domain}-{server}"), numbers: (0, number) }
    }
}

/// For each origin, rising ranges that include both their ends and do not touch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Gtids(BTreeMap<String, Vec<(u64, u64)>>);

impl Gtids {
    /// As either product prints a set.
    pub fn parse(text: &str) -> Option<Self> {
        let mut set = Self::default();
        let items = text.split(',').map(|item| item.trim_matches(|it: char| it.is_whitespace() || "[]".contains(it)));
        for item in items.filter(|item| !item.is_empty()) {
            let Some((uuid, parts)) = item.split_once(':') else {
                let numbers = item.split('-').map(|it| it.parse().ok()).collect::<Option<Vec<_>>>()?;
                let [domain, server, number] = numbers[..] else { return None };
                set.insert(Gtid::of_mariadb(domain, server, number));
                continue;
            };
            let mut origin = uuid.to_lowercase();
            for part in parts.split(':') {
                if part.starts_with(|it: char| it.is_ascii_digit()) {
                    let (first, last) = part.split_once('-').unwrap_or((part, part));
                    set.insert(Gtid { origin: origin.clone(), numbers: (first.parse().ok()?, last.parse().ok()?) });
                } else {
                    origin = format!("{uuid}:{part}").to_lowercase();
                }
            }
        }
        Some(set)
    }

    pub fn insert(&mut self, Gtid { origin, numbers: (mut first, mut last) }: Gtid) {
        let ranges = self.0.entry(origin).or_default();
        let start = ranges.partition_point(|range| range.1.saturating_add(1) < first);
        let end = ranges.partition_point(|range| range.0 <= last.saturating_add(1)).max(start);
        for range in &ranges[start..end] {
            (first, last) = (first.min(range.0), last.max(range.1));
        }
        ranges.splice(start..end, [(first, last)]);
    }

    pub fn contains(&self, gtid: &Gtid) -> bool {
        let covers = |range: &(u64, u64)| range.0 <= gtid.numbers.0 && gtid.numbers.1 <= range.1;
        self.0.get(&gtid.origin).is_some_and(|ranges| ranges.iter().any(covers))
    }

    pub fn has_origin(&self, origin: &str) -> bool {
        self.0.contains_key(origin)
    }

    pub fn iter(&self) -> impl Iterator<Item = Gtid> {
        self.0
            .iter()
            .flat_map(|(origin, ranges)| ranges.iter().map(|&numbers| Gtid { origin: origin.clone(), numbers }))
    }

    /// A range of which the other set lacks something.
    pub fn beyond(&self, other: &Self) -> Option<Gtid> {
        self.iter().find(|gtid| !other.contains(gtid))
    }
}

impl Extend<Gtid> for Gtids {
    fn extend<I: IntoIterator<Item = Gtid>>(&mut self, gtids: I) {
        gtids.into_iter().for_each(|gtid| self.insert(gtid));
    }
}

impl fmt::Display for Gtid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.numbers {
            (0, last) => write!(f, "{}-{last}", self.origin),
            (first, last) if first == last => write!(f, "{}:{last}", self.origin),
            (first, last) => write!(f, "{}:{first}-{last}", self.origin),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn printed(text: &str) -> Option<Vec<String>> {
        Some(Gtids::parse(text)?.iter().map(|gtid| gtid.to_string()).collect())
    }

    #[test]
    fn both_products_sets_are_read() {
        assert_eq!(printed("AB-c:1-3:5:nightly:2,\nd:7").unwrap(), ["ab-c:1-3", "ab-c:5", "ab-c:nightly:2", "d:7"]);
        assert_eq!(printed("[0-1-40,0-2-44]").unwrap(), ["0-1-40", "0-2-44"]);
        assert_eq!((printed("[]"), printed("0-1"), printed("a:1-x")), (Some(vec![]), None, None));
    }

    #[test]
    fn ranges_hold_exactly_what_was_inserted() {
        let one = |number| Gtid { origin: "a".into(), numbers: (number, number) };
        for seed in 0..100 {
            let (mut random, mut set, mut model) = (fastrand::Rng::with_seed(seed), Gtids::default(), BTreeSet::new());
            for _ in 0..12 {
                let first = random.u64(1..40);
                let last = first + random.u64(..4);
                set.insert(Gtid { origin: "a".into(), numbers: (first, last) });
                model.extend(first..=last);
                assert!((0..50).all(|it| set.contains(&one(it)) == model.contains(&it)), "seed {seed}");
                assert!(set.0["a"].windows(2).all(|pair| pair[0].1 + 1 < pair[1].0), "seed {seed}");
            }
        }
    }
}
