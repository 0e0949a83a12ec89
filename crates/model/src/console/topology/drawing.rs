//! Lays the topology out from left to right: a column of servers, one of tasks, one of servers, and so on.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::{Topology, TopologyTask};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    OneToOne,
    OneToMany,
    ManyToOne,
    Cascade,
}

/// Each holds a place in the topology's servers or tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    Server(usize),
    /// A server further left, drawn again so that no line runs backwards.
    ServerAgain(usize),
    Task(usize),
    /// Keeps a lane free for a task's line on its way to a later column.
    Lane(usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlacedNode {
    pub node: Node,
    /// The rows of the previous column whose lines end here.
    pub inputs: Vec<usize>,
}

/// Servers that tasks connect with each other, and with no other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Drawing {
    pub shapes: Vec<Shape>,
    pub tasks: Vec<usize>,
    pub columns: Vec<Vec<PlacedNode>>,
}

impl Topology {
    pub fn drawings(&self) -> Vec<Drawing> {
        let links: Vec<_> = self.tasks.iter().map(TopologyTask::link).collect();
        let both_ways: Vec<_> = links.iter().flat_map(|&(from, to)| [(from, to), (to, from)]).collect();
        let (mut drawn, mut drawings) = (BTreeSet::new(), Vec::new());
        for &(server, _) in &links {
            if !drawn.contains(&server) {
                let servers = reached(server, &both_ways);
                drawings.push(self.drawing(&servers));
                drawn.extend(servers);
            }
        }
        drawings
    }

    fn drawing(&self, servers: &BTreeSet<usize>) -> Drawing {
        let tasks: Vec<_> = (0..self.tasks.len()).filter(|task| servers.contains(&self.tasks[*task].source)).collect();
        let links: Vec<_> = tasks.iter().map(|task| self.tasks[*task].link()).collect();
        let depths = depths(&links, self.servers.len());
        let roots = servers.iter().filter(|server| depths[**server] == 0);
        let mut last: Vec<_> = roots.map(|&root| PlacedNode { node: Node::Server(root), inputs: Vec::new() }).collect();
        let mut columns = Vec::new();
        while !last.is_empty() {
            let next = self.column_after(&last, columns.len() + 1, &depths);
            columns.push(std::mem::replace(&mut last, next));
        }
        Drawing { shapes: shapes(&links), tasks, columns }
    }

    fn column_after(&self, previous: &[PlacedNode], index: usize, depths: &[usize]) -> Vec<PlacedNode> {
        let mut column: Vec<PlacedNode> = Vec::new();
        for (row, from) in previous.iter().enumerate() {
            for node in self.successors(from.node, index, depths) {
                match column.iter_mut().find(|placed| placed.node == node) {
                    Some(placed) => placed.inputs.push(row),
                    None => column.push(PlacedNode { node, inputs: vec![row] }),
                }
            }
        }
        column
    }

    fn successors(&self, node: Node, column: usize, depths: &[usize]) -> Vec<Node> {
        match node {
            Node::Server(server) => {
                (0..self.tasks.len()).filter(|task| self.tasks[*task].source == server).map(Node::Task).collect()
            }
            Node::ServerAgain(_) => Vec::new(),
            Node::Task(task) | Node::Lane(task) => {
                let destination = self.tasks[task].destination;
                vec![match (2 * depths[destination]).cmp(&column) {
                    Ordering::Less => Node::ServerAgain(destination),
                    Ordering::Equal => Node::Server(destination),
                    Ordering::Greater => Node::Lane(task),
                }]
            }
        }
    }
}

type Link = (usize, usize);

impl TopologyTask {
    fn link(&self) -> Link {
        (self.source, self.destination)
    }
}

fn reached(start: usize, links: &[Link]) -> BTreeSet<usize> {
    let (mut seen, mut open) = (BTreeSet::from([start]), vec![start]);
    while let Some(server) = open.pop() {
        open.extend(links.iter().filter(|(from, to)| *from == server && seen.insert(*to)).map(|(_, to)| *to));
    }
    seen
}

/// The longest way to each server. A link that would close a ring does not count.
fn depths(links: &[Link], servers: usize) -> Vec<usize> {
    let mut forward = Vec::new();
    for &(from, to) in links {
        if !reached(to, &forward).contains(&from) {
            forward.push((from, to));
        }
    }
    let mut depths = vec![0; servers];
    while let Some(&(from, to)) = forward.iter().find(|(from, to)| depths[*to] <= depths[*from]) {
        depths[to] = depths[from] + 1;
    }
    depths
}

fn shapes(links: &[Link]) -> Vec<Shape> {
    let between_two: BTreeSet<Link> = links.iter().copied().filter(|(from, to)| from != to).collect();
    let any_pair = |holds: fn(Link, Link) -> bool| {
        between_two.iter().any(|one| between_two.iter().any(|other| one != other && holds(*one, *other)))
    };
    let found = [
        (Shape::OneToMany, any_pair(|one, other| one.0 == other.0)),
        (Shape::ManyToOne, any_pair(|one, other| one.1 == other.1)),
        (Shape::Cascade, any_pair(|one, other| one.1 == other.0 && one.0 != other.1)),
    ];
    let shapes: Vec<_> = found.into_iter().filter_map(|(shape, is_found)| is_found.then_some(shape)).collect();
    if shapes.is_empty() { vec![Shape::OneToOne] } else { shapes }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Node::{Lane, Server, ServerAgain, Task};
    use super::*;

    fn drawings(links: &[Link]) -> Vec<Drawing> {
        let task = |(source, destination): &Link| {
            json!({
                "id": "", "name": "", "state": "running", "databases": [], "merges": false,
                "connection_retry": {"minutes": 10}, "source": source, "destination": destination,
            })
        };
        let servers = vec![json!({"address": "", "kind": "mysql", "polardbx": false}); 8];
        let topology = json!({"servers": servers, "tasks": links.iter().map(task).collect::<Vec<_>>()});
        serde_json::from_value::<Topology>(topology).unwrap().drawings()
    }

    fn nodes(drawing: &Drawing) -> Vec<Vec<Node>> {
        drawing.columns.iter().map(|column| column.iter().map(|placed| placed.node).collect()).collect()
    }

    #[test]
    fn each_group_of_servers_has_its_own_shape() {
        let drawn = drawings(&[(0, 1), (2, 4), (3, 4), (5, 6), (5, 7), (0, 1)]);
        let shapes: Vec<_> = drawn.iter().map(|drawing| drawing.shapes.clone()).collect();
        assert_eq!(shapes, [[Shape::OneToOne], [Shape::ManyToOne], [Shape::OneToMany]]);
        assert_eq!(drawn[1].columns[2], [PlacedNode { node: Server(4), inputs: vec![0, 1] }]);
    }

    #[test]
    fn a_line_past_a_cascade_has_a_lane_of_its_own() {
        let drawing = drawings(&[(1, 2), (0, 1), (0, 2)]).remove(0);
        assert!(drawing.shapes.contains(&Shape::Cascade));
        assert_eq!(nodes(&drawing)[2..], [vec![Server(1), Lane(2)], vec![Task(0), Lane(2)], vec![Server(2)]]);
    }

    #[test]
    fn no_line_runs_backwards() {
        assert_eq!(nodes(&drawings(&[(0, 0)])[0]), [[Server(0)], [Task(0)], [ServerAgain(0)]]);
        let ring = [[Server(0)], [Task(0)], [Server(1)], [Task(1)], [ServerAgain(0)]];
        assert_eq!(nodes(&drawings(&[(0, 1), (1, 0)])[0]), ring);
    }
}
