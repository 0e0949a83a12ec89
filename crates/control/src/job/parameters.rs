//! DataWorks's scheduling parameters. Their values come from the time that a run stands for, not from its start.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use jiff::civil::DateTime;
use jiff::{Span, Zoned};
use regex::{Captures, Regex};

/// `${…}`, `$[…]` or `$name`.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$(?:\{([^{}]*)\}|\[([^\[\]]*)\]|([A-Za-z_][A-Za-z0-9_]*))").expect("it is constant")
});
static MONTHS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^add_months\((.*),([^,()]*)\)(.*)$").expect("it is constant"));
static OFFSET: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[+-] *[0-9]").expect("it is constant"));

/// The longer of two that begin alike comes first. The first four are those of a date.
const TOKENS: [(&str, &str); 9] = [
    ("yyyy", "%Y"),
    ("yy", "%y"),
    ("mm", "%m"),
    ("dd", "%d"),
    ("hh24", "%H"),
    ("hh12", "%I"),
    ("hh", "%I"),
    ("mi", "%M"),
    ("ss", "%S"),
];
const MOST_PARAMETERS: usize = 200;
const MOST_VALUE_BYTES: usize = 4096;
/// What filling in may add to one text.
const MOST_ADDED_BYTES: usize = 1 << 20;

pub struct RunFacts {
    pub scheduled_at: Zoned,
    pub now: jiff::Timestamp,
    /// Stands for the task.
    pub node: u32,
    pub run: u64,
}

/// None repeats a value, which may be a password.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParameterError {
    #[error("Write each parameter as name=value, with a name of letters, digits and underscores.")]
    NoAssignment,
    #[error("The parameter {0} is given twice.")]
    Twice(String),
    #[error("Use at most {MOST_PARAMETERS} parameters, each of at most {MOST_VALUE_BYTES} bytes.")]
    TooLarge,
    #[error("The parameter {0} is no date such as ${{yyyymmdd-1}}, $[hh24-1/24] or $[add_months(yyyymm,-1)].")]
    NoDate(String),
    #[error("The parameter {0} has no value. Give it one, such as {0}=${{yyyymmdd}}.")]
    Unset(String),
    #[error("The parameter {0} has no value. Give it one, or keep the text as it is with the parameter {0}=${0}.")]
    UnsetOrText(String),
    #[error(
        "A date in $[…] works only in a parameter. Give it a name, such as day=$[yyyymmdd], and write ${{day}} here."
    )]
    Unnamed,
}

/// Each name with its value in one run.
#[derive(Clone, Debug)]
pub struct Parameters {
    built_in: BTreeMap<&'static str, String>,
    pub assigned: Vec<(String, String)>,
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|it| it.is_ascii_alphanumeric() || "_.".contains(it))
}

impl Parameters {
    /// Each assignment is `name=expression`.
    pub fn new<'a>(assignments: impl IntoIterator<Item = &'a str>, facts: &RunFacts) -> Result<Self, ParameterError> {
        let time = facts.scheduled_at.datetime();
        let date = |format| business_date(format, time).unwrap_or_default();
        let is_first_day = time.day() == 1;
        let mut built_in = BTreeMap::from([
            ("bizdate", date("yyyymmdd")),
            ("bizmonth", date(if is_first_day { "yyyymm" } else { "yyyymm-1" })),
            ("cyctime", time.strftime("%Y%m%d%H%M%S").to_string()),
            ("gmtdate", facts.now.to_zoned(facts.scheduled_at.time_zone().clone()).strftime("%Y%m%d").to_string()),
            ("nodeid", facts.node.to_string()),
            ("jobid", facts.run.to_string()),
            ("taskid", facts.run.to_string()),
        ]);
        for (long, short) in [("bdp.system.bizdate", "bizdate"), ("bdp.system.cyctime", "cyctime")] {
            built_in.insert(long, built_in[short].clone());
        }
        let mut parameters = Self { built_in, assigned: Vec::new() };
        for assignment in assignments.into_iter().map(str::trim).filter(|it| !it.is_empty()) {
            let (name, expression) = assignment.split_once('=').ok_or(ParameterError::NoAssignment)?;
            let name = Some(name.trim()).filter(|name| is_name(name)).ok_or(ParameterError::NoAssignment)?;
            if parameters.assigned.iter().any(|(earlier, _)| earlier == name) {
                return Err(ParameterError::Twice(name.into()));
            } else if parameters.assigned.len() == MOST_PARAMETERS || assignment.len() > MOST_VALUE_BYTES {
                return Err(ParameterError::TooLarge);
            }
            let value = replace(expression.trim(), |found, _| match (found.get(1), found.get(2)) {
                (Some(inner), _) => (parameters.built_in.get(inner.as_str()).cloned())
                    .or_else(|| business_date(inner.as_str(), time))
                    .ok_or(ParameterError::NoDate(name.into())),
                (_, Some(inner)) => scheduled_time(inner.as_str(), time).ok_or(ParameterError::NoDate(name.into())),
                _ => Ok(parameters.built_in.get(&found[3]).map_or(&found[0], String::as_str).into()),
            })?;
            parameters.assigned.push((name.into(), value));
        }
        Ok(parameters)
    }

    fn value(&self, name: &str) -> Option<&str> {
        let assigned = self.assigned.iter().find(|(other, _)| other == name).map(|(_, value)| value);
        assigned.or(self.built_in.get(name)).map(String::as_str)
    }

    /// A forgotten parameter would select no rows, after preSql has run. So only a `$` that cannot be one is the
    /// text's own, as in a JSON path or `V$SESSION`.
    pub fn fill(&self, text: &str) -> Result<String, ParameterError> {
        self.fill_unless(text, |found, is_in_word| match (found.get(2), found.get(3)) {
            (Some(inner), _) => scheduled_time(inner.as_str(), DateTime::default()).map(|_| ParameterError::Unnamed),
            (_, name) => name.filter(|_| !is_in_word).map(|name| ParameterError::UnsetOrText(shortened(name.as_str()))),
        })
    }

    /// A `$name` without a value may be part of its password.
    pub fn fill_url(&self, text: &str) -> Result<String, ParameterError> {
        self.fill_unless(text, |_, _| None)
    }

    /// `fault` judges each `$[…]`, and each `$name` without a value.
    fn fill_unless(
        &self,
        text: &str,
        fault: impl Fn(&Captures, bool) -> Option<ParameterError>,
    ) -> Result<String, ParameterError> {
        replace(text, |found, is_in_word| match (found.get(1).map(|it| it.as_str().trim()), found.get(3)) {
            (Some(name), _) => self.value(name).map(String::from).ok_or(ParameterError::Unset(shortened(name))),
            (_, name) => match name.and_then(|name| self.value(name.as_str())) {
                Some(value) => Ok(value.into()),
                None => fault(found, is_in_word).map_or(Ok(found[0].into()), Err),
            },
        })
    }

    /// A password may hold anything, so only one that is a parameter as a whole is filled in.
    pub fn fill_password(&self, text: &str) -> Result<String, ParameterError> {
        match text.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')) {
            Some(name) if is_name(name) => self.fill(text),
            _ => Ok(text.into()),
        }
    }
}

fn shortened(name: &str) -> String {
    name.chars().take(64).collect()
}

/// `value` is also told whether the `$` follows a word of the text's own.
fn replace(
    text: &str,
    value: impl Fn(&Captures, bool) -> Result<String, ParameterError>,
) -> Result<String, ParameterError> {
    let (mut filled, mut done, mut was_replaced) = (String::new(), 0, false);
    for found in REFERENCE.captures_iter(text) {
        let start = found.get_match().start();
        let follows_word = text[..start].ends_with(|it: char| it.is_ascii_alphanumeric() || "_$#".contains(it));
        let value = value(&found, follows_word && !(was_replaced && start == done))?;
        filled.extend([&text[done..start], &value]);
        (done, was_replaced) = (found.get_match().end(), value != found[0]);
        if filled.len() > text.len() + MOST_ADDED_BYTES {
            return Err(ParameterError::TooLarge);
        }
    }
    Ok(filled + &text[done..])
}

/// `${…}`: the day before, moved by a number of the format's smallest unit.
fn business_date(expression: &str, time: DateTime) -> Option<String> {
    let (format, offset) = split_offset(expression);
    let (pattern, count) = (pattern(format, &TOKENS[..4])?, whole(sum(offset)?)?);
    let span = match () {
        () if pattern.contains("%d") => Span::new().try_days(count),
        () if pattern.contains("%m") => Span::new().try_months(count),
        () => Span::new().try_years(count),
    };
    Some(time.yesterday().ok()?.checked_add(span.ok()?).ok()?.strftime(&pattern).to_string())
}

/// `$[…]`: the scheduled time, moved by months and by days with their fractions.
fn scheduled_time(expression: &str, time: DateTime) -> Option<String> {
    let (format, months, days) = match MONTHS.captures(expression.trim()).map(|found| found.extract()) {
        Some((_, [format, months, days])) => (format, whole(sum(months)?)?, days),
        None => (split_offset(expression).0, 0, split_offset(expression).1),
    };
    let seconds = Span::new().try_seconds((sum(days)? * 86_400.0).round() as i64).ok()?;
    let moved = time.checked_add(Span::new().try_months(months).ok()?).ok()?.checked_add(seconds).ok()?;
    Some(moved.strftime(&pattern(format, &TOKENS)?).to_string())
}

fn split_offset(expression: &str) -> (&str, &str) {
    expression.split_at(OFFSET.find(expression).map_or(expression.len(), |found| found.start()))
}

fn pattern(format: &str, tokens: &[(&str, &str)]) -> Option<String> {
    let (format, mut pattern) = (format.trim().to_ascii_lowercase(), String::new());
    let mut rest = format.as_str();
    while let Some(first) = rest.chars().next() {
        let (length, piece) = match tokens.iter().find(|(token, _)| rest.starts_with(token)) {
            Some((token, directive)) => (token.len(), *directive),
            None if first.is_ascii_alphabetic() || first == '%' => return None,
            None => (first.len_utf8(), &rest[..first.len_utf8()]),
        };
        pattern += piece;
        rest = &rest[length..];
    }
    pattern.contains('%').then_some(pattern)
}

/// Such as `-1-15/24/60` or `-7*2`. Nothing is 0.
fn sum(text: &str) -> Option<f64> {
    let text = text.replace(' ', "").replace('-', "+-").replace('/', "*/");
    let factor = |text: &str| match text.strip_prefix('/') {
        Some(divisor) => divisor.parse::<u32>().ok().filter(|it| *it != 0).map(|it| 1.0 / f64::from(it)),
        None => text.parse::<i32>().ok().map(f64::from),
    };
    let terms = text.strip_prefix('+').unwrap_or(&text).split('+').filter(|_| !text.is_empty());
    terms.map(|term| term.split('*').map(factor).product::<Option<f64>>()).sum()
}

fn whole(number: f64) -> Option<i64> {
    (number.fract() == 0.0).then_some(number as i64)
}
