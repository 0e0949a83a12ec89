//! Binds a script to a table: resolves its names, checks its types, and decides what does not depend on the row.

mod effects;
mod fields;
mod terms;

use penstock_core::{Table, TableName};

use self::effects::Effects;
use self::fields::Fields;
use self::terms::Unbound;
use super::Program;
use super::datum::Type;
use super::expression::Expression;
use super::run::{Plan, Step, Work};
use super::statement::{Action, Name, Statement};
use super::term::Place;
use crate::span::Checked;

struct Binder<'a> {
    source: &'a TableName,
    is_from_oracle: bool,
    fields: Fields<'a>,
    /// Whether the statement in hand runs for some rows only.
    is_conditional: bool,
    notes: Vec<String>,
    lacking: Vec<String>,
}

pub(super) fn program(
    root: &Statement,
    source: &TableName,
    table: &Table,
    find: &dyn Fn(&str) -> Option<usize>,
) -> Checked<Program> {
    let (fields, is_from_oracle) = (Fields::new(table, find), table.origin.is_some());
    let (notes, lacking) = Default::default();
    let mut binder = Binder { source, is_from_oracle, fields, is_conditional: false, notes, lacking };
    let steps = binder.steps(root)?;
    let (Binder { fields, notes, lacking, .. }, mut effects) = (binder, Effects::default());
    effects.note(&steps, false);
    let made = fields.made();
    Ok(Program {
        added: made.iter().flatten().map(|slot| slot.column.clone()).collect(),
        dropped: fields.dropped(),
        renamed: fields.renamed(),
        assigned: effects.assigned.into_iter().collect(),
        read: effects.read.into_iter().collect(),
        drops_rows: effects.drops_rows,
        drops_by_row: !effects.drops_by_outside,
        is_repeatable: !effects.looks_outside,
        notes,
        found: fields.found.take(),
        lacking,
        plan: Plan { table: source.clone(), slots: fields.slots, made, steps },
    })
}

impl Binder<'_> {
    fn steps(&mut self, statement: &Statement) -> Checked<Vec<Step>> {
        match self.bind(statement) {
            Ok(steps) => Ok(steps),
            Err(Unbound::Flawed(flaw)) => Err(flaw),
            Err(Unbound::Lacks(columns)) => {
                let (line, names) = (statement.line, columns.join(", "));
                self.notes.push(format!("Line {line}: left out, because the table has no column {names}."));
                self.lacking.extend(columns);
                Ok(Vec::new())
            }
        }
    }

    fn bind(&mut self, &Statement { ref action, span, line }: &Statement) -> Result<Vec<Step>, Unbound> {
        let work = match action {
            Action::Sequence(statements) => {
                return Ok(statements.iter().map(|it| self.steps(it)).collect::<Checked<Vec<_>>>()?.concat());
            }
            Action::Switch(cases, otherwise) => return self.switch(cases, otherwise.as_deref(), line),
            Action::Set(name, value) => Some(self.set(name, value)?),
            Action::DropRow => Some(Work::DropRow),
            Action::ReplaceEverywhere { old, new } => {
                let places = self.fields.lengthen_texts(new.chars().count()).map_err(|message| span.flaw(message))?;
                (!places.is_empty()).then(|| Work::Replace { places, old: old.clone(), new: new.clone() })
            }
            _ if self.is_conditional => {
                let message = "Every row of a table must get the same columns. Only a condition on __TB__ or __DB__ \
                    can decide whether columns are dropped or renamed.";
                return Err(span.flaw(message).into());
            }
            Action::Rename(old, new) => {
                let place = self.fields.find(&old.text).ok_or_else(|| Unbound::Lacks(vec![old.text.clone()]))?;
                self.fields.rename(place, new)?;
                None
            }
            Action::DropFields(names) | Action::KeepFields(names) => {
                let named = self.named(names, line)?;
                let keeps = matches!(action, Action::KeepFields(_));
                self.fields.retain(|place| named.contains(&place) == keeps).map_err(|message| span.flaw(message))?;
                None
            }
        };
        Ok(work.map(|work| Step { work, line }).into_iter().collect())
    }

    fn named(&mut self, names: &[Name], line: usize) -> Result<Vec<Place>, Unbound> {
        let found: Vec<_> = names.iter().map(|name| self.fields.matching(name)).collect();
        let lacking = names.iter().zip(&found).filter(|(_, places)| places.is_empty());
        let lacking = lacking.map(|(name, _)| name.text.clone()).collect::<Vec<_>>();
        if found.iter().all(Vec::is_empty) {
            return Err(Unbound::Lacks(lacking));
        } else if !lacking.is_empty() {
            self.notes.push(format!("Line {line}: the table has no column {}.", lacking.join(", ")));
            self.lacking.extend(lacking);
        }
        Ok(found.concat())
    }

    fn set(&mut self, name: &Name, value: &Expression) -> Result<Work, Unbound> {
        let term = self.term(value)?;
        if term.kind == Type::List {
            return Err(value.span.flaw("A list can only be given to op_in.").into());
        }
        Ok(Work::Set(self.fields.assign(name, term.kind)?, name.text.clone(), term))
    }

    fn switch<'s>(
        &mut self,
        cases: &'s [(Expression, Statement)],
        mut otherwise: Option<&'s Statement>,
        line: usize,
    ) -> Result<Vec<Step>, Unbound> {
        let mut open = Vec::new();
        for (condition, statement) in cases {
            let condition = self.condition(condition)?;
            match condition.constant().map(|datum| datum.truth() == Some(true)) {
                None => open.push((condition, statement)),
                Some(false) => {}
                Some(true) => {
                    otherwise = Some(statement);
                    break;
                }
            }
        }
        let was_conditional = self.is_conditional;
        self.is_conditional |= !open.is_empty();
        let cases = open.into_iter().map(|(condition, statement)| Ok((condition, self.steps(statement)?)));
        let cases = cases.collect::<Checked<Vec<_>>>()?;
        let otherwise = otherwise.map_or(Ok(Vec::new()), |statement| self.steps(statement))?;
        self.is_conditional = was_conditional;
        let is_needless = cases.is_empty() || (otherwise.is_empty() && cases.iter().all(|(_, steps)| steps.is_empty()));
        Ok(if is_needless { otherwise } else { vec![Step { work: Work::Switch(cases, otherwise), line }] })
    }
}
