//! Sees to it that a precheck reports each of its planned items once, and no other.

use penstock_model::{Check, Finding};

pub(crate) struct Checklist<Report> {
    unreported: Vec<Check>,
    report: Report,
}

impl<Report: FnMut(Finding)> Checklist<Report> {
    pub fn new(planned: Vec<Check>, report: Report) -> Self {
        Self { unreported: planned, report }
    }

    /// In their planned order.
    pub fn unreported(&self) -> Vec<Check> {
        self.unreported.clone()
    }

    pub fn tell(&mut self, finding: Finding) {
        if self.unreported.contains(&finding.check) {
            self.unreported.retain(|check| *check != finding.check);
            (self.report)(finding);
        }
    }

    pub fn give_up(&mut self, check: Check) {
        self.tell(Finding::failed(
            check,
            "Not checked, because an earlier item failed.",
            "Mend that item, then precheck again.",
        ));
    }
}
