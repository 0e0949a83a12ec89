//! Places in the text of a filter or a script.

use penstock_model::console::preview::Mistake;

const QUOTED_CHARS: usize = 40;
pub(crate) const NARROW: &str = "This is a full-width character. Type the plain one.";
pub(crate) const STRAIGHTEN: &str = "This is a curly quote. Type a straight one, ' or \".";

/// In bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: usize,
    pub end: usize,
}

/// A mistake whose line and column have not been counted yet.
#[derive(Debug)]
pub(crate) struct Flaw {
    span: Span,
    message: String,
}

pub(crate) type Checked<T> = Result<T, Flaw>;

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    pub fn through(self, last: Self) -> Self {
        Self { end: last.end, ..self }
    }

    pub fn flaw(self, message: impl Into<String>) -> Flaw {
        Flaw { span: self, message: message.into() }
    }

    pub fn line(self, text: &str) -> usize {
        1 + text.bytes().take(self.start).filter(|&byte| byte == b'\n').count()
    }

    /// For messages.
    pub fn excerpt(self, text: &str) -> String {
        match text.get(self.start..self.end).unwrap_or_default() {
            "" => "the end".into(),
            found if found.chars().count() > QUOTED_CHARS => found.chars().take(QUOTED_CHARS).chain(['…']).collect(),
            found => found.into(),
        }
    }
}

impl Flaw {
    pub fn locate(self, text: &str) -> Mistake {
        let Self { span, message } = self;
        let before = text.get(..span.start).unwrap_or(text);
        Mistake {
            message,
            line: span.line(text),
            column: 1 + before.chars().rev().take_while(|&it| it != '\n').count(),
            length: text.get(span.start..span.end).map_or(0, |it| it.chars().count()).max(1),
        }
    }
}
