//! Files to numeric tables.
