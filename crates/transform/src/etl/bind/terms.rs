//! Binds expressions. What is constant for the table is worked out here, so that what it rules out is never looked at.

use super::Binder;
use crate::etl::datum::{Datum, Type};
use crate::etl::expression::{Expression, Form, Variable};
use crate::etl::functions::{Function, Parameter};
use crate::etl::term::{self, Shape, Term};
use crate::span::{Flaw, Span};

/// Longer texts are made anew for each row, so that a program stays small.
const FOLDED_CHARS: usize = 4096;

pub(super) enum Unbound {
    /// The table has no such column, so the statement is not for it.
    Lacks(Vec<String>),
    Flawed(Flaw),
}

impl From<Flaw> for Unbound {
    fn from(flaw: Flaw) -> Self {
        Self::Flawed(flaw)
    }
}

type Bound = Result<Term, Unbound>;

fn literal(datum: Datum) -> Term {
    Term { kind: datum.kind(), shape: Shape::Constant(datum) }
}

impl Binder<'_> {
    pub(super) fn term(&self, &Expression { ref form, span }: &Expression) -> Bound {
        // One width for all tables, which may be merged into one.
        let name = |name: &str| Term { kind: Type::Text { longest: 64 }, ..literal(Datum::Text(name.into())) };
        Ok(match form {
            Form::Constant(datum) => literal(datum.clone()),
            Form::TableName => name(&self.source.table),
            Form::DatabaseName => name(&self.source.database),
            Form::Column(name) => {
                let place = self.fields.find(name).ok_or_else(|| Unbound::Lacks(vec![name.clone()]))?;
                Term { kind: self.fields.kind(place).map_err(|message| span.flaw(message))?, shape: Shape::Read(place) }
            }
            Form::Variable(Variable::Scn | Variable::RowId) if !self.is_from_oracle => {
                return Err(span.flaw("Only an Oracle source has __SCN__ and __ROW_ID__.").into());
            }
            Form::Variable(variable) => {
                let kind = match variable {
                    Variable::Operation | Variable::RowId => Type::Text { longest: 18 },
                    Variable::CommitTime => Type::Moment { precision: 0 },
                    Variable::Scn => Type::WHOLE,
                };
                Term { kind, shape: Shape::Variable(*variable) }
            }
            Form::Call(function, arguments) => self.call(function, arguments, span)?,
            Form::Logic { decisive, operands } => self.logic(*decisive, operands)?,
            Form::Choice(parts) => self.choice(parts, span)?,
        })
    }

    pub(super) fn condition(&self, expression: &Expression) -> Bound {
        self.argument(Parameter::Truth, expression)
    }

    fn argument(&self, parameter: Parameter, expression: &Expression) -> Bound {
        let term = self.term(expression)?;
        match parameter.objection(term.kind) {
            Some(wanted) => Err(expression.span.flaw(format!("This is {}. Here belongs {wanted}.", term.kind)).into()),
            None => Ok(term),
        }
    }

    fn call(&self, function: &'static Function, arguments: &[Expression], span: Span) -> Bound {
        let terms = arguments.iter().enumerate().map(|(index, it)| self.argument(function.parameter(index), it));
        let terms = terms.collect::<Result<Vec<_>, _>>()?;
        let kind = (function.result)(&terms).map_err(|cause| span.flaw(format!("{} {cause}.", function.name)))?;
        let constants: Option<Vec<_>> = terms.iter().map(|term| term.constant().cloned()).collect();
        let shape = match constants.filter(|_| !function.reads_clock && kind.longest() <= FOLDED_CHARS) {
            None => Shape::Call(function, terms),
            Some(constants) => {
                let result = term::call(function, &constants).and_then(|datum| datum.widen(kind));
                Shape::Constant(result.map_err(|cause| span.flaw(format!("This cannot be worked out: {cause}.")))?)
            }
        };
        Ok(Term { kind, shape })
    }

    fn logic(&self, decisive: bool, operands: &[Expression]) -> Bound {
        let operands: Vec<_> = operands.iter().map(|operand| self.condition(operand)).collect();
        let truth = |term: &Term| term.constant().and_then(Datum::truth);
        if operands.iter().flatten().any(|term| truth(term) == Some(decisive)) {
            return Ok(literal(Datum::Bool(decisive)));
        }
        let mut operands = operands.into_iter().collect::<Result<Vec<_>, _>>()?;
        operands.retain(|term| truth(term).is_none());
        if operands.is_empty() {
            return Ok(literal(Datum::Bool(!decisive)));
        }
        Ok(Term { kind: Type::Bool, shape: Shape::Logic { decisive, operands } })
    }

    fn choice(&self, [condition, then, otherwise]: &[Expression; 3], span: Span) -> Bound {
        let condition = self.condition(condition)?;
        if let Some(datum) = condition.constant() {
            return self.argument(Parameter::Any, if datum.truth() == Some(true) { then } else { otherwise });
        }
        let (then, otherwise) = (self.argument(Parameter::Any, then)?, self.argument(Parameter::Any, otherwise)?);
        let kind = then.kind.join(otherwise.kind).ok_or_else(|| {
            span.flaw(format!("Both results must be of one type, but these are {} and {}.", then.kind, otherwise.kind))
        })?;
        Ok(Term { kind, shape: Shape::Choice(Box::new([condition, then, otherwise])) })
    }
}
