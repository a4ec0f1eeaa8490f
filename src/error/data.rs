//! Faults in reading, encoding or scaling a file.

/// A fault in reading, encoding or scaling a file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DataError {}
