//! The proof that a fit is optimal.

use serde::{Deserialize, Serialize};

/// Bounds on the smallest worst-case loss that any model has.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Certificate {
    /// The worst-case loss of the returned model.
    pub upper: f64,
    /// A loss that one distribution in the ball inflicts on every model.
    pub lower: f64,
    /// `upper − lower`: how far the returned model can be from the best.
    pub gap: f64,
}

impl Certificate {
    pub(super) fn new(upper: f64, lower: f64) -> Self {
        // Rounding can put the bounds of an exact solution a few digits out of order.
        let lower = if lower - upper < 1e-12 * upper.abs() { lower.min(upper) } else { lower };
        Self { upper, lower, gap: upper - lower }
    }
}
