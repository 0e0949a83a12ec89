//! The decoder through its public interface. `cases.jsonl` is model-written from the public sources that each case
//! names; no case was recorded from a server.

#![cfg(test)]

mod cases;
mod lobs;
mod mining;
mod rollbacks;
mod transactions;
mod values;
