//! Changes to the objects and settings of a task that has started.
