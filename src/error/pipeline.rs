//! Faults in choosing a radius, or in a saved model.

/// A fault in choosing a radius, or in a saved model.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PipelineError {}
