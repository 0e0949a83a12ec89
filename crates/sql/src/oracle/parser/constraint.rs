use super::{Parsed, Parser};
use crate::oracle::{Constraint, ConstraintKind, ConstraintName};

const STATES: [&str; 4] = ["ENABLE", "DISABLE", "VALIDATE", "NOVALIDATE"];
const TIMINGS: [&str; 8] = [
    "DEFERRABLE",
    "NOT DEFERRABLE",
    "INITIALLY IMMEDIATE",
    "INITIALLY DEFERRED",
    "RELY",
    "NORELY",
    "PRECHECK",
    "NOPRECHECK",
];

impl Parser<'_> {
    pub(super) fn at_table_constraint(&self) -> bool {
        let kind = self.at + if self.sees_any(&["CONSTRAINT _", "CONSTRAINTS _"]) { 2 } else { 0 };
        ["PRIMARY KEY (", "UNIQUE (", "FOREIGN KEY", "CHECK"].iter().any(|phrase| self.sees_at(kind, phrase))
    }

    /// `column` is the one in whose definition it stands.
    pub(super) fn constraint(&mut self, column: Option<&str>) -> Parsed<Constraint> {
        let name = if self.take_any(&["CONSTRAINT", "CONSTRAINTS"]) { Some(self.name()?) } else { None };
        let columns = |parser: &mut Self| column.map_or_else(|| parser.name_list(), |it| Ok(vec![it.into()]));
        let kind = if self.take("PRIMARY KEY") {
            ConstraintKind::PrimaryKey(columns(self)?)
        } else if self.take("UNIQUE") {
            ConstraintKind::Unique(columns(self)?)
        } else if self.take("CHECK") {
            ConstraintKind::Check(self.group()?)
        } else if self.take("FOREIGN KEY") || self.sees("REFERENCES") {
            let columns = columns(self)?;
            self.expect("REFERENCES")?;
            let parent = self.object_name()?;
            let parent_columns = if self.sees("(") { self.name_list()? } else { Vec::new() };
            self.take_any(&["ON DELETE CASCADE", "ON DELETE SET NULL"]);
            ConstraintKind::ForeignKey { columns, parent, parent_columns }
        } else if let Some(column) = column.filter(|_| self.take("NOT NULL")) {
            ConstraintKind::NotNull(column.into())
        } else {
            return Err(self.unexpected("a constraint"));
        };
        Ok(Constraint { name, kind, holds: self.constraint_state().unwrap_or(true) })
    }

    /// Whether the constraint holds for every row, if the clause says.
    pub(super) fn constraint_state(&mut self) -> Option<bool> {
        let mut holds = None;
        loop {
            if self.at_table_switch() {
                return holds;
            } else if self.take_any(&["DISABLE", "NOVALIDATE"]) {
                holds = Some(false);
            } else if self.take_any(&["ENABLE", "VALIDATE"]) {
                holds = holds.or(Some(true));
            } else if self.take_any(&["USING INDEX", "EXCEPTIONS INTO"]) {
                self.skip_until(|parser| parser.at_attribute_end() || parser.sees_any(&STATES));
            } else if !self.take_any(&TIMINGS) {
                return holds;
            }
        }
    }

    /// An ENABLE or DISABLE that is a clause of its own, and not the state of the constraint before it.
    fn at_table_switch(&self) -> bool {
        let objects = ["ROW MOVEMENT", "TABLE LOCK", "ALL TRIGGERS"];
        self.sees_any(&["ENABLE", "DISABLE"]) && objects.iter().any(|object| self.sees_at(self.at + 1, object))
            || self.at_constraint_switch()
    }

    /// `DISABLE CONSTRAINT c`, but not the `DISABLE` of `NOT NULL DISABLE CONSTRAINT c CHECK (…)`.
    pub(super) fn at_constraint_switch(&self) -> bool {
        if !self.sees_any(&["ENABLE", "DISABLE"]) {
            return false;
        }
        let object = self.at + 1 + usize::from(self.sees_any(&["_ VALIDATE", "_ NOVALIDATE"]));
        let defines = ["NOT", "NULL", "PRIMARY", "UNIQUE", "CHECK", "REFERENCES"];
        self.sees_at(object, "UNIQUE (")
            || self.sees_at(object, "CONSTRAINT _") && !defines.iter().any(|word| self.sees_at(object + 2, word))
    }

    pub(super) fn constraint_name(&mut self) -> Parsed<Option<ConstraintName>> {
        Ok(if self.take("CONSTRAINT") {
            Some(ConstraintName::Named(self.name()?))
        } else if self.take("PRIMARY KEY") {
            Some(ConstraintName::PrimaryKey)
        } else if self.take("UNIQUE") {
            Some(ConstraintName::Unique(self.name_list()?))
        } else {
            None
        })
    }
}
