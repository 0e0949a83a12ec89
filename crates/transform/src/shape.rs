//! The shape that a table takes at the destination.
