//! Text. Places count characters, from zero.

use super::Parameter::{Number, Pattern, Text, Truth};
use super::{Function, Parameter, function, given, gives_truth, gives_whole, unprepared};
use crate::etl::datum::{Datum, Outcome, Type};
use crate::etl::number;
use crate::etl::term::Term;

/// Of a text that a function has made longer.
const MAX_TEXT_BYTES: usize = 16 << 20;

const ONE: &[(&str, Parameter)] = &[("text", Text)];
const WITH_PART: &[(&str, Parameter)] = &[("text", Text), ("part", Text)];

pub(super) const ALL: &[Function] = &[
    function("op_add", ONE, gives_joined, join).repeating(),
    function("str_format", &[("format", Text), ("value", Text)], gives_formatted, format).requiring(1).repeating(),
    function(
        "str_replace",
        &[("text", Text), ("old", Text), ("new", Text), ("count", Number)],
        gives_replaced,
        replace,
    )
    .requiring(3),
    function("str_strip", &[("text", Text), ("characters", Text)], gives_no_more, strip).requiring(1),
    function("str_lower", ONE, gives_no_more, |it| in_case(&it[0], char::to_lowercase)),
    function("str_upper", ONE, gives_no_more, |it| in_case(&it[0], char::to_uppercase)),
    function(
        "str_mask",
        &[("text", Text), ("start", Number), ("end", Number), ("character", Text)],
        gives_no_more,
        mask,
    )
    .requiring(3),
    function("substring_after", WITH_PART, gives_no_more, after),
    function("substring_before", WITH_PART, gives_no_more, before),
    function("substring_between", &[("text", Text), ("opening", Text), ("closing", Text)], gives_no_more, between),
    function("str_count", WITH_PART, gives_whole, count),
    function("str_find", WITH_PART, gives_whole, find),
    function("str_isalpha", ONE, gives_truth, |it| consists_of(&it[0], char::is_alphabetic)),
    function("str_isdigit", ONE, gives_truth, |it| consists_of(&it[0], |digit| digit.is_ascii_digit())),
    function("regex_match", &[("text", Text), ("regex", Pattern), ("full", Truth)], gives_truth, is_match).requiring(2),
];

fn gives_no_more(terms: &[Term]) -> Result<Type, String> {
    Ok(Type::Text { longest: terms[0].kind.longest() })
}

pub(super) fn gives_joined(terms: &[Term]) -> Result<Type, String> {
    Ok(Type::Text { longest: terms.iter().map(|term| term.kind.longest()).fold(0, usize::saturating_add) })
}

fn gives_formatted(terms: &[Term]) -> Result<Type, String> {
    let values = terms[1..].iter().filter(|term| !matches!(term.constant(), Some(Datum::Omitted))).count();
    match terms[0].constant() {
        Some(Datum::Text(format)) if format.matches("{}").count() != values => {
            Err("needs one value for each {}".into())
        }
        _ => gives_joined(terms),
    }
}

fn gives_replaced(terms: &[Term]) -> Result<Type, String> {
    Ok(Type::Text { longest: terms[0].kind.longest().saturating_mul(terms[2].kind.longest().max(1)) })
}

fn check_length(bytes: usize) -> Outcome<()> {
    if bytes > MAX_TEXT_BYTES { Err("a text would grow past 16 MiB".into()) } else { Ok(()) }
}

fn append(all: &mut String, more: &str) -> Outcome<()> {
    check_length(all.len() + more.len()).map(|()| all.push_str(more))
}

pub(super) fn join(arguments: &[Datum]) -> Outcome<Datum> {
    let mut all = String::new();
    arguments.iter().try_for_each(|it| append(&mut all, &it.text()?))?;
    Ok(Datum::Text(all))
}

fn format(arguments: &[Datum]) -> Outcome<Datum> {
    let (format, mut values) = (arguments[0].text()?, arguments[1..].iter().filter_map(given));
    let mut all = String::new();
    for (index, piece) in format.split("{}").enumerate() {
        if index > 0 {
            append(&mut all, &values.next().ok_or("a format has more {} than values")?.text()?)?;
        }
        append(&mut all, piece)?;
    }
    Ok(Datum::Text(all))
}

pub(in crate::etl) fn replaced(text: &str, old: &str, new: &str, most: usize) -> Outcome<String> {
    let count = if old.is_empty() { 0 } else { text.matches(old).take(most).count() };
    if count > 0 && new.len() > old.len() {
        check_length(count.saturating_mul(new.len() - old.len()).saturating_add(text.len()))?;
    }
    Ok(text.replacen(old, new, count))
}

fn replace(arguments: &[Datum]) -> Outcome<Datum> {
    let most = given(&arguments[3]).map_or(Ok(-1), number::whole)?.try_into().unwrap_or(usize::MAX);
    replaced(&arguments[0].text()?, &arguments[1].text()?, &arguments[2].text()?, most).map(Datum::Text)
}

fn strip(arguments: &[Datum]) -> Outcome<Datum> {
    let characters = given(&arguments[1]).map(Datum::text).transpose()?;
    let goes = |it: char| characters.as_ref().map_or(it.is_whitespace(), |these| these.contains(it));
    Ok(Datum::Text(arguments[0].text()?.trim_matches(goes).into()))
}

/// Letter by letter, as the databases do it, so that the text keeps its length: ß stays ß.
fn in_case<Letters: ExactSizeIterator<Item = char>>(text: &Datum, convert: fn(char) -> Letters) -> Outcome<Datum> {
    let letter = |it| Some(convert(it)).filter(|all| all.len() == 1).and_then(|mut all| all.next()).unwrap_or(it);
    Ok(Datum::Text(text.text()?.chars().map(letter).collect()))
}

fn mask(arguments: &[Datum]) -> Outcome<Datum> {
    let (start, end) = (number::whole(&arguments[1])?, number::whole(&arguments[2])?);
    let cover = given(&arguments[3]).map_or(Ok("*".into()), Datum::text)?;
    let cover: char = cover.parse().map_err(|_| "a mask is not one character")?;
    // To mask nothing instead would let the value through unnoticed.
    if start < 0 || end < start {
        return Err("a mask starts below 0, or ends before it starts".into());
    }
    let masked = |(character, place): (char, i128)| if (start..=end).contains(&place) { cover } else { character };
    Ok(Datum::Text(arguments[0].text()?.chars().zip(0..).map(masked).collect()))
}

fn after(arguments: &[Datum]) -> Outcome<Datum> {
    let text = arguments[0].text()?;
    Ok(Datum::Text(text.split_once(&*arguments[1].text()?).map_or("", |(_, after)| after).into()))
}

fn before(arguments: &[Datum]) -> Outcome<Datum> {
    let text = arguments[0].text()?;
    Ok(Datum::Text(text.split_once(&*arguments[1].text()?).map_or(&*text, |(before, _)| before).into()))
}

fn between(arguments: &[Datum]) -> Outcome<Datum> {
    let (text, opening, closing) = (arguments[0].text()?, arguments[1].text()?, arguments[2].text()?);
    let inner = text.split_once(&*opening).and_then(|(_, rest)| rest.split_once(&*closing));
    Ok(inner.map_or(Datum::Null, |(inner, _)| Datum::Text(inner.into())))
}

fn count(arguments: &[Datum]) -> Outcome<Datum> {
    let (text, part) = (arguments[0].text()?, arguments[1].text()?);
    Ok(Datum::Whole(if part.is_empty() { 0 } else { text.matches(&*part).count() as i128 }))
}

fn find(arguments: &[Datum]) -> Outcome<Datum> {
    let text = arguments[0].text()?;
    Ok(Datum::Whole(text.find(&*arguments[1].text()?).map_or(-1, |at| text[..at].chars().count() as i128)))
}

fn consists_of(text: &Datum, belongs: fn(char) -> bool) -> Outcome<Datum> {
    text.text().map(|text| Datum::Bool(!text.is_empty() && text.chars().all(belongs)))
}

fn is_match(arguments: &[Datum]) -> Outcome<Datum> {
    let [text, Datum::Pattern(patterns), full] = arguments else { return Err(unprepared()) };
    let [anywhere, whole] = &**patterns;
    Ok(Datum::Bool(if full.truth() == Some(true) { whole } else { anywhere }.is_match(&text.text()?)))
}
