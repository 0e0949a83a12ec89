//! One drawing as SVG. Its boxes are HTML, so that a long name is cut short as it is elsewhere.

use leptos::prelude::*;
use penstock_model::console::{Drawing, Node, Topology, TopologyServer, TopologyTask};

use crate::components::{Icon, Tone, state_badge, state_look};
use crate::language::{t, tf};
use crate::{format, paths};

const BOX_WIDTH: usize = 172;
const BOX_HEIGHT: usize = 56;
const COLUMN_GAP: usize = 40;
const ROW_GAP: usize = 16;
/// A drawing of up to so many columns shrinks to fit a narrow page. A wider one scrolls.
const SHRINKING_COLUMNS: usize = 5;

pub fn draw(topology: &Topology, drawing: &Drawing) -> AnyView {
    let columns = &drawing.columns;
    let rows = columns.iter().map(Vec::len).max().unwrap_or(1);
    // Each column is centred on the tallest.
    let corner = |column: usize, row: usize| {
        (column * (BOX_WIDTH + COLUMN_GAP), (2 * row + rows - columns[column].len()) * (BOX_HEIGHT + ROW_GAP) / 2)
    };
    let (mut lines, mut boxes) = (Vec::new(), Vec::new());
    for (column, nodes) in columns.iter().enumerate() {
        for (row, placed) in nodes.iter().enumerate() {
            let (x, y) = corner(column, row);
            for &input in &placed.inputs {
                let ends = [columns[column - 1][input].node, placed.node];
                let task = ends.into_iter().find_map(task_of).map(|task| &topology.tasks[task]);
                let tone = task.map_or(Tone::Neutral, |task| state_look(task.state).0);
                lines.push(line(corner(column - 1, input), (x, y), placed.node, tone));
            }
            let content = match placed.node {
                Node::Server(server) => server_box(&topology.servers[server], false),
                Node::ServerAgain(server) => server_box(&topology.servers[server], true),
                Node::Task(task) => task_box(&topology.tasks[task]),
                Node::Lane(_) => continue,
            };
            boxes.push(view! { <foreignObject x=x y=y width=BOX_WIDTH height=BOX_HEIGHT>{content}</foreignObject> });
        }
    }
    let width = columns.len() * (BOX_WIDTH + COLUMN_GAP) - COLUMN_GAP;
    let height = rows * (BOX_HEIGHT + ROW_GAP) - ROW_GAP;
    let class = if columns.len() > SHRINKING_COLUMNS { "graph" } else { "graph h-auto max-w-full" };
    view! {
        <svg class=class width=width height=height viewBox=format!("0 0 {width} {height}")>{lines} {boxes}</svg>
    }
    .into_any()
}

fn task_of(node: Node) -> Option<usize> {
    match node {
        Node::Task(task) | Node::Lane(task) => Some(task),
        Node::Server(_) | Node::ServerAgain(_) => None,
    }
}

/// From the box with one upper left corner to that with the other.
fn line(from: (usize, usize), to: (usize, usize), target: Node, tone: Tone) -> AnyView {
    let ((x0, y0), (x1, y1)) = ((from.0 + BOX_WIDTH, from.1 + BOX_HEIGHT / 2), (to.0, to.1 + BOX_HEIGHT / 2));
    let (straight, end) = match target {
        Node::Task(_) => (0, String::new()),
        Node::Lane(_) => (0, format!("h{BOX_WIDTH}")),
        Node::Server(_) | Node::ServerAgain(_) => (10, "h9m-5 -4l5 4l-5 4".into()),
    };
    let (bend, x1) = (x0 + (COLUMN_GAP - straight) / 2, x1 - straight);
    let stroke = format!("M{x0} {y0}C{bend} {y0} {bend} {y1} {x1} {y1}{end}");
    view! { <path class=format!("link-line {}", tone.text()) d=stroke /> }.into_any()
}

fn server_box(server: &TopologyServer, is_repeated: bool) -> AnyView {
    // The port has a line of its own, since it may be all that tells two servers apart.
    let (name, detail) = match (&server.name, server.address.rsplit_once(':')) {
        (None, Some((host, port))) => (host.to_owned(), tf!("Port {port}", port = port)),
        (name, _) => (name.clone().unwrap_or_default(), server.address.clone()),
    };
    let (class, remark) = match is_repeated {
        true => ("node server again", t("The same server again")),
        false => ("node server", format::database_type(server.kind, server.polardbx)),
    };
    let title = format!("{name}\n{detail}\n{remark}");
    view! {
        <div class=class title=title>
            <p class="flex items-center gap-1.5 font-semibold">
                {Icon::Database.view()}
                <span class="truncate">{name}</span>
            </p>
            <p class="truncate text-xs text-muted">{detail}</p>
        </div>
    }
    .into_any()
}

fn task_box(task: &TopologyTask) -> AnyView {
    let lag = task.lag_ms.map(|lag| format::lag(Some(lag)));
    view! {
        <a class="node task" href=paths::task(&task.id) title=task.name.clone()>
            <span class="truncate font-medium">{task.name.clone()}</span>
            <span class="flex justify-between gap-2 text-xs">
                {state_badge(task.state)}
                <span class="truncate text-muted tabular-nums">{lag}</span>
            </span>
        </a>
    }
    .into_any()
}
