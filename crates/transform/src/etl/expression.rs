//! A script's expressions, as far as they can be checked without a table.

use super::datum::Datum;
use super::functions::{self, Function};
use super::parser::{self, Call, Node, Syntax};
use super::statement;
use crate::span::{Checked, Flaw, Span};

const MAX_ARGUMENTS: usize = 100;

#[derive(Debug)]
pub(super) struct Expression {
    pub form: Form,
    pub span: Span,
}

#[derive(Debug)]
pub(super) enum Form {
    Constant(Datum),
    Column(String),
    TableName,
    DatabaseName,
    Variable(Variable),
    Call(&'static Function, Vec<Expression>),
    /// AND, which `false` decides, or OR, which `true` does.
    Logic {
        decisive: bool,
        operands: Vec<Expression>,
    },
    Choice(Box<[Expression; 3]>),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Variable {
    Operation,
    CommitTime,
    Scn,
    RowId,
}

impl Expression {
    pub fn new(Node { syntax, span, .. }: Node) -> Checked<Self> {
        let form = match syntax {
            Syntax::Literal(datum) => Form::Constant(datum),
            Syntax::Word(name) if name.starts_with("__") && name.ends_with("__") => variable(&name)
                .ok_or_else(|| span.flaw(format!("There is no variable {name}. A column goes in backquotes.")))?,
            Syntax::Word(name) if name == "DROP" || name == "KEEP" => return Err(no_value(&name, span)),
            Syntax::Word(name) | Syntax::Backquoted(name) => variable(&name).unwrap_or(Form::Column(name)),
            Syntax::Call(call) => of_call(call)?,
        };
        Ok(Self { form, span })
    }
}

pub(super) fn variable(name: &str) -> Option<Form> {
    Some(match name {
        "__TB__" => Form::TableName,
        "__DB__" => Form::DatabaseName,
        "__OPERATION__" => Form::Variable(Variable::Operation),
        "__COMMIT_TIMESTAMP__" => Form::Variable(Variable::CommitTime),
        "__SCN__" => Form::Variable(Variable::Scn),
        "__ROW_ID__" => Form::Variable(Variable::RowId),
        "__OP_INSERT__" => Form::Constant(Datum::Text("INSERT".into())),
        "__OP_UPDATE__" => Form::Constant(Datum::Text("UPDATE".into())),
        "__OP_DELETE__" => Form::Constant(Datum::Text("DELETE".into())),
        _ => return None,
    })
}

fn no_value(name: &str, span: Span) -> Flaw {
    span.flaw(format!("{name} is a statement, and a value is needed here."))
}

pub(super) fn unknown(name: &str, span: Span) -> Flaw {
    let lower = name.to_lowercase();
    span.flaw(match name {
        "bson_value" => "bson_value reads MongoDB documents, and Penstock has no MongoDB source.".into(),
        _ if functions::named(&lower).is_some() || statement::is_statement(&lower) => {
            format!("Names are case-sensitive. Write {lower}.")
        }
        _ => format!("There is no function or statement {name}."),
    })
}

pub(super) fn refuse_named(call: &Call) -> Checked<()> {
    call.named.first().map_or(Ok(()), |(label, span, _)| {
        Err(span.flaw(format!("{} has no argument named {label}. To compare, write ==.", call.name)))
    })
}

fn of_call(call: Call) -> Checked<Form> {
    let (name, span) = (call.name.as_str(), call.span);
    if call.arguments.len() > MAX_ARGUMENTS {
        return Err(span.flaw(format!("A function takes at most {MAX_ARGUMENTS} arguments.")));
    } else if let Some(function) = functions::named(name) {
        return Ok(Form::Call(function, arguments(function, call)?));
    } else if statement::is_statement(name) {
        return Err(no_value(name, span));
    } else if !["op_and", "op_or", "op_if", "json_array"].contains(&name) {
        return Err(unknown(name, span));
    }
    refuse_named(&call)?;
    let operands = call.arguments.into_iter().map(Expression::new).collect::<Checked<Vec<_>>>()?;
    match (name, &operands[..]) {
        ("op_if", _) => operands.try_into().map(Form::Choice).map_err(|_| span.flaw("Write op_if(condition, a, b).")),
        ("op_and" | "op_or", [_, _, ..]) => Ok(Form::Logic { decisive: name == "op_or", operands }),
        ("op_and" | "op_or", _) => Err(span.flaw(format!("Write {name}(condition, condition, …)."))),
        // The script's own parser keeps every digit of a number, which a JSON library would not.
        (_, [Expression { form: Form::Constant(Datum::Text(json)), .. }])
            if let Ok(Node { syntax: Syntax::Literal(list @ Datum::List(_)), .. }) = parser::parse(json) =>
        {
            Ok(Form::Constant(list))
        }
        _ => Err(span.flaw(r#"json_array takes a list of numbers or texts in quotes, such as '["a", "b"]'."#)),
    }
}

/// One for each parameter, or more for one that repeats.
fn arguments(function: &Function, Call { span, arguments, named, .. }: Call) -> Checked<Vec<Expression>> {
    let misuse = |span: Span| span.flaw(format!("Write {}.", function.usage()));
    let mut given: Vec<_> = arguments.into_iter().map(Some).collect();
    if given.len() > function.parameters.len() && !function.repeats {
        return Err(misuse(span));
    }
    given.resize_with(given.len().max(function.parameters.len()), || None);
    for (label, place, node) in named {
        let index = function.parameters.iter().position(|(name, _)| *name == label).ok_or_else(|| misuse(place))?;
        if given[index].replace(node).is_some() {
            return Err(place.flaw(format!("{label} is given twice.")));
        }
    }
    let argument = |(index, node): (usize, Option<Node>)| match node {
        None if index < function.required => Err(misuse(span)),
        None => Ok(Expression { form: Form::Constant(Datum::Omitted), span }),
        Some(node) => {
            let Expression { form, span } = Expression::new(node)?;
            let written = if let Form::Constant(Datum::Text(text)) = &form { Some(text.as_str()) } else { None };
            let prepared = function.parameter(index).prepare(written).map_err(|message| span.flaw(message))?;
            Ok(Expression { form: prepared.map_or(form, Form::Constant), span })
        }
    };
    given.into_iter().enumerate().map(argument).collect()
}
