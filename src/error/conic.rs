//! Faults in the conic solver.

/// A fault in the conic solver.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConicError {}
