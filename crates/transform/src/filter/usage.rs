//! Whether a restricted column stands in a place where a literal behaves as it does.

use super::columns::Restriction;
use super::grammar::Reference;
use super::lexer::{Kind, Token};

const COMPARISONS: &str = "= <=> <> != ^= < <= > >=";
const ARITHMETIC: &str = "+ - * / % DIV MOD & | ^ << >>";

/// Advice, if it does not.
pub(super) fn objection(restriction: Restriction, reference: &Reference, tokens: &[Token]) -> Option<&'static str> {
    let (before, after) = (&tokens[..reference.tokens.start], &tokens[reference.tokens.end..]);
    let opens = before.last().is_none_or(|it| it.is_in("( , AND OR XOR NOT WHEN"));
    let precedes = |list| after.first().is_some_and(|it| it.is_in(list));
    let is_argument_of = |list| reference.argument_of.is_some_and(|at| tokens[at].is_in(list));
    let tests_null = precedes("IS") && after.iter().skip(1).find(|it| !it.is("NOT")).is_some_and(|it| it.is("NULL"));
    let is_compared = |operators, fits: fn(&Token) -> bool| {
        let accepts =
            |(operator, literals): (&Token, Vec<&Token>)| operator.is_in(operators) && literals.into_iter().all(fits);
        opens && (tests_null || comparison(after).is_some_and(accepts))
    };
    let ordering = "= <=> <> != < <= > >= IN BETWEEN";
    let (is_safe, advice) = match restriction {
        Restriction::Labels => (
            is_compared("= <=> <> != IN LIKE REGEXP RLIKE", |it| it.kind == Kind::Text)
                || is_argument_of("FIND_IN_SET CONCAT LOWER UPPER INSTR CHAR_LENGTH"),
            "Compare an ENUM or a SET with its labels, as in status = 'paid', status IN ('new', 'paid') or \
             FIND_IN_SET('gift', tags).",
        ),
        Restriction::Number => (
            is_compared(ordering, |it| it.kind != Kind::Text)
                || precedes(ARITHMETIC)
                || is_argument_of("ABS ROUND FLOOR CEIL CEILING SIGN MOD")
                || (opens && closes(after) && reference.argument_of.is_none()),
            "Compare a FLOAT, a BIT or a ZEROFILL column with a number, as in weight > 1.5, or add 0 to it first.",
        ),
        Restriction::Year => (
            is_compared(ordering, |it| matches!(it.text.parse::<u16>(), Ok(0 | 1901..=2155))) || precedes(ARITHMETIC),
            "Compare a YEAR with 0 or a number from 1901 to 2155, as in built >= 1990, or add 0 to it first.",
        ),
        Restriction::Time => (
            is_compared(ordering, |it| it.kind == Kind::Text) || is_argument_of("HOUR MINUTE SECOND TIME_TO_SEC"),
            "Compare a TIME with a time in quotes, as in opens < '09:30:00', or pass it to TIME_TO_SEC.",
        ),
        Restriction::DateWithoutNull => {
            let mut rest = after.iter().skip_while(|it| it.is(")"));
            let is_null = rest.next().is_some_and(|it| it.is("IS")) && rest.next().is_some_and(|it| it.is("NULL"));
            (
                !is_argument_of("ISNULL") && (!is_null || reference.argument_of.is_some()),
                "The column is never NULL. To find its zero dates, compare it with '0000-00-00'.",
            )
        }
        Restriction::Timestamp => {
            let is_date_number = |it: &Token| it.kind == Kind::Number && !it.is("0");
            let on_the_right = comparison(after).is_some_and(|(operator, literals)| {
                operator.is_in(ordering) && literals.into_iter().any(is_date_number)
            });
            let on_the_left = matches!(before, [.., number, it] if it.is_in(COMPARISONS) && is_date_number(number));
            (
                !is_argument_of("UNIX_TIMESTAMP") && !on_the_right && !on_the_left,
                "Compare the TIMESTAMP itself with FROM_UNIXTIME(n), or with a time in UTC, in quotes.",
            )
        }
        Restriction::Zoned => (
            (opens && (precedes(COMPARISONS) || precedes("IS NOT IN BETWEEN")))
                || (before.last().is_some_and(|it| it.is_in(COMPARISONS)) && closes(after))
                || precedes("AT")
                || is_argument_of("SYS_EXTRACT_UTC"),
            "The stream knows its moment, but not its time zone. Compare it as a whole, or use AT TIME ZONE.",
        ),
    };
    (!is_safe).then_some(advice)
}

fn closes(after: &[Token]) -> bool {
    after.first().is_none_or(|it| it.is_in(") , AND OR XOR THEN ESCAPE"))
}

/// The operator and the literals of a whole comparison such as `> 1`, `NOT IN (1, 2)` or `BETWEEN 1 AND 2`.
fn comparison(after: &[Token]) -> Option<(&Token, Vec<&Token>)> {
    let (operator, rest) = skip(after, "NOT").unwrap_or(after).split_first()?;
    let is_list = operator.is("IN");
    let (first, mut rest) = literal(if is_list { skip(rest, "(")? } else { rest })?;
    let mut literals = vec![first];
    while is_list || (operator.is("BETWEEN") && literals.len() == 1) {
        if let Some(beyond) = skip(rest, ")").filter(|_| is_list) {
            return Some((operator, literals)).filter(|_| closes(beyond));
        }
        let (next, beyond) = literal(skip(rest, if is_list { "," } else { "AND" })?)?;
        literals.push(next);
        rest = beyond;
    }
    closes(rest).then_some((operator, literals))
}

fn skip<'a>(tokens: &'a [Token], list: &str) -> Option<&'a [Token]> {
    tokens.split_first().filter(|(first, _)| first.is_in(list)).map(|(_, rest)| rest)
}

fn literal(tokens: &[Token]) -> Option<(&Token, &[Token])> {
    match skip(tokens, "- +") {
        Some(unsigned) => unsigned.split_first().filter(|(first, _)| first.kind == Kind::Number),
        None => tokens.split_first().filter(|(first, _)| {
            matches!(first.kind, Kind::Text | Kind::Number | Kind::Bits) || first.is_in("TRUE FALSE")
        }),
    }
}
