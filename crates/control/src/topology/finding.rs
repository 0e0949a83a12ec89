//! The precheck's verdict on a task among the others.

use penstock_model::{Check, Finding, Outcome};

use super::clashes::clashes;
use super::cycles::cycles;
use super::flow::{Flow, Route};

const LINES_SHOWN: usize = 50;
const MERGE_ADVICE: &str =
    "or mark them as merged in both tasks, with the same merge column and a different label for each task.";

pub(super) fn judge(own: &Route, others: &[Route]) -> Finding {
    let exact = examine(own, others, false);
    if exact.outcome == Outcome::Failed {
        return exact;
    }
    // Whether letter case tells names apart is a setting of each server.
    let folded = examine(own, others, true);
    if folded.outcome <= exact.outcome {
        return exact;
    }
    Finding {
        outcome: Outcome::Alert,
        found: format!("If the servers ignore letter case in names: {}", folded.found),
        risk: Some(
            "On PolarDB-X, or with lower_case_table_names, rows would overwrite each other or go round for ever."
                .into(),
        ),
        ..folded
    }
}

fn examine(own: &Route, others: &[Route], ignores_case: bool) -> Finding {
    let check = Check::Topology;
    if !own.carries_rows() {
        return Finding::passed(check, "The task carries no rows.");
    }
    let own = Flow::new(own, ignores_case);
    let others: Vec<_> = others.iter().filter(|it| it.carries_rows()).map(|it| Flow::new(it, ignores_case)).collect();
    let (cycles, clashes) = (cycles(&own, &others), clashes(&own, &others));
    if !cycles.is_empty() {
        let remedy = "Leave these tables out, give them another name at the destination, or finish or delete a task \
                      of the cycle.";
        Finding::failed(check, "Rows would come back to the table that they came from.", remedy)
            .with_details(first_lines(cycles))
    } else if !clashes.certain.is_empty() {
        let remedy = format!("Rename the tables at the destination, leave them out, {MERGE_ADVICE}");
        Finding::failed(check, "Another task writes to the same tables at the destination.", remedy)
            .with_details(first_lines(clashes.certain))
    } else if !clashes.possible.is_empty() {
        let found = "Another task writes to the same database at the destination, and their tables may come to clash.";
        let remedy = format!("Rename the database, select single tables in both tasks, {MERGE_ADVICE}");
        let risk = "If both sources come to have a table of the same name, two tasks write to one table.";
        Finding::alert(check, found, remedy, risk).with_details(first_lines(clashes.possible))
    } else {
        Finding::passed(check, "No cycle, and no other task writes to the same tables unmerged.")
    }
}

fn first_lines(lines: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut lines = lines.into_iter();
    let mut shown: Vec<_> = lines.by_ref().take(LINES_SHOWN).collect();
    shown.extend(Some(lines.count()).filter(|rest| *rest > 0).map(|rest| format!("And {rest} more.")));
    shown
}
