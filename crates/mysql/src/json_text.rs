//! MySQL's JSON as text, and what such text needs to be stored as the same numbers again.

/// A DOUBLE as MySQL prints it inside JSON.
pub(crate) fn print_double(number: f64) -> String {
    let scientific = format!("{number:e}");
    let (digits, exponent) = digits_and_exponent(&scientific);
    if exponent < -15 || (exponent >= 15 && digits <= exponent + 1) {
        return scientific;
    }
    let plain = number.to_string();
    if plain.contains('.') { plain } else { plain + ".0" }
}

fn digits_and_exponent(scientific: &str) -> (i32, i32) {
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((scientific, "0"));
    (mantissa.bytes().filter(u8::is_ascii_digit).count() as i32, exponent.parse().unwrap_or(0))
}

/// MySQL's JSON parser reads every fraction as a DOUBLE, and can miss a long one by its last bit. Returns the path
/// of each number that it would change, with an SQL literal that keeps it.
pub(crate) fn fragile_numbers(text: &str) -> Vec<(String, String)> {
    enum Step<'a> {
        Index(usize),
        /// With its quotes; `None` until the key has been read.
        Key(Option<&'a str>),
    }
    let (mut path, mut found, mut rest) = (Vec::new(), Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '"' => string_length(rest),
            '-' | '0'..='9' => rest.find([',', ']', '}', ' ']).unwrap_or(rest.len()),
            other => other.len_utf8(),
        };
        let token;
        (token, rest) = rest.split_at(length);
        match (first, path.last_mut()) {
            ('[', _) => path.push(Step::Index(0)),
            ('{', _) => path.push(Step::Key(None)),
            (']' | '}', _) => drop(path.pop()),
            (',', Some(Step::Index(index))) => *index += 1,
            (',', Some(Step::Key(key))) => *key = None,
            ('"', Some(Step::Key(key @ None))) => *key = Some(token),
            ('-' | '0'..='9', _) => found.extend(exact_literal(token).map(|literal| {
                let steps = path.iter().map(|step| match step {
                    Step::Index(index) => format!("[{index}]"),
                    Step::Key(key) => format!(".{}", key.unwrap_or_default()),
                });
                (format!("${}", steps.collect::<String>()), literal)
            })),
            _ => {}
        }
    }
    found
}

fn string_length(text: &str) -> usize {
    let mut escaped = true;
    let closing = text.bytes().position(|byte| {
        let closes = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    });
    closing.map_or(text.len(), |at| at + 1)
}

fn exact_literal(token: &str) -> Option<String> {
    if token.parse::<i64>().is_ok() || token.parse::<u64>().is_ok() {
        return None;
    }
    let number: f64 = token.parse().ok()?;
    if !token.contains(['e', 'E']) && print_double(number) != token {
        return Some(token.into());
    }
    let scientific = format!("{number:e}");
    let (digits, exponent) = digits_and_exponent(&scientific);
    // Up to here both the digits and the power of ten are exact as DOUBLEs, so any parser gets it right.
    (digits > 15 || (exponent + 1 - digits).abs() > 22 || exponent > 13).then_some(scientific)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doubles_print_as_the_server_prints_them() {
        let printed = [1.0, -0.0, 1e14, 1e15, 1.5e-7, 1e-16, 0.1 + 0.2].map(print_double);
        assert_eq!(printed, ["1.0", "-0.0", "100000000000000.0", "1e15", "0.00000015", "1e-16", "0.30000000000000004"]);
    }

    #[test]
    fn finds_decimals_and_long_doubles_by_path() {
        let found = fragile_numbers(r#"{"a\"": [1, 2.5, "0.10", 0.10], "b": {"c": 0.30000000000000004}, "d": -7}"#);
        let expected = [(r#"$."a\""[3]"#, "0.10"), (r#"$."b"."c""#, "3.0000000000000004e-1")];
        assert_eq!(found, expected.map(|(path, literal)| (path.to_string(), literal.to_string())));
    }
}
