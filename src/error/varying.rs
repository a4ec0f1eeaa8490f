//! Faults in solving with a cost that varies over space.

/// A fault in solving with a cost that varies over space.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum VaryingError {}
