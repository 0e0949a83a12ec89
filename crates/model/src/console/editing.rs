//! What the wizard's editors work on.
