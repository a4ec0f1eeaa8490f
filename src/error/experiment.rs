//! Faults in running the paper's experiment.

/// A fault in running the paper's experiment.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ExperimentError {}
