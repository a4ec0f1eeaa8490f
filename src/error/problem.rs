//! Faults in stating or solving a robust problem.

/// A fault in stating or solving a robust problem.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ProblemError {}
