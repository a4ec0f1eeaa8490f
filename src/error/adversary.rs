//! Faults in finding a model's worst case.

/// A fault in finding a model's worst case.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AdversaryError {}
