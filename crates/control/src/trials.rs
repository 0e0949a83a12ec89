//! Tries filters and ETL scripts on rows of the source.
