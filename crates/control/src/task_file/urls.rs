//! A task file's URLs and secrets, with their `${VARIABLE}`s filled in.

use std::env::{self, VarError};

use penstock_model::{Endpoint, EndpointError, stray};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

/// No message repeats a variable's value, or text of the URL that is not plainly a variable's name.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum UrlError {
    #[error("the environment variable {0} is not set; set it, or write the value in the file")]
    Unset(String),
    #[error("the environment variable {0} is not UTF-8 text")]
    NotUtf8(String),
    #[error("${{ must begin a variable such as ${{PASSWORD}}; in a password, write $ as %24")]
    BadVariable,
    #[error(
        "write an Oracle source as oracle://user:password@host:1521/SERVICE_NAME or \
         oracle://user:password@host:1521?sid=SID; in the user and the password, write # as %23 (C%23%23SYNC), / as \
         %2F and ? as %3F"
    )]
    NotOracleUrl,
    #[error(transparent)]
    Endpoint(#[from] EndpointError),
}

pub(super) type Variables<'a> = &'a dyn Fn(&str) -> Result<String, VarError>;

/// A URL as a task file may have it, with variables.
pub fn endpoint(url: &str) -> Result<Endpoint, UrlError> {
    Ok(expand(url, &|name| env::var(name))?.parse()?)
}

/// As [`endpoint`], but a MySQL URL may end in a database.
pub(crate) fn datasource(url: &str) -> Result<(Endpoint, Option<String>), UrlError> {
    given_url(filled(url, &|name| env::var(name))?)
}

/// As [`datasource`], and without variables.
pub(crate) fn given_url(url: String) -> Result<(Endpoint, Option<String>), UrlError> {
    let mut database = None;
    let Ok(mut parts) = url::Url::parse(&url) else { return Ok((checked(url)?.parse()?, None)) };
    if parts.scheme() != "oracle" && !parts.path().contains('@') {
        let name = percent_encoding::percent_decode_str(parts.path().trim_matches('/')).decode_utf8_lossy();
        database = Some(name.into_owned()).filter(|name| !name.is_empty());
        parts.set_path("");
    }
    Ok((checked(parts.into())?.parse()?, database))
}

pub(super) fn expand(template: &str, variables: Variables) -> Result<String, UrlError> {
    checked(filled(template.trim_matches(stray::is_blank), variables)?)
}

/// The text before the first variable, its value, and the text after it.
fn first_variable<'a>(text: &'a str, variables: Variables) -> Result<Option<(&'a str, String, &'a str)>, UrlError> {
    let Some((literal, variable)) = text.split_once("${") else { return Ok(None) };
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let (name, after) = variable.split_once('}').filter(|(name, _)| is_name(name)).ok_or(UrlError::BadVariable)?;
    let value = variables(name).map_err(|error| match error {
        VarError::NotPresent => UrlError::Unset(name.into()),
        VarError::NotUnicode(_) => UrlError::NotUtf8(name.into()),
    })?;
    Ok(Some((literal, value, after)))
}

/// For a secret that is no part of a URL, so that nothing is encoded.
pub(crate) fn filled_secret(mut rest: &str, variables: Variables) -> Result<String, UrlError> {
    let mut secret = String::new();
    while let Some((literal, value, after)) = first_variable(rest, variables)? {
        (secret, rest) = (secret + literal + &value, after);
    }
    Ok(secret + rest)
}

/// A value may hold any character in the user, the password or an option, because there it is percent-encoded.
/// Elsewhere it stands as it is, so that a variable can hold `host:port` or the whole URL.
fn filled(template: &str, variables: Variables) -> Result<String, UrlError> {
    let (mut url, mut rest, mut in_options) = (String::new(), template, false);
    while let Some((literal, value, after)) = first_variable(rest, variables)? {
        url.push_str(literal);
        in_options |= literal.contains('?');
        let in_account = after.split('?').next().is_some_and(|before_options| before_options.contains('@'));
        if in_account || in_options {
            url.extend(utf8_percent_encode(&value, NON_ALPHANUMERIC));
        } else {
            url.push_str(&value);
        }
        rest = after;
    }
    Ok(url + rest)
}

fn checked(url: String) -> Result<String, UrlError> {
    use EndpointError::{Malformed, NoUser, UnknownScheme};
    match url.parse::<Endpoint>() {
        Err(Malformed(_) | NoUser | UnknownScheme) if is_meant_for_oracle(&url) => Err(UrlError::NotOracleUrl),
        Err(error) => Err(error.into()),
        Ok(_) => Ok(url),
    }
}

/// Ours, JDBC's, or SQL*Plus's `user/password@host`.
fn is_meant_for_oracle(url: &str) -> bool {
    let url = url.trim().to_lowercase();
    let is_sql_plus = !url.contains("://") && url.split_once('@').is_some_and(|(account, _)| account.contains('/'));
    url.starts_with("oracle:") || url.starts_with("jdbc:oracle:") || is_sql_plus
}
