//! Runs a program on a row.

use penstock_core::{Error, ErrorKind, Result, Row, TableName, Value};

use super::column::Slot;
use super::datum::Datum;
use super::functions::replaced;
use super::term::{Fault, Frame, Place, Shape, Term};
use super::{Context, Program};

#[derive(Clone, Debug)]
pub(super) struct Plan {
    pub table: TableName,
    pub slots: Vec<Slot>,
    /// `None` for a column that the script makes and drops again.
    pub made: Vec<Option<Slot>>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub(super) struct Step {
    pub work: Work,
    pub line: usize,
}

#[derive(Clone, Debug)]
pub(super) enum Work {
    /// With the column's name as the script has it.
    Set(Place, String, Term),
    Switch(Vec<(Term, Vec<Step>)>, Vec<Step>),
    DropRow,
    Replace {
        places: Vec<Place>,
        old: String,
        new: String,
    },
}

impl Program {
    /// Says whether the row is kept. If it is, it now ends with the values of the added columns.
    pub fn run(&self, row: &mut Row, context: &Context) -> Result<bool> {
        let Plan { table, slots, made, steps } = &self.plan;
        if row.len() != slots.len() {
            return Err(ErrorKind::Internal.because(format!("A row of {table} has other columns than its layout")));
        }
        let mut frame = Frame { slots, row, made: vec![Datum::Null; made.len()], context };
        if !self.plan.run(steps, &mut frame)? {
            return Ok(false);
        }
        for (slot, datum) in made.iter().zip(&frame.made).filter_map(|(slot, datum)| Some((slot.as_ref()?, datum))) {
            let failed = |cause| self.plan.error(format!("cannot set {}", slot.column.name), Fault::Cause(cause));
            frame.row.push(slot.store(datum).map_err(failed)?);
        }
        Ok(true)
    }
}

impl Plan {
    fn run(&self, steps: &[Step], frame: &mut Frame<'_>) -> Result<bool> {
        for Step { work, line } in steps {
            let failed = |what: &str, fault| self.error(format!("cannot {what} in line {line}"), fault);
            match work {
                Work::Set(place, name, value) => {
                    let outcome = value.evaluate(frame).and_then(|datum| set(frame, *place, datum));
                    outcome.map_err(|fault| failed(&format!("set {name}"), fault))?;
                }
                Work::Switch(cases, otherwise) => {
                    let mut chosen = otherwise;
                    for (condition, steps) in cases {
                        if condition.holds(frame).map_err(|fault| failed(&self.test_of(condition), fault))? {
                            chosen = steps;
                            break;
                        }
                    }
                    if !self.run(chosen, frame)? {
                        return Ok(false);
                    }
                }
                Work::DropRow => return Ok(false),
                Work::Replace { places, old, new } => {
                    for &place in places {
                        replace(frame, place, old, new)
                            .map_err(|fault| failed(&format!("replace text in {}", self.name(place)), fault))?;
                    }
                }
            }
        }
        Ok(true)
    }

    fn name(&self, place: Place) -> &str {
        let slot = match place {
            Place::Own(index) => self.slots.get(index),
            Place::Made(index) => self.made[index].as_ref(),
        };
        slot.map_or("a column of its own", |slot| &slot.column.name)
    }

    fn test_of(&self, condition: &Term) -> String {
        let mut names = std::collections::BTreeSet::new();
        condition.visit(&mut |shape| {
            if let Shape::Read(place) = shape {
                names.insert(self.name(*place));
            }
        });
        if names.is_empty() {
            "test its condition".into()
        } else {
            format!("test {}", Vec::from_iter(names).join(", "))
        }
    }

    fn error(&self, what: String, fault: Fault) -> Error {
        let start = format!("For a row of {}, the ETL script {what}", self.table);
        match fault {
            Fault::Cause(cause) => ErrorKind::ValueDoesNotFit
                .because(format!("{start}: {cause}"))
                .with_remedy("Change the script so that it provides for such values, then start the task again."),
            Fault::Unlogged(index) => {
                let cause = format!("{start}: the source's log lacks {}", self.name(Place::Own(index)));
                ErrorKind::Unsupported.because(cause).with_remedy(
                    "Have the source log all columns: binlog_row_image = FULL, or on Oracle ADD SUPPLEMENTAL LOG DATA \
                     (ALL) COLUMNS. Then copy the table again. Oracle logs a LOB only when it changes.",
                )
            }
        }
    }
}

fn set(frame: &mut Frame<'_>, place: Place, datum: Datum) -> Result<(), Fault> {
    match place {
        Place::Own(index) => frame.row[index] = frame.slots[index].store(&datum)?,
        Place::Made(index) => frame.made[index] = datum,
    }
    Ok(())
}

/// A value that was not logged has not changed, so the destination already has it with the replacement.
fn replace(frame: &mut Frame<'_>, place: Place, old: &str, new: &str) -> Result<(), Fault> {
    let datum = match place {
        Place::Own(index) if matches!(frame.row[index], Value::Text(_)) => {
            frame.slots[index].load(&frame.row[index])?
        }
        Place::Own(_) => return Ok(()),
        Place::Made(index) => frame.made[index].clone(),
    };
    match datum {
        Datum::Text(text) if text.contains(old) => {
            set(frame, place, Datum::Text(replaced(&text, old, new, usize::MAX)?))
        }
        _ => Ok(()),
    }
}
