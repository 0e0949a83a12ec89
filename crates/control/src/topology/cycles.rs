//! Finds the ways on which a task's rows come back to the table that they came from.

use std::collections::{BTreeSet, HashSet, VecDeque};

use super::flow::Flow;

/// A server, a database and a table. `None` stands for any table that no task names.
type Stop<'a> = (usize, &'a str, Option<&'a str>);

/// A line for each of the task's tables that is on a cycle.
pub(super) fn cycles(own: &Flow, others: &[Flow]) -> Vec<String> {
    let flows: Vec<&Flow> = std::iter::once(own).chain(others).collect();
    let source = own.route.ends[0];
    if flows.iter().all(|flow| flow.route.ends[1] != source) {
        return Vec::new();
    }
    let databases = flows.iter().flat_map(|flow| flow.databases.values());
    let named: BTreeSet<&str> = databases.flat_map(|it| it.tables.keys()).map(String::as_str).collect();
    let mut lines = Vec::new();
    for (name, database) in &own.databases {
        let way_back = |table| way_back((source, name, table), own, &flows);
        if !database.is_whole {
            lines.extend(database.tables.keys().filter_map(|table| way_back(Some(table.as_str()))));
        } else if let Some(line) = way_back(None) {
            lines.push(line);
        } else {
            lines.extend(named.iter().filter_map(|table| way_back(Some(*table))));
        }
    }
    lines
}

/// The shortest, in words.
fn way_back<'a>(start: Stop<'a>, own: &'a Flow, flows: &[&'a Flow]) -> Option<String> {
    let first = follow(own, start)?;
    let (mut seen, mut ways) = (HashSet::from([first]), VecDeque::from([vec![(own, first)]]));
    while let Some(way) = ways.pop_front() {
        let (_, here) = *way.last()?;
        if here == start {
            let hops = way.iter().map(|(flow, stop)| {
                let task = &flow.route.task;
                format!(" → {} on {} (by {})", name(*stop), task.destination.address(), task.name)
            });
            return Some(format!("{} on {}{}", name(start), own.route.task.source.address(), hops.collect::<String>()));
        }
        for &flow in flows {
            if let Some(next) = follow(flow, here).filter(|next| seen.insert(*next)) {
                ways.push_back(way.iter().copied().chain([(flow, next)]).collect());
            }
        }
    }
    None
}

fn follow<'a>(flow: &'a Flow, (server, database, table): Stop<'a>) -> Option<Stop<'a>> {
    let [source, destination] = flow.route.ends;
    let database = flow.databases.get(database).filter(|_| server == source)?;
    let table = match table.and_then(|name| database.tables.get(name)) {
        Some(listed) => Some(listed.arrives_as.as_str()),
        None => database.is_whole.then_some(table)?,
    };
    Some((destination, &database.arrives_as, table))
}

fn name((_, database, table): Stop) -> String {
    format!("{database}.{}", table.unwrap_or("*"))
}
