//! The task list, and running tasks.
