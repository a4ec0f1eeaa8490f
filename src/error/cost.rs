//! Faults in a transport cost, or in learning one.

/// A fault in a transport cost, or in learning one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CostError {
    #[error("an ℓq cost needs q from 1 to infinity, not {0}")]
    Exponent(f64),
}
