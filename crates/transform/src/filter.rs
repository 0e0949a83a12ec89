//! Reads a WHERE filter.
