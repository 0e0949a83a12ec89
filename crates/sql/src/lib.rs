//! Reads MySQL's DDL far enough to know what it does to a table's layout, and renders it for a destination.
//!
//! Clauses that do not bear on the layout, such as defaults and checks, are carried as the source wrote them.

pub mod adapt;
mod ast;
mod definition;
mod fragment;
mod grants;
mod history;
mod invoker;
mod layout;
mod lexer;
pub mod oracle;
mod parser;
mod render;
pub mod reshape;
mod scan;

pub use ast::TransactionControl;
pub use definition::{CreateStatement, describe, is_supported_engine, is_transactional_engine};
pub use fragment::{Fragment, name_parts};
pub use grants::Grants;
pub use history::{Interpretation, Origin, interpret};
pub use invoker::for_invoker;
pub use lexer::{Dialect, SyntaxError};
pub use parser::{DefaultCollations, transaction_control};
pub use render::{charset_clause, foreign_key_clause, quote, quote_table, string_literal};
pub use scan::{moments, with_hex_literals};

#[cfg(test)]
mod tests;
