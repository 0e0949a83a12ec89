//! A script's statements. All that choose among others become one kind, a switch.

use regex::{Regex, RegexBuilder};

use super::datum::Datum;
use super::expression::{self, Expression, refuse_named};
use super::functions::REGEX_BYTES;
use super::parser::{Call, Node, Syntax};
use crate::span::{Checked, Span};

/// Each with how it is written.
const USAGES: [(&str, &str); 11] = [
    ("e_set", "`column`, value, …"),
    ("e_compose", "statement, …"),
    ("e_if", "condition, statement, …"),
    ("e_if_else", "condition, statement, other statement"),
    ("e_switch", "condition, statement, …, default=statement"),
    ("e_drop", "condition"),
    ("e_keep", "condition"),
    ("e_drop_fields", "`column`, …"),
    ("e_keep_fields", "`column`, …"),
    ("e_rename", "`column`, `new name`, …"),
    ("tail_replace_string_field", "'old', 'new', true"),
];

#[derive(Debug)]
pub(super) struct Statement {
    pub action: Action,
    pub span: Span,
    pub line: usize,
}

#[derive(Debug)]
pub(super) enum Action {
    Sequence(Vec<Statement>),
    Set(Name, Expression),
    /// The first case that holds, or else the other statement.
    Switch(Vec<(Expression, Statement)>, Option<Box<Statement>>),
    DropRow,
    DropFields(Vec<Name>),
    KeepFields(Vec<Name>),
    Rename(Name, Name),
    ReplaceEverywhere {
        old: String,
        new: String,
    },
}

#[derive(Debug)]
pub(super) struct Name {
    pub text: String,
    pub span: Span,
    /// Where a name in quotes may stand for several columns.
    pub pattern: Option<Regex>,
}

pub(super) fn is_statement(name: &str) -> bool {
    USAGES.iter().any(|(known, _)| *known == name)
}

/// Where this node alone has a regular expression to compile.
pub(super) fn patterns(node: &Node) -> Vec<Span> {
    match &node.syntax {
        Syntax::Call(call) if call.name == "regex_match" => vec![call.span],
        Syntax::Call(call) if matches!(call.name.as_str(), "e_drop_fields" | "e_keep_fields") => {
            call.arguments.iter().filter(|it| is_pattern(it)).map(|it| it.span).collect()
        }
        _ => Vec::new(),
    }
}

fn is_pattern(node: &Node) -> bool {
    matches!(&node.syntax, Syntax::Literal(Datum::Text(text)) if regex::escape(text) != *text)
}

impl Name {
    fn new(Node { syntax, span, .. }: Node) -> Checked<Self> {
        match syntax {
            Syntax::Word(text) | Syntax::Backquoted(text) | Syntax::Literal(Datum::Text(text))
                if expression::variable(&text).is_none() =>
            {
                Ok(Self { text, span, pattern: None })
            }
            _ => Err(span.flaw("A column's name is needed here, such as `total`.")),
        }
    }

    fn or_pattern(node: Node) -> Checked<Self> {
        let is_pattern = is_pattern(&node);
        let name = Self::new(node)?;
        let mut whole = RegexBuilder::new(&format!("^(?:{})$", name.text));
        let pattern = is_pattern.then(|| whole.case_insensitive(true).size_limit(REGEX_BYTES).build().ok()).flatten();
        Ok(Self { pattern, ..name })
    }
}

impl Statement {
    pub fn new(Node { syntax, span, .. }: Node, script: &str) -> Checked<Self> {
        match syntax {
            Syntax::Word(word) if word == "DROP" => Ok(Self::at(span, script, Action::DropRow)),
            Syntax::Word(word) if word == "KEEP" => Ok(Self::at(span, script, Action::Sequence(Vec::new()))),
            Syntax::Call(call) if is_statement(&call.name) => Ok(Self::at(call.span, script, action(call, script)?)),
            Syntax::Call(call) if call.name.to_lowercase().starts_with("e_") => {
                Err(expression::unknown(&call.name, call.span))
            }
            _ => Err(span.flaw("A statement is needed here, such as e_set(`column`, value), DROP or KEEP.")),
        }
    }

    fn at(span: Span, script: &str, action: Action) -> Self {
        Self { action, span, line: span.line(script) }
    }
}

fn pairs(nodes: Vec<Node>) -> impl Iterator<Item = (Node, Node)> {
    let mut nodes = nodes.into_iter();
    std::iter::from_fn(move || nodes.next().zip(nodes.next()))
}

fn action(mut call: Call, script: &str) -> Checked<Action> {
    let statement = |node| Statement::new(node, script);
    let case = |(condition, then): (Node, Node)| -> Checked<_> { Ok((Expression::new(condition)?, statement(then)?)) };
    let default = call.named.pop_if(|(label, ..)| call.name == "e_switch" && label == "default");
    refuse_named(&call)?;
    let Call { name, span, mut arguments, .. } = call;
    let (count, bare) = (arguments.len(), |action| Statement::at(span, script, action));
    let is_paired = count > 0 && count % 2 == 0;
    // Each pair stands alone, so that a table which lacks one's column still gets the others.
    let each_pair = |arguments, make: &dyn Fn(Node, Node) -> Checked<Action>| -> Checked<Action> {
        let step = |(first, second): (Node, Node)| Ok(Statement::at(first.span, script, make(first, second)?));
        pairs(arguments).map(step).collect::<Checked<_>>().map(Action::Sequence)
    };
    match (name.as_str(), count) {
        ("e_compose", 1..) => arguments.into_iter().map(statement).collect::<Checked<_>>().map(Action::Sequence),
        ("e_set", _) if is_paired => {
            each_pair(arguments, &|column, value| Ok(Action::Set(Name::new(column)?, Expression::new(value)?)))
        }
        ("e_rename", _) if is_paired => {
            each_pair(arguments, &|old, new| Ok(Action::Rename(Name::new(old)?, Name::new(new)?)))
        }
        ("e_if", _) if is_paired => {
            each_pair(arguments, &|condition, then| Ok(Action::Switch(vec![case((condition, then))?], None)))
        }
        ("e_if_else", 3) | ("e_switch", 2..) if is_paired || name == "e_if_else" => {
            let last = if is_paired { default.map(|(.., node)| node) } else { arguments.pop() };
            let cases = pairs(arguments).map(case).collect::<Checked<_>>()?;
            Ok(Action::Switch(cases, last.map(statement).transpose()?.map(Box::new)))
        }
        ("e_drop", 0) => Ok(Action::DropRow),
        ("e_keep", 0) => Ok(Action::Sequence(Vec::new())),
        ("e_drop", 1) => Ok(Action::Switch(vec![(Expression::new(arguments.remove(0))?, bare(Action::DropRow))], None)),
        ("e_keep", 1) => {
            let case = (Expression::new(arguments.remove(0))?, bare(Action::Sequence(Vec::new())));
            Ok(Action::Switch(vec![case], Some(Box::new(bare(Action::DropRow)))))
        }
        ("e_drop_fields", 1..) => {
            arguments.into_iter().map(Name::or_pattern).collect::<Checked<_>>().map(Action::DropFields)
        }
        ("e_keep_fields", 1..) => {
            arguments.into_iter().map(Name::or_pattern).collect::<Checked<_>>().map(Action::KeepFields)
        }
        ("tail_replace_string_field", 3) if let Some(action) = replacement(&arguments) => Ok(action),
        _ => {
            let usage = USAGES.iter().find(|(known, _)| *known == name).map_or("", |(_, usage)| usage);
            Err(span.flaw(format!("Write {name}({usage}).")))
        }
    }
}

fn replacement(arguments: &[Node]) -> Option<Action> {
    let literal = |index: usize| match &arguments.get(index)?.syntax {
        Syntax::Literal(datum) => Some(datum),
        _ => None,
    };
    match (literal(0)?, literal(1)?, literal(2)?) {
        (Datum::Text(old), Datum::Text(new), Datum::Bool(true)) if !old.is_empty() => {
            Some(Action::ReplaceEverywhere { old: old.clone(), new: new.clone() })
        }
        _ => None,
    }
}
