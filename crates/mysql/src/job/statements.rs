//! The user's own statements: judged without being run, and run without harm to what follows.

use mysql_async::prelude::Queryable;
use penstock_core::Result;
use penstock_sql::string_literal;

use super::{fragment, invalid};
use crate::connection::Connection;
use crate::errors::has_code;

const SYNTAX_ERROR: &[u16] = &[1064];

/// Has the server read a statement and check its privileges, without running it.
pub(super) async fn rehearse(connection: &mut Connection, sql: &str) -> Result<mysql_async::Result<()>> {
    let (server, prepare) = (connection.server.clone(), format!("PREPARE rehearsal FROM {}", string_literal(sql)));
    Ok(if server.is_polardbx() { Ok(()) } else { server.answer(connection.driver()?.query_drop(prepare)).await })
}

/// What a statement uses may be made by one before it, so only its syntax can be judged.
pub(super) async fn require_syntax(connection: &mut Connection, sql: &str) -> Result<()> {
    let pieces = match fragment(sql) {
        Ok(text) => text.pieces(),
        Err(error) if connection.server.is_polardbx() => return Err(error),
        // The server has the last word, since its sql_mode decides where a quote ends.
        Err(_) => Vec::from_iter(Some(0..sql.len())),
    };
    // A piece that is no statement may begin a compound one, which ends at a later END.
    let mut unfinished = None;
    for piece in pieces {
        if unfinished.is_some() && !fragment(&sql[piece.clone()]).is_ok_and(|it| it.has_keyword("END")) {
            continue;
        }
        let start = unfinished.as_ref().map_or(piece.start, |(start, _)| *start);
        unfinished = match rehearse(connection, &sql[start..piece.end]).await? {
            Err(failure) if has_code(&failure, SYNTAX_ERROR) => unfinished.or(Some((start, failure))),
            _ => None,
        };
    }
    unfinished.map_or(Ok(()), |(_, failure)| Err(invalid(connection.server.error(&failure))))
}

/// The script is UTF-8 whatever it sets. A collation that it chooses for that stays.
pub(super) async fn run(connection: &mut Connection, sql: &str) -> Result<()> {
    connection.run_all(sql).await?;
    // Asking after every statement would spoil ROW_COUNT() for the next.
    let lower = sql.to_lowercase();
    if ["names", "char"].iter().any(|word| lower.contains(word)) && lower.contains("set") {
        let asked = "SELECT @@character_set_client, @@character_set_connection, @@character_set_results";
        let sets = connection.row(asked).await?;
        if (0..3).any(|place| sets.text(place) != "utf8mb4") {
            connection.run("SET NAMES utf8mb4").await?;
        }
    }
    Ok(())
}
