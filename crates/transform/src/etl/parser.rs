//! Reads a script into a tree of calls. An operator becomes a call of the function that it stands for.

use super::datum::Datum;
use super::lexer::{Token, tokens};
use super::number;
use crate::span::{Checked, Flaw, Span};

const MAX_DEPTH: usize = 64;
/// Each with its function, and how tightly it binds.
const OPERATORS: [(&str, &str, u8); 14] = [
    ("||", "op_or", 1),
    ("&&", "op_and", 2),
    ("==", "op_eq", 3),
    ("!=", "op_ne", 3),
    ("<>", "op_ne", 3),
    ("<", "op_lt", 3),
    ("<=", "op_le", 3),
    (">", "op_gt", 3),
    (">=", "op_ge", 3),
    ("+", "+", 4),
    ("-", "op_sub", 4),
    ("*", "op_mul", 5),
    ("/", "op_div_true", 5),
    ("%", "op_mod", 5),
];

pub(super) struct Node {
    pub syntax: Syntax,
    pub span: Span,
    depth: usize,
}

pub(super) enum Syntax {
    Literal(Datum),
    Word(String),
    Backquoted(String),
    Call(Call),
}

pub(super) struct Call {
    pub name: String,
    /// Of the name or the operator.
    pub span: Span,
    pub arguments: Vec<Node>,
    pub named: Vec<(String, Span, Node)>,
}

impl Call {
    fn new(name: &str, span: Span, arguments: Vec<Node>) -> Self {
        Self { name: name.into(), span, arguments, named: Vec::new() }
    }

    fn children(&self) -> impl Iterator<Item = &Node> {
        self.arguments.iter().chain(self.named.iter().map(|(.., node)| node))
    }

    fn spanning(self, span: Span) -> Checked<Node> {
        let depth = 1 + self.children().map(|child| child.depth).max().unwrap_or(0);
        if depth > MAX_DEPTH { Err(too_deep(self.span)) } else { Ok(Node { syntax: Syntax::Call(self), span, depth }) }
    }
}

impl Node {
    /// It and all inside it.
    pub fn flatten(&self) -> Vec<&Node> {
        let (mut nodes, mut next) = (vec![self], 0);
        while let Some(&node) = nodes.get(next) {
            if let Syntax::Call(call) = &node.syntax {
                nodes.extend(call.children());
            }
            next += 1;
        }
        nodes
    }
}

fn too_deep(span: Span) -> Flaw {
    span.flaw(format!("Calls, operators and parentheses can nest at most {MAX_DEPTH} deep."))
}

pub(super) fn parse(text: &str) -> Checked<Node> {
    let mut parser = Parser { text, tokens: tokens(text)?, at: 0, depth: 0 };
    let root = parser.choice()?;
    match parser.peek() {
        Token::End => Ok(root),
        Token::Word(_) | Token::Symbol(",") => {
            Err(parser.span().flaw("A script is one statement. Put several inside e_compose(a, b)."))
        }
        _ => Err(parser.expected("the end of the script")),
    }
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(Token, Span)>,
    /// It never passes the end token.
    at: usize,
    depth: usize,
}

impl Parser<'_> {
    fn peek(&self) -> &Token {
        &self.tokens[self.at].0
    }

    fn span(&self) -> Span {
        self.tokens[self.at].1
    }

    fn since(&self, start: Span) -> Span {
        start.through(self.tokens[self.at.saturating_sub(1)].1)
    }

    fn sees(&self, symbol: &str) -> bool {
        matches!(self.peek(), Token::Symbol(found) if *found == symbol)
    }

    fn take(&mut self, symbol: &str) -> bool {
        let found = self.sees(symbol);
        self.at += usize::from(found);
        found
    }

    fn expected(&self, what: &str) -> Flaw {
        let advice = if self.sees("=") { " To compare, write ==." } else { "" };
        self.span().flaw(format!("Expected {what}, but found {}.{advice}", self.span().excerpt(self.text)))
    }

    fn close(&mut self, opening: Span, symbol: &str, what: &str) -> Checked<()> {
        match self.take(symbol) {
            true => Ok(()),
            false if matches!(self.peek(), Token::End) => {
                Err(opening.flaw(format!("This is not closed by a {symbol}.")))
            }
            false => Err(self.expected(what)),
        }
    }

    fn deeper(&mut self, read: fn(&mut Self) -> Checked<Node>) -> Checked<Node> {
        if self.depth == MAX_DEPTH {
            return Err(too_deep(self.span()));
        }
        self.depth += 1;
        let node = read(self);
        self.depth -= 1;
        node
    }

    fn choice(&mut self) -> Checked<Node> {
        let (start, condition) = (self.span(), self.operation(0)?);
        let mark = self.span();
        if !self.take("?") {
            return Ok(condition);
        }
        let then = self.deeper(Self::choice)?;
        if !self.take(":") {
            return Err(self.expected("a colon and the other value"));
        }
        let otherwise = self.deeper(Self::choice)?;
        Call::new("op_if", mark, vec![condition, then, otherwise]).spanning(self.since(start))
    }

    /// Takes the operators that bind more tightly than `floor`.
    fn operation(&mut self, floor: u8) -> Checked<Node> {
        let (start, mut left) = (self.span(), self.operand()?);
        while let Some(&(_, name, power)) = OPERATORS.iter().find(|it| it.2 > floor && self.sees(it.0)) {
            let operator = self.span();
            self.at += 1;
            let right = self.operation(power)?;
            left = Call::new(name, operator, vec![left, right]).spanning(self.since(start))?;
        }
        Ok(left)
    }

    fn operand(&mut self) -> Checked<Node> {
        let (token, start) = self.tokens[self.at].clone();
        if matches!(token, Token::End) || matches!(token, Token::Symbol(it) if !["(", "[", "-", "+", "!"].contains(&it))
        {
            return Err(self.expected("a value or a statement"));
        }
        self.at += 1;
        let syntax = match token {
            Token::Literal(datum) => Syntax::Literal(datum),
            Token::Backquoted(name) => Syntax::Backquoted(name),
            Token::Word(name) if self.sees("(") => return self.call(&name, start),
            Token::Word(name) => Syntax::Word(name),
            Token::Symbol("(") => {
                let inner = self.deeper(Self::choice)?;
                return self.close(start, ")", "an operator or )").map(|()| inner);
            }
            Token::Symbol("[") => Syntax::Literal(self.list(start)?),
            Token::Symbol("+") => return self.deeper(Self::operand),
            sign => {
                let name = if matches!(sign, Token::Symbol("-")) { "op_neg" } else { "op_not" };
                let operand = self.deeper(Self::operand)?;
                return Call::new(name, start, vec![operand]).spanning(self.since(start));
            }
        };
        Ok(Node { syntax, span: self.since(start), depth: 0 })
    }

    fn list(&mut self, opening: Span) -> Checked<Datum> {
        let mut items = Vec::new();
        while !self.sees("]") && (items.is_empty() || self.take(",")) {
            let is_negative = self.take("-");
            let item = match self.peek() {
                Token::Literal(item) if is_negative => number::negated(item).ok(),
                Token::Literal(item) => Some(item.clone()),
                _ => None,
            };
            items.push(item.ok_or_else(|| self.expected("a number or text in quotes"))?);
            self.at += 1;
        }
        self.close(opening, "]", "a comma or ]").map(|()| Datum::List(items.into()))
    }

    fn call(&mut self, name: &str, span: Span) -> Checked<Node> {
        let (mut call, opening) = (Call::new(name, span, Vec::new()), self.span());
        self.at += 1;
        while !self.sees(")") && !matches!(self.peek(), Token::End) {
            match &self.tokens[self.at..] {
                [(Token::Word(label), place), (Token::Symbol("="), _), ..] => {
                    let (label, place) = (label.clone(), *place);
                    self.at += 2;
                    call.named.push((label, place, self.deeper(Self::choice)?));
                }
                _ if !call.named.is_empty() => return Err(self.span().flaw("Named arguments come last.")),
                _ => call.arguments.push(self.deeper(Self::choice)?),
            }
            if !self.take(",") {
                break;
            }
        }
        self.close(opening, ")", "a comma or )")?;
        call.spanning(self.since(span))
    }
}
