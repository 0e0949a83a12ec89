//! What the steps that were kept do.

use std::collections::BTreeSet;

use crate::etl::run::{Step, Work};
use crate::etl::term::{Place, Shape, Term};

/// Outside is all that is not in the row: the clock, the operation, the commit and the row's address.
#[derive(Default)]
pub(super) struct Effects {
    pub read: BTreeSet<usize>,
    pub assigned: BTreeSet<usize>,
    pub drops_rows: bool,
    pub looks_outside: bool,
    pub drops_by_outside: bool,
    set_by_outside: Vec<Place>,
}

impl Effects {
    /// `by_outside` says that something outside decides whether the steps run.
    pub fn note(&mut self, steps: &[Step], by_outside: bool) {
        let own = |place: &Place| if let Place::Own(index) = place { Some(*index) } else { None };
        for step in steps {
            match &step.work {
                Work::Set(place, _, value) => {
                    self.assigned.extend(own(place));
                    if self.note_term(value) || by_outside {
                        self.set_by_outside.push(*place);
                    }
                }
                Work::Switch(cases, otherwise) => {
                    let mut by_outside = by_outside;
                    for (condition, steps) in cases {
                        by_outside |= self.note_term(condition);
                        self.note(steps, by_outside);
                    }
                    self.note(otherwise, by_outside);
                }
                Work::DropRow => {
                    self.drops_rows = true;
                    self.drops_by_outside |= by_outside;
                }
                Work::Replace { places, .. } => {
                    self.read.extend(places.iter().filter_map(own));
                    self.assigned.extend(places.iter().filter_map(own));
                    self.set_by_outside.extend(places.iter().filter(|_| by_outside));
                }
            }
        }
    }

    /// Says whether its value depends on something outside.
    fn note_term(&mut self, term: &Term) -> bool {
        let mut is_outside = false;
        term.visit(&mut |shape| match shape {
            Shape::Read(place) => {
                if let Place::Own(index) = place {
                    self.read.insert(*index);
                }
                is_outside |= self.set_by_outside.contains(place);
            }
            Shape::Variable(_) => is_outside = true,
            Shape::Call(function, _) => is_outside |= function.reads_clock,
            _ => {}
        });
        self.looks_outside |= is_outside;
        is_outside
    }
}
