//! DTS's ETL language.
