//! The wizard's objects and settings.
